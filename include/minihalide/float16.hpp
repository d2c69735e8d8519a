// Floats of 16 bits on the host. They are stored in 16 bits and computed with as float.
#pragma once

#include "minihalide/type.hpp"

namespace mh {

namespace detail {

/// The bits of the nearest float16 or bfloat16, with ties to even, and the number that such bits stand for.
MH_API uint16_t to_short_float(Type type, double value);
MH_API float from_short_float(Type type, uint16_t bits);

/// What float16_t and bfloat16_t share.
template <typename Self, int MantissaBits>
class ShortFloat {
public:
    static constexpr int mantissa_bits = MantissaBits;
    static constexpr uint16_t sign_mask = 0x8000;
    static constexpr uint16_t mantissa_mask = (1 << MantissaBits) - 1;
    static constexpr uint16_t exponent_mask = 0x7FFF - mantissa_mask;

    /// Zero.
    ShortFloat() = default;
    /// The nearest value, with ties to even.
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    explicit ShortFloat(T value) : bits_(to_short_float(type_of<Self>(), static_cast<double>(value))) {}
    /// Its value as a C++ number.
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    explicit operator T() const {
        return static_cast<T>(value());
    }

    /// The value with these bits, and the bits of this value.
    static Self make_from_bits(uint16_t bits) {
        Self result;
        result.bits_ = bits;
        return result;
    }
    uint16_t to_bits() const { return bits_; }

    /// Special values.
    static Self make_zero() { return make_from_bits(0); }
    static Self make_negative_zero() { return make_from_bits(sign_mask); }
    static Self make_infinity() { return make_from_bits(exponent_mask); }
    static Self make_negative_infinity() { return make_from_bits(sign_mask | exponent_mask); }
    static Self make_nan() { return make_from_bits(exponent_mask | mantissa_mask); }

    /// Classifies it.
    bool is_nan() const { return (bits_ & ~sign_mask) > exponent_mask; }
    bool is_infinity() const { return (bits_ & ~sign_mask) == exponent_mask; }
    bool is_negative() const { return (bits_ & sign_mask) != 0; }
    bool is_zero() const { return (bits_ & ~sign_mask) == 0; }

    /// Arithmetic, correctly rounded.
    Self operator-() const { return make_from_bits(bits_ ^ sign_mask); }
    Self operator+(Self other) const { return Self(value() + other.value()); }
    Self operator-(Self other) const { return Self(value() - other.value()); }
    Self operator*(Self other) const { return Self(value() * other.value()); }
    Self operator/(Self other) const { return Self(value() / other.value()); }
    Self operator+=(Self other) { return static_cast<Self&>(*this) = *this + other; }
    Self operator-=(Self other) { return static_cast<Self&>(*this) = *this - other; }
    Self operator*=(Self other) { return static_cast<Self&>(*this) = *this * other; }
    Self operator/=(Self other) { return static_cast<Self&>(*this) = *this / other; }

    /// Comparisons, as of floats.
    friend bool operator==(Self a, Self b) { return a.value() == b.value(); }
    friend bool operator!=(Self a, Self b) { return a.value() != b.value(); }
    friend bool operator<(Self a, Self b) { return a.value() < b.value(); }
    friend bool operator<=(Self a, Self b) { return a.value() <= b.value(); }
    friend bool operator>(Self a, Self b) { return a.value() > b.value(); }
    friend bool operator>=(Self a, Self b) { return a.value() >= b.value(); }

private:
    float value() const { return from_short_float(type_of<Self>(), bits_); }

    uint16_t bits_ = 0;
};

}  // namespace detail

/// An IEEE half: 5 bits of exponent and 10 of mantissa.
struct float16_t : detail::ShortFloat<float16_t, 10> {
    using ShortFloat::ShortFloat;
};

/// The upper half of a float: 8 bits of exponent and 7 of mantissa.
struct bfloat16_t : detail::ShortFloat<bfloat16_t, 7> {
    using ShortFloat::ShortFloat;
};

}  // namespace mh
