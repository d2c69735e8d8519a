// The types of values.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "minihalide/error.hpp"

namespace mh {

class Expr;
struct bfloat16_t;
struct float16_t;

/// The type of a value, laid out as halide_type_t. Bool is the unsigned integer of one bit, and takes a byte in memory.
/// Formulas are scalar: a Type of several lanes only describes a vector.
class MH_API Type {
public:
    enum Code : uint8_t { Int, UInt, Float, Handle, BFloat };

    constexpr Type() = default;
    /// The code is a Code or a halide_type_code_t.
    template <typename Enum, typename = std::enable_if_t<std::is_enum_v<Enum>>>
    constexpr Type(Enum code, int bits, int lanes = 1)
        : code_(static_cast<Code>(code)), bits_(static_cast<uint8_t>(bits)), lanes_(static_cast<uint16_t>(lanes)) {}

    /// Its kind, the size of one lane, and how many lanes it has.
    constexpr Code code() const { return code_; }
    constexpr int bits() const { return bits_; }
    constexpr int bytes() const { return (bits_ + 7) / 8; }
    constexpr int lanes() const { return lanes_; }

    /// Its kind. A bool is also unsigned, and a bfloat also a float.
    constexpr bool is_bool() const { return code_ == UInt && bits_ == 1; }
    constexpr bool is_int() const { return code_ == Int; }
    constexpr bool is_uint() const { return code_ == UInt; }
    constexpr bool is_int_or_uint() const { return code_ <= UInt; }
    constexpr bool is_float() const { return code_ == Float || code_ == BFloat; }
    constexpr bool is_bfloat() const { return code_ == BFloat; }
    constexpr bool is_handle() const { return code_ == Handle; }
    constexpr bool is_scalar() const { return lanes_ == 1; }
    constexpr bool is_vector() const { return lanes_ != 1; }

    /// The same type but for one property.
    constexpr Type with_bits(int bits) const { return {code_, bits, lanes_}; }
    constexpr Type with_lanes(int lanes) const { return {code_, bits_, lanes}; }
    template <typename Enum>
    constexpr Type with_code(Enum code) const {
        return {code, bits_, lanes_};
    }
    constexpr Type element_of() const { return with_lanes(1); }
    /// Twice and half the width. Bool stands below 8 bits.
    constexpr Type widen() const { return with_bits(bits_ == 1 ? 8 : 2 * bits_); }
    constexpr Type narrow() const { return with_bits(bits_ == 8 ? 1 : bits_ / 2); }

    /// Its least and greatest values, which for floats are the infinities.
    Expr min() const;
    Expr max() const;
    /// Whether a number is the least or the greatest value of this integer type.
    template <typename T>
    bool is_min(T value) const {
        return can_represent(value) && static_cast<int64_t>(value) == lowest();
    }
    template <typename T>
    bool is_max(T value) const {
        return can_represent(value) && static_cast<uint64_t>(value) == highest();
    }
    /// The limits of an integer type.
    constexpr int64_t lowest() const { return is_int() ? INT64_MIN >> (64 - bits_) : 0; }
    constexpr uint64_t highest() const { return UINT64_MAX >> (64 - bits_ + (is_int() ? 1 : 0)); }

    /// Whether it holds every value of another type, or this number, exactly.
    bool can_represent(Type other) const;
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    bool can_represent(T value) const {
        return holds(
            static_cast<std::conditional_t<std::is_floating_point_v<T>, double,
                                           std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>(value));
    }

    /// "bool", "uint8", "float32", "int16x8" and so on.
    std::string name() const;

    friend constexpr bool operator==(Type a, Type b) { return a.key() == b.key(); }
    friend constexpr bool operator!=(Type a, Type b) { return a.key() != b.key(); }
    /// An arbitrary order, for maps.
    friend constexpr bool operator<(Type a, Type b) { return a.key() < b.key(); }

private:
    constexpr uint32_t key() const { return code_ | bits_ << 8 | uint32_t{lanes_} << 16; }
    bool holds(double value) const;
    bool holds(int64_t value) const;
    bool holds(uint64_t value) const;

    Code code_ = Int;
    uint8_t bits_ = 0;
    uint16_t lanes_ = 1;
};

constexpr Type Int(int bits, int lanes = 1) { return {Type::Int, bits, lanes}; }
constexpr Type UInt(int bits, int lanes = 1) { return {Type::UInt, bits, lanes}; }
constexpr Type Float(int bits, int lanes = 1) { return {Type::Float, bits, lanes}; }
constexpr Type BFloat(int bits, int lanes = 1) { return {Type::BFloat, bits, lanes}; }
constexpr Type Bool(int lanes = 1) { return UInt(1, lanes); }
/// A pointer, which a formula can only store and pass on.
constexpr Type Handle(int lanes = 1) { return {Type::Handle, 64, lanes}; }

/// The Type of the C++ type T.
template <typename T>
constexpr Type type_of() {
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
        return Handle();
    } else if constexpr (std::is_same_v<Plain, float16_t> || std::is_same_v<Plain, bfloat16_t>) {
        return std::is_same_v<Plain, float16_t> ? Float(16) : BFloat(16);
    } else {
        static_assert(std::is_arithmetic_v<T>, "minihalide values are bool, integers, floats or pointers");
        constexpr int bits = 8 * sizeof(T);
        if (std::is_same_v<Plain, bool>) return Bool();
        if (std::is_floating_point_v<T>) return Float(bits);
        return std::is_signed_v<T> ? Int(bits) : UInt(bits);
    }
}

}  // namespace mh
