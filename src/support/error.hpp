// Raising errors: the user's mistakes are kept apart from ours.
#pragma once

#include <string>
#include <type_traits>

#include "minihalide/error.hpp"
#include "minihalide/type.hpp"

namespace mh {

inline void append(std::string& text, const std::string& part) { text += part; }
inline void append(std::string& text, const char* part) { text += part; }
inline void append(std::string& text, Type part) { text += part.name(); }
void append(std::string& text, double part);
void append_integer(std::string& text, long long part);
template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
void append(std::string& text, T part) {
    append_integer(text, static_cast<long long>(part));
}

/// Joins strings, numbers and types into one string.
template <typename... Parts>
std::string concat(const Parts&... parts) {
    std::string text;
    (append(text, parts), ...);
    return text;
}

[[noreturn]] void throw_error(const std::string& message, SourceLocation where);
[[noreturn]] void throw_runtime_error(const std::string& message, SourceLocation where);
[[noreturn]] void throw_internal_error(const char* condition, const char* file, int line);

/// Reports the user's mistake: what was expected, what came, and the fix.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(SourceLocation where, const Parts&... parts) {
    throw_error(concat(parts...), where);
}

/// The same for a mistake in the buffers or values of one call.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail_call(SourceLocation where, const Parts&... parts) {
    throw_runtime_error(concat(parts...), where);
}

}  // namespace mh

/// Checks an invariant of the compiler, in release builds too.
#define MH_ASSERT(condition) ((condition) ? void() : ::mh::throw_internal_error(#condition, __FILE_NAME__, __LINE__))
#define MH_UNREACHABLE() ::mh::throw_internal_error("unreachable", __FILE_NAME__, __LINE__)
