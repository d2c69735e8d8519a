// The channels of one place in an Image, and arithmetic on all of them at once.
//
// Types combine as in C++: integers narrower than int become int, and a double makes the result double. Each float
// operation is rounded on its own. A Pixel of one channel, an Expr or a number applies to every channel of the other
// operand.
#pragma once

#include <initializer_list>

#include "minihalide/depth.hpp"
#include "minihalide/expr.hpp"

namespace mh {

class Pixel;

namespace detail {

// clang-format off
enum class Operator : uint8_t {
    Add, Subtract, Multiply, Divide, Modulo, ShiftLeft, ShiftRight, And, Or, Xor, LogicalAnd, LogicalOr,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Min, Max, Absd, Pow, Atan2,
};
// clang-format on

struct PixelAccess;
struct Place;
MH_API Pixel combine(Operator op, const Pixel& a, const Pixel& b, SourceLocation where);

template <typename T>
constexpr bool is_pixel = std::is_base_of_v<Pixel, T>;
/// A number, or a class other than Pixel that converts to an Expr.
template <typename T>
constexpr bool is_one_value =
    std::conjunction_v<std::negation<std::is_base_of<Pixel, T>>,
                       std::disjunction<std::is_arithmetic<T>, std::is_enum<T>, std::is_convertible<const T&, Expr>>>;

}  // namespace detail

/// One symbolic value per channel, all of one type.
class MH_API Pixel {
protected:
    struct Left;
    struct Right;
    struct Stored;

public:
    /// An undefined Pixel.
    Pixel() = default;
    /// One channel: a number of any C++ type, or an Expr, a Var, a Param or a Func's value.
    template <typename T, std::enable_if_t<detail::is_one_value<T>, int> = 0>
    Pixel(const T& value) : value_(to_expr(value)) {}
    /// All the channels of these, in order, in their common type: `Pixel{b, g, r}`, `Pixel{bgr, alpha}`.
    Pixel(std::initializer_list<Pixel> parts, SourceLocation where = SourceLocation::here())
        : Pixel(std::vector<Pixel>(parts), where) {}
    explicit Pixel(const std::vector<Pixel>& parts, SourceLocation where = SourceLocation::here());

    Pixel(const Pixel&) = default;
    Pixel(Pixel&&) = default;
    ~Pixel() = default;
    /// A Pixel in a variable is a value: assigning to it changes nothing else.
    Pixel& operator=(const Pixel&) & = default;
    Pixel& operator=(Pixel&&) & = default;
    /// Stores to `image(x, y)`, `image(x, y)[c]` or a LocalArray's element; see control.hpp. Throws for anything else.
    void operator=(const Stored& value) &&;

    /// Whether it holds a formula.
    bool defined() const { return value_.defined(); }
    /// How many channels it has.
    int channels() const { return channels_; }
    /// The type of each channel.
    Type type(SourceLocation where = SourceLocation::here()) const { return value_.type(where); }
    /// One channel. A constant index must exist; any other is clamped to those that do.
    Pixel operator[](const Operand& index) const&;
    Pixel operator[](const Operand& index) &&;
    /// The value of its only channel. Throws if it has several.
    operator Expr() const;
    /// Never compiles: C++ would decide once, for all pixels.
    template <typename T, std::enable_if_t<std::is_same_v<T, bool>, int> = 0>
    explicit operator T() const {
        return detail::refuse_condition<T>();
    }
    /// Applies a function from Expr to Expr to each channel.
    template <typename F>
    Pixel map(const F& function) const {
        Pixel result;
        result.value_ = function(value_);
        result.channels_ = channels_;
        return result;
    }

    // Friends, so that they never compete with the operators of Expr where no Pixel is involved.
#define MH_PIXEL_OPERATOR(symbol, name)                                                                               \
    friend Pixel operator symbol(const Pixel& a, const Right& b) { return with_right(detail::Operator::name, a, b); } \
    friend Pixel operator symbol(const Left& a, const Pixel& b) { return with_left(detail::Operator::name, a, b); }
#define MH_PIXEL_ARITHMETIC(symbol, name)                                             \
    MH_PIXEL_OPERATOR(symbol, name)                                                   \
    void operator symbol##=(const Stored& b)&& { update(detail::Operator::name, b); } \
    Pixel& operator symbol##=(const Right& b)& { return *this = with_right(detail::Operator::name, *this, b); }
// A number would otherwise suit C++'s own && and || as well as these.
#define MH_PIXEL_LOGIC(symbol, name)                                          \
    MH_PIXEL_OPERATOR(symbol, name)                                           \
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> \
    friend Pixel operator symbol(const Pixel& a, T b) {                       \
        return detail::combine(detail::Operator::name, a, b, {});             \
    }                                                                         \
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> \
    friend Pixel operator symbol(T a, const Pixel& b) {                       \
        return detail::combine(detail::Operator::name, a, b, {});             \
    }

