// The numbers, pointers, loops and branches of a generated function. They are copied and assigned as C++'s own are.
#pragma once

#include "minihalide/simd/recording.hpp"

namespace mh::simd {

template <typename T>
class Number;
template <typename T>
class Pointer;

namespace detail {

template <typename T>
struct PlainOf : std::enable_if<std::is_arithmetic_v<T>, T> {};
template <typename T>
struct PlainOf<Number<T>> : PlainOf<T> {};
/// The C++ type of a Number or of a plain number.
template <typename T>
using Plain = typename PlainOf<T>::type;

template <typename Result, typename Common, typename A, typename B>
Number<Result> combine(Step step, const A& a, const B& b) {
    const Number<Common> left(a), right(b);
    return Number<Result>(step, {&left, &right});
}

}  // namespace detail

/// What stands for a C++ number or pointer.
template <typename T>
using Traced = std::conditional_t<std::is_pointer_v<T>, Pointer<std::remove_pointer_t<T>>, Number<std::remove_cv_t<T>>>;

/// A number that is known when the function runs. Operands promote and convert as in C++; but integers wrap, and
/// `/` and `%` are Expr's: no remainder is negative, and dividing by zero gives zero.
template <typename T>
class Number : public detail::Value {
    using Step = detail::Step;
    using Operand = detail::Located<Number>;

public:
    Number() : Value(type_of<T>()) {}
    Number(const Number& other, MH_SIMD_HERE) : Value(other) {}
    template <typename U, typename = std::enable_if_t<std::is_arithmetic_v<U>>>
    Number(U value, MH_SIMD_HERE) : Value(Step::Constant, type_of<T>(), {}, {detail::to_word(static_cast<T>(value))}) {}
    template <typename U>
    Number(const Number<U>& other, MH_SIMD_HERE) : Value(Step::Cast, type_of<T>(), {&other}) {}
    Number(Step step, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers = {})
        : Value(step, type_of<T>(), operands, numbers) {}
    ~Number() = default;
    Number& operator=(const Number&) = default;

#define MH_SIMD_OPERATOR(symbol, step, common, first, second)                                            \
    template <typename B, typename U = detail::Plain<B>>                                                 \
    friend Number<decltype(T() symbol U())> operator symbol(const Operand& left, const B& b) {           \
        const Number& a = left.value;                                                                    \
        return detail::combine<decltype(T() symbol U()), decltype(T() common U())>(step, first, second); \
    }                                                                                                    \
    template <typename U, typename = std::enable_if_t<std::is_arithmetic_v<U>>>                          \
    friend Number<decltype(U() symbol T())> operator symbol(U a, const Operand& right) {                 \
        return Number<U>(a) symbol right.value;                                                          \
    }
#define MH_SIMD_ARITHMETIC(symbol, step)               \
    MH_SIMD_OPERATOR(symbol, Step::step, symbol, a, b) \
    template <typename B>                              \
    Number& operator symbol##=(const B& b) {           \
        return *this = *this symbol b;                 \
    }
    MH_SIMD_ARITHMETIC(+, Add)
    MH_SIMD_ARITHMETIC(-, Sub)
    MH_SIMD_ARITHMETIC(*, Mul)
    MH_SIMD_ARITHMETIC(/, Div)
    MH_SIMD_ARITHMETIC(%, Mod)
    MH_SIMD_ARITHMETIC(&, And)
    MH_SIMD_ARITHMETIC(|, Or)
    MH_SIMD_ARITHMETIC(^, Xor)
    MH_SIMD_ARITHMETIC(<<, Shl)
    MH_SIMD_ARITHMETIC(>>, Shr)
    MH_SIMD_OPERATOR(==, Step::Eq, +, a, b)
    MH_SIMD_OPERATOR(<, Step::Lt, +, a, b)
    MH_SIMD_OPERATOR(<=, Step::Le, +, a, b)
    MH_SIMD_OPERATOR(>, Step::Lt, +, b, a)
    MH_SIMD_OPERATOR(>=, Step::Le, +, b, a)
    MH_SIMD_OPERATOR(!=, Step::Xor, &&, a == b, true)
    // Both sides are always evaluated.
    MH_SIMD_OPERATOR(&&, Step::And, &&, a, b)
    MH_SIMD_OPERATOR(||, Step::Or, ||, a, b)
#undef MH_SIMD_ARITHMETIC
#undef MH_SIMD_OPERATOR
    friend auto operator-(const Operand& a) { return a.value * -1; }
    friend auto operator!(const Operand& a) { return a.value == T(); }
};

/// The counter of a loop.
using Index = Number<int64_t>;

