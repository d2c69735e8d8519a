// Formulas that leave the generated code: calls of C++ functions, printing and checks.
#pragma once

#include <cstring>
#include <utility>

#include "minihalide/expr.hpp"

namespace mh {

/// A pure function depends on its arguments alone and has no effect, so its calls may be shared, moved or repeated.
enum class Purity : uint8_t { Impure, Pure };

namespace detail {

/// A function of any signature. Its arguments and its result travel as the compiler's 64-bit words.
struct ExternFunction {
    void (*address)();
    int64_t (*invoke)(void (*address)(), const int64_t* words);
    Type result;
    std::vector<Type> parameters;
};

MH_API Expr call_extern(const std::string& name, const ExternFunction& function, const std::vector<Expr>& arguments,
                        Purity purity, SourceLocation where);

template <typename T>
T from_word(int64_t word) {
    T value;
    std::memcpy(static_cast<void*>(&value), &word, sizeof(T));
    return value;
}

template <typename T>
int64_t to_word(T value) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<int64_t>(value);
    } else {
        int64_t word = 0;
        std::memcpy(&word, &value, sizeof(T));
        return word;
    }
}

template <typename Result, typename... Parameters, size_t... Index>
ExternFunction erase_signature(Result (*function)(Parameters...), std::index_sequence<Index...>) {
    const auto invoke = [](void (*address)(), [[maybe_unused]] const int64_t* words) {
        return to_word(reinterpret_cast<Result (*)(Parameters...)>(address)(from_word<Parameters>(words[Index])...));
    };
    return {reinterpret_cast<void (*)()>(function), invoke, type_of<Result>(), {type_of<Parameters>()...}};
}

template <typename T>
Expr printed(const T& value) {
    if constexpr (std::is_class_v<T> && std::is_convertible_v<const T&, Expr>) {
        return value;
    } else {
        return Expr(value);
    }
}

}  // namespace detail

/// What a C++ function gives for these arguments, which must have its parameters' types. Several threads may call it
/// at once. If it throws, so does the run.
template <typename Result, typename... Parameters>
Expr call_extern(const std::string& name, Result (*function)(Parameters...), const std::vector<Expr>& arguments,
                 Purity purity = Purity::Impure, SourceLocation where = SourceLocation::here()) {
    return detail::call_extern(name, detail::erase_signature(function, std::index_sequence_for<Parameters...>()),
                               arguments, purity, where);
}

/// The first value. Evaluating it prints all the values, which may be texts, on one line.
MH_API Expr print(const std::vector<Expr>& values, SourceLocation where = SourceLocation::here());
template <typename... Rest>
Expr print(const Operand& first, const Rest&... rest) {
    return print(std::vector<Expr>{first.expr(), detail::printed(rest)...}, first.where);
}

/// The same, but it prints only where a bool is true.
MH_API Expr print_when(const Expr& condition, const std::vector<Expr>& values,
                       SourceLocation where = SourceLocation::here());
template <typename... Rest>
Expr print_when(const Expr& condition, const Operand& first, const Rest&... rest) {
    return print_when(condition, std::vector<Expr>{first.expr(), detail::printed(rest)...}, first.where);
}

/// The first value. Where a bool is false the run throws, with the other values as its message.
MH_API Expr require(const Expr& condition, const std::vector<Expr>& values,
                    SourceLocation where = SourceLocation::here());
template <typename... Rest>
Expr require(const Expr& condition, const Operand& value, const Rest&... message) {
    return require(condition, std::vector<Expr>{value.expr(), detail::printed(message)...}, value.where);
}

}  // namespace mh
