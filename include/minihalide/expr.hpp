// Symbolic values.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "minihalide/error.hpp"
#include "minihalide/float16.hpp"

namespace mh {

namespace graph {
struct Function;
struct Node;
struct Parameter;
struct ReductionDomain;
}  // namespace graph

namespace detail {
template <typename T>
bool refuse_condition() {
    static_assert(sizeof(T) == 0, "a symbolic condition needs MH_IF, MH_WHILE or select, not C++'s if, while or ?:");
    return false;
}
}  // namespace detail

/// A typed scalar formula. It is immutable, and copies share it.
class MH_API Expr {
public:
    /// An undefined Expr.
    Expr() = default;
    /// A constant of the argument's own type. Only int and float convert silently.
    Expr(int32_t value);
    Expr(float value);
    explicit Expr(double value);
    template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
    explicit Expr(T value) : Expr(type_of<T>(), static_cast<int64_t>(value)) {}
    Expr(float16_t value) : Expr(Float(16), value.to_bits()) {}
    Expr(bfloat16_t value) : Expr(BFloat(16), value.to_bits()) {}
    /// A handle to a lasting copy of the text, for print() and for outside functions.
    template <typename T, std::enable_if_t<std::is_same_v<T, std::string>, int> = 0>
    Expr(const T& text) : Expr(text.c_str()) {}
    explicit Expr(const char* text);
    /// Wraps the compiler's own form.
    explicit Expr(std::shared_ptr<const graph::Node> node) : node_(std::move(node)) {}

    /// Whether it holds a formula.
    bool defined() const { return node_ != nullptr; }
    /// The type of its value. Throws if it is undefined.
    Type type(SourceLocation where = SourceLocation::here()) const;
    /// Whether both are copies of one Expr.
    bool same_as(const Expr& other) const { return node_ == other.node_; }
    /// The compiler's own form.
    const std::shared_ptr<const graph::Node>& node() const { return node_; }
    /// Never compiles: C++ would decide once, for all pixels.
    template <typename T, std::enable_if_t<std::is_same_v<T, bool>, int> = 0>
    explicit operator T() const {
        return detail::refuse_condition<T>();
    }

private:
    Expr(Type type, int64_t word);

    std::shared_ptr<const graph::Node> node_;
};

namespace detail {

/// An argument that becomes a Result when asked. It holds a number, or else only refers to the argument, which lasts
/// until the end of the caller's statement. So it has no destructor, and a formula takes a third less machine code.
template <typename Result>
class Deferred {
protected:
    template <typename T>
    Deferred(const T& value) : convert_([](const Deferred& self) { return Result(self.template held<T>()); }) {
        if constexpr (kIsHeld<T>) {
            __builtin_memcpy(&word_, &value, sizeof(T));
        } else {
            address_ = std::addressof(value);
        }
    }

    Result converted() const { return convert_(*this); }

private:
    template <typename T>
    static constexpr bool kIsHeld = std::is_scalar_v<T> && sizeof(T) <= sizeof(int64_t);

    template <typename T>
    std::conditional_t<kIsHeld<T>, T, const T&> held() const {
        if constexpr (kIsHeld<T>) {
            T value;
            __builtin_memcpy(&value, &word_, sizeof(T));
            return value;
        } else {
            return *static_cast<const T*>(address_);
        }
    }

    Result (*convert_)(const Deferred&);
    union {
        int64_t word_;
        const void* address_;
    };
};

/// The Expr of an Operand. A bare C++ integer is int32 where that holds it.
struct MH_API OperandValue {
    OperandValue(int64_t number);
    OperandValue(uint64_t number);
    OperandValue(float number) : expr(number) {}
    template <typename T, typename = std::enable_if_t<std::is_class_v<T>>>
    OperandValue(const T& value) : expr(implicitly(value)) {}