    /// `p += q` is `p = p + q`, so the type may widen. Integer / and % are Euclidean, and 0 for a zero divisor.
    MH_PIXEL_ARITHMETIC(+, Add)
    MH_PIXEL_ARITHMETIC(-, Subtract)
    MH_PIXEL_ARITHMETIC(*, Multiply)
    MH_PIXEL_ARITHMETIC(/, Divide)
    MH_PIXEL_ARITHMETIC(%, Modulo)
    /// On integers. Counts are taken modulo the width; two bools give a bool.
    MH_PIXEL_ARITHMETIC(<<, ShiftLeft)
    MH_PIXEL_ARITHMETIC(>>, ShiftRight)
    MH_PIXEL_ARITHMETIC(&, And)
    MH_PIXEL_ARITHMETIC(|, Or)
    MH_PIXEL_ARITHMETIC(^, Xor)
    /// These give a bool per channel. In && and ||, any value but zero is true, and both sides are evaluated.
    MH_PIXEL_LOGIC(&&, LogicalAnd)
    MH_PIXEL_LOGIC(||, LogicalOr)
    MH_PIXEL_OPERATOR(==, Equal)
    MH_PIXEL_OPERATOR(!=, NotEqual)
    MH_PIXEL_OPERATOR(<, Less)
    MH_PIXEL_OPERATOR(<=, LessEqual)
    MH_PIXEL_OPERATOR(>, Greater)
    MH_PIXEL_OPERATOR(>=, GreaterEqual)
#undef MH_PIXEL_LOGIC
#undef MH_PIXEL_ARITHMETIC
#undef MH_PIXEL_OPERATOR

    /// As in C++, on each channel.
    Pixel operator-() const;
    Pixel operator~() const;
    Pixel operator!() const;

private:
    friend struct detail::PixelAccess;

    template <typename T>
    static Expr to_expr(const T& value) {
        if constexpr (std::is_enum_v<T>) {
            return static_cast<int>(value);
        } else if constexpr (std::is_arithmetic_v<T>) {
            return Expr(value);
        } else {
            return value;
        }
    }
    void update(detail::Operator op, const Stored& b);
    static Pixel with_right(detail::Operator op, const Pixel& a, const Right& b);
    static Pixel with_left(detail::Operator op, const Left& a, const Pixel& b);

    // One formula for all channels, which may mention the channel's index. Code that treats them alike thus shows it.
    Expr value_;
    // If it was read from CV_16F or saturated to that, the bits that `value_` stands for.
    Expr half_bits_;
    // Where it was read from, if that can be stored to.
    std::shared_ptr<const detail::Place> place_;
    int channels_ = 1;
};

// An operator cannot have a default argument, so one of its operands remembers the line.
struct Pixel::Left : private detail::Deferred<Pixel> {
    template <typename T, std::enable_if_t<detail::is_one_value<T>, int> = 0>
    [[gnu::noinline]] Left(const T& value, SourceLocation place = SourceLocation::here()) noexcept
        : Deferred(value), where(place) {}
    Pixel pixel() const { return converted(); }

    SourceLocation where;
};

struct Pixel::Right : private detail::Deferred<Pixel> {
    template <typename T, std::enable_if_t<detail::is_one_value<T> || detail::is_pixel<T>, int> = 0>
    [[gnu::noinline]] Right(const T& value, SourceLocation place = SourceLocation::here()) noexcept
        : Deferred(value), where(place) {}
    Pixel pixel() const { return converted(); }

    SourceLocation where;
};

// It is read at once, since finding the place may change it, as in `image(n++, y) = n`.
struct Pixel::Stored {
    template <typename T, std::enable_if_t<detail::is_one_value<T> || detail::is_pixel<T>, int> = 0>
    Stored(const T& value, SourceLocation place = SourceLocation::here()) : pixel(value), where(place) {}

    Pixel pixel;
    SourceLocation where;
};

}  // namespace mh
