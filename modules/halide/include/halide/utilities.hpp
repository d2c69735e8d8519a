// The small functions of Halide and Halide::Internal that programs use.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "HalideRuntime.h"
#include "halide/namespace.hpp"

namespace Halide {

/// Errors are always exceptions.
constexpr bool exceptions_enabled() { return true; }

/// The CPU stands in for every device, so each Target runs here, and each device has the host's interface.
inline bool host_supports_target_device(const Target& /*target*/) { return true; }
MH_API const halide_device_interface_t* get_device_interface_for_device_api(DeviceAPI device,
                                                                            const Target& target = Target(),
                                                                            const char* error_site = nullptr);
/// The GPU that a Target names, or else Host.
inline DeviceAPI get_default_device_api_for_target(const Target& target) {
    return target.has_gpu_feature() ? target.get_required_device_api() : DeviceAPI::Host;
}

namespace Internal {

/// The value of an environment variable; empty if it is not set.
MH_API std::string get_env_variable(const char* name);

/// There is no LLVM. This is the version of Halide's matching release, so that no workaround for an older one applies.
constexpr int get_llvm_version() { return 210; }

/// Halide's runtime, of which only the thread count has a meaning here.
struct JITSharedRuntime {
    static int get_num_threads() { return halide_get_num_threads(); }
    static int set_num_threads(int count) { return halide_set_num_threads(count); }
    static void release_all() {}
};

/// The same bytes as another type.
template <typename To, typename From>
To reinterpret_bits(const From& value) {
    static_assert(sizeof(To) == sizeof(From), "both types must have one size");
    To result;
    std::memcpy(static_cast<void*>(&result), &value, sizeof result);
    return result;
}

/// A cast that is defined for every value: floats saturate, and integers wrap.
template <typename To, typename From>
To safe_numeric_cast(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        if (std::isnan(value)) return 0;
        if (value <= static_cast<From>(Limits::min())) return Limits::min();
        if (value >= static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(value);
}

/// The language's division and remainder, on C++ numbers.
template <typename T>
T mod_imp(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        return a - b * std::floor(a / b);
    } else {
        if (b == 0 || (std::is_signed_v<T> && b == T(-1))) return 0;
        const T rest = a % b;
        return rest >= 0 ? rest : b > 0 ? rest + b : rest - b;
    }
}
template <typename T>
T div_imp(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        return a / b;
    } else {
        if (b == 0) return 0;
        if (std::is_signed_v<T> && b == T(-1)) return static_cast<T>(0 - static_cast<uint64_t>(a));
        return a % b >= 0 ? a / b : b > 0 ? a / b - 1 : a / b + 1;
    }
}

/// Tests and changes of text.
MH_API bool starts_with(const std::string& text, const std::string& prefix);
MH_API bool ends_with(const std::string& text, const std::string& suffix);
MH_API std::string replace_all(const std::string& text, const std::string& from, const std::string& to);
MH_API std::vector<std::string> split_string(const std::string& text, const std::string& separator);

/// Whether a file exists; throwing unless it does, or does not; and removing it if it does.
MH_API bool file_exists(const std::string& path);
MH_API void assert_file_exists(const std::string& path);
MH_API void assert_no_file_exists(const std::string& path);
MH_API void ensure_no_file_exists(const std::string& path);
/// The folder for temporary files, with a slash at its end.
MH_API std::string get_test_tmp_dir();

/// Gathers the message of a failed assertion.
class Report {
public:
    Report(const char* condition, SourceLocation where) : where_(where) { text_ << condition << " is false. "; }
    template <typename T>
    Report& operator<<(const T& part) {
        text_ << part;
        return *this;
    }
    Report& operator<<(std::ostream& (*manipulator)(std::ostream&)) { return operator<< <>(manipulator); }

    /// Throws it. `&` binds less tightly than `<<`, so the message is whole by then.
    template <typename Kind>
    struct Throw {
        [[noreturn]] void operator&(const Report& report) const { throw Kind(report.text_.str(), report.where_); }
    };

private:
    std::ostringstream text_;
    SourceLocation where_;
};

}  // namespace Internal
}  // namespace Halide

/// Throws a CompileError unless the condition holds. More of the message may follow after <<.
#define _halide_user_assert(condition)                                      \
    (condition) ? void()                                                    \
                : ::Halide::Internal::Report::Throw<::mh::CompileError>() & \
                      ::Halide::Internal::Report(#condition, {__FILE__, __LINE__})