    Expr expr;

private:
    static Expr implicitly(Expr value) { return value; }
};

}  // namespace detail

/// An argument that remembers the caller's line, and whether it was a bare C++ integer. It is never named by users,
/// and must not outlive what it is made from.
struct Operand : private detail::Deferred<detail::OperandValue> {
    template <typename T,
              std::enable_if_t<std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>), int> = 0>
    [[gnu::noinline]] Operand(T value, SourceLocation where = SourceLocation::here()) noexcept
        : Deferred(static_cast<std::conditional_t<std::is_unsigned_v<T>, uint64_t, int64_t>>(value)),
          where(where),
          is_literal(true) {}
    template <typename T, std::enable_if_t<std::is_class_v<T> && std::is_convertible_v<const T&, Expr>, int> = 0>
    [[gnu::noinline]] Operand(const T& value, SourceLocation where = SourceLocation::here()) noexcept
        : Deferred(value), where(where) {}
    [[gnu::noinline]] Operand(float value, SourceLocation where = SourceLocation::here()) noexcept
        : Deferred(value), where(where) {}
    /// A double would silently make the whole formula float64: write 0.5f, or Expr(0.5) if that is meant.
    Operand(double value) = delete;

    Expr expr() const { return converted().expr; }

    SourceLocation where;
    bool is_literal = false;
};

/// The integers min, ..., min + extent - 1.
struct Range {
    Range() = default;
    Range(Expr min, Expr extent) : min(std::move(min)), extent(std::move(extent)) {}

    Expr min, extent;
};

/// One Range per dimension.
using Region = std::vector<Range>;

class FuncRef;

/// Several values, of any types, that one Func computes together.
class MH_API Tuple {
public:
    explicit Tuple(const Expr& value) : values_{value} {}
    template <typename... Rest>
    Tuple(const Expr& first, const Expr& second, const Rest&... rest) : values_{first, second, rest...} {}
    explicit Tuple(std::vector<Expr> values, SourceLocation where = SourceLocation::here());
    /// All the elements of a call.
    Tuple(const FuncRef& call);

    /// How many elements it has.
    size_t size() const { return values_.size(); }
    /// One element. Throws if there is none at that index.
    Expr& operator[](size_t index) { return values_[checked(index)]; }
    const Expr& operator[](size_t index) const { return values_[checked(index)]; }
    /// The elements in order.
    const std::vector<Expr>& as_vector() const { return values_; }

private:
    size_t checked(size_t index) const;

    std::vector<Expr> values_;
};

namespace detail {
MH_API Expr integer_constant(Type type, int64_t word, bool is_unsigned);
MH_API Expr float_constant(Type type, double value);
}  // namespace detail

/// A constant of any type, converted as `cast` would.
template <typename T>
Expr make_const(Type type, T value) {
    if constexpr (std::is_floating_point_v<T> || std::is_class_v<T>) {
        return detail::float_constant(type, static_cast<double>(value));
    } else {
        return detail::integer_constant(type, static_cast<int64_t>(value), std::is_unsigned_v<T>);
    }
}

/// 0 and 1 in any type.
inline Expr make_zero(Type type) { return make_const(type, 0); }
inline Expr make_one(Type type) { return make_const(type, 1); }

/// The bool constants.
inline Expr const_true() { return Expr(true); }
inline Expr const_false() { return Expr(false); }

/// The formula as text, cut short if it is very long.
MH_API std::string to_string(const Expr& value);

/// Prints a formula, a type, or anything that converts to an Expr.
template <typename Char, typename Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const Expr& value) {
    return stream << to_string(value);
}
template <typename Char, typename Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, Type type) {
    return stream << type.name();
}

template <typename Char, typename Traits, typename T, typename = std::enable_if_t<std::is_same_v<T, Tuple>>>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const T& values) {
    for (size_t i = 0; i < values.size(); ++i) stream << (i == 0 ? "{" : ", ") << values[i];
    return stream << "}";
}

}  // namespace mh
