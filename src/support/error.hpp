// Raising errors: the user's mistakes are kept apart from ours.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "minihalide/error.hpp"
#include "minihalide/type.hpp"

namespace mh {

// Messages are many and rare, so what counts is their size. Their parts travel as C's variable arguments to one
// formatter, after a word that holds the kind of each, the first in its lowest bits.
namespace wording {

enum Kind : uint8_t { kText = 1, kString, kType, kReal, kInteger };
constexpr int kKindBits = 3;

[[gnu::always_inline]] inline const char* part(const char* text) { return text; }
[[gnu::always_inline]] inline const std::string* part(const std::string& text) { return &text; }
[[gnu::always_inline]] inline const Type* part(const Type& type) { return &type; }
[[gnu::always_inline]] inline double part(double number) { return number; }
template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
[[gnu::always_inline]] inline int64_t part(T number) {
    return static_cast<int64_t>(number);
}

template <typename Part>
constexpr Kind kKindOf = std::is_same_v<Part, const char*>          ? kText
                         : std::is_same_v<Part, const std::string*> ? kString
                         : std::is_same_v<Part, const Type*>        ? kType
                         : std::is_same_v<Part, double>             ? kReal
                                                                    : kInteger;

template <typename... Parts>
inline constexpr uint64_t kKinds = 0;
template <typename First, typename... Rest>
inline constexpr uint64_t kKinds<First, Rest...> = [] {
    static_assert(kKindBits * (1 + sizeof...(Rest)) <= 64, "join some of these parts first");
    return kKindOf<decltype(part(std::declval<const First&>()))> | kKinds<Rest...> << kKindBits;
}();

std::string join(uint64_t kinds, ...);
[[noreturn, gnu::cold]] void throw_compile_error(SourceLocation where, uint64_t kinds, ...);
[[noreturn, gnu::cold]] void throw_runtime_error(SourceLocation where, uint64_t kinds, ...);

}  // namespace wording

/// Joins strings, numbers and types into one string.
template <typename... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
    return wording::join(wording::kKinds<Parts...>, wording::part(parts)...);
}

/// Reports the user's mistake: what was expected, what came, and the fix.
template <typename... Parts>
[[noreturn, gnu::always_inline]] inline void fail(SourceLocation where, const Parts&... parts) {
    wording::throw_compile_error(where, wording::kKinds<Parts...>, wording::part(parts)...);
}

/// The same for a mistake in the buffers or values of one call.
template <typename... Parts>
[[noreturn, gnu::always_inline]] inline void fail_call(SourceLocation where, const Parts&... parts) {
    wording::throw_runtime_error(where, wording::kKinds<Parts...>, wording::part(parts)...);
}

[[noreturn, gnu::cold]] void throw_internal_error(const char* condition, const char* file, int line);

}  // namespace mh

/// Checks an invariant of the compiler, in release builds too.
#define MH_ASSERT(condition) ((condition) ? void() : ::mh::throw_internal_error(#condition, __FILE_NAME__, __LINE__))
#define MH_UNREACHABLE() ::mh::throw_internal_error("unreachable", __FILE_NAME__, __LINE__)