/// The lesser and the greater of two numbers.
template <typename A, typename B, typename T = std::common_type_t<detail::Plain<A>, detail::Plain<B>>>
Number<T> min(const A& a, const B& b, MH_SIMD_HERE) {
    return detail::combine<T, T>(detail::Step::Min, a, b);
}
template <typename A, typename B, typename T = std::common_type_t<detail::Plain<A>, detail::Plain<B>>>
Number<T> max(const A& a, const B& b, MH_SIMD_HERE) {
    return detail::combine<T, T>(detail::Step::Max, a, b);
}
/// These are preferred to std::min and std::max.
template <typename T>
Number<T> min(const Number<T>& a, const Number<T>& b, MH_SIMD_HERE) {
    return detail::combine<T, T>(detail::Step::Min, a, b);
}
template <typename T>
Number<T> max(const Number<T>& a, const Number<T>& b, MH_SIMD_HERE) {
    return detail::combine<T, T>(detail::Step::Max, a, b);
}
/// `condition ? a : b`.
template <typename A, typename B, typename T = std::common_type_t<detail::Plain<A>, detail::Plain<B>>>
Number<T> select(const Number<bool>& condition, const A& a, const B& b, MH_SIMD_HERE) {
    const Number<T> first(a), second(b);
    return Number<T>(detail::Step::Select, {&condition, &first, &second});
}

/// The address of numbers, or of other pointers. Nothing checks where it points.
template <typename T>
class Pointer : public detail::Value {
    using Step = detail::Step;
    using Element = Traced<std::remove_const_t<T>>;

public:
    Pointer() : Value(Handle()) {}
    Pointer(const Pointer& other, MH_SIMD_HERE) : Value(other) {}
    template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
    Pointer(const Pointer<U>& other, MH_SIMD_HERE) : Value(other) {}
    /// A fixed address, which must outlive the function.
    explicit Pointer(T* address, MH_SIMD_HERE) : Value(Step::Constant, Handle(), {}, {detail::to_word(address)}) {}
    Pointer(Step step, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers = {})
        : Value(step, Handle(), operands, numbers) {}
    ~Pointer() = default;
    Pointer& operator=(const Pointer&) = default;

    friend Pointer operator+(const detail::Located<Pointer>& p, const Index& elements) {
        const Index bytes = elements * static_cast<int64_t>(sizeof(T));
        return Pointer(Step::Add, {&p.value, &bytes});
    }
    friend Pointer operator-(const detail::Located<Pointer>& p, const Index& elements) { return p.value + -elements; }
    Pointer& operator+=(const Index& elements) { return *this = *this + elements; }
    Pointer& operator-=(const Index& elements) { return *this = *this - elements; }

    /// Reads one element. The result is const so that `p[i] = v` does not compile: that is `store(p + i, v)`.
    const Element operator[](const Index& i) const {  // NOLINT(readability-const-return-type)
        const Pointer address = *this + i;
        return Element(Step::Load, {&address});
    }
    /// Writes one element.
    friend void store(const detail::Located<Pointer>& p, const Element& value) {
        static_assert(!std::is_const_v<T>, "this pointer is to const");
        detail::record(Step::Store, {&p.value, &value});
    }
};

/// As reinterpret_cast: `pointer_cast<float>(bytes + y * step)`.
template <typename To, typename From>
Pointer<To> pointer_cast(const Pointer<From>& p, MH_SIMD_HERE) {
    return Pointer<To>(detail::Step::Cast, {&p});
}

namespace detail {

inline void record_loop(Step step, const Index& begin, const Index& end, int64_t stride,
                        const std::function<void(Index)>& body, SourceLocation where) {
    record_block(
        step, {&begin, &end}, stride, [&](const Value& counter) { body(Index(Step::Cast, {&counter})); }, where);
}

}  // namespace detail

/// `for (x = begin; x < end; x += step) body(x)`, where `body` handles the items from x up to x + step. If fewer are
/// left, its vector loads and stores are cut short, and the lanes that are not loaded are zero.
inline void v_for(const Index& begin, const Index& end, int64_t step, const std::function<void(Index)>& body,
                  SourceLocation where = SourceLocation::here()) {
    detail::record_loop(detail::Step::VectorLoop, begin, end, step, body, where);
}

/// The same loop with nothing cut short, such as one over rows.
inline void loop(const Index& begin, const Index& end, int64_t step, const std::function<void(Index)>& body,
                 SourceLocation where = SourceLocation::here()) {
    detail::record_loop(detail::Step::Loop, begin, end, step, body, where);
}
inline void loop(const Index& begin, const Index& end, const std::function<void(Index)>& body,
                 SourceLocation where = SourceLocation::here()) {
    loop(begin, end, 1, body, where);
}

/// As `if`, and `if` with `else`.
inline void when(const Number<bool>& condition, const std::function<void()>& body,
                 SourceLocation where = SourceLocation::here()) {
    detail::record_block(
        detail::Step::If, {&condition}, 1, [&](const detail::Value&) { body(); }, where);
}
inline void when(const Number<bool>& condition, const std::function<void()>& body,
                 const std::function<void()>& otherwise, SourceLocation where = SourceLocation::here()) {
    const Number<bool> fails = !Number<bool>(condition, where);
    when(condition, body, where);
    when(fails, otherwise, where);
}

/// Leaves the innermost loop or v_for.
inline void break_if(const Number<bool>& condition, SourceLocation where = SourceLocation::here()) {
    detail::record_break(condition, where);
}

}  // namespace mh::simd
