// The types of values.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "minihalide/error.hpp"

namespace mh {

/// A scalar type. Bool is the unsigned integer of one bit, and takes a byte in memory.
class MH_API Type {
public:
    enum Code : uint8_t { Int, UInt, Float };

    constexpr Type() = default;
    constexpr Type(Code code, int bits) : code_(code), bits_(static_cast<uint8_t>(bits)) {}

    constexpr Code code() const { return code_; }
    constexpr int bits() const { return bits_; }
    constexpr int bytes() const { return (bits_ + 7) / 8; }
    constexpr bool is_bool() const { return code_ == UInt && bits_ == 1; }
    constexpr bool is_int() const { return code_ == Int; }
    constexpr bool is_uint() const { return code_ == UInt; }
    constexpr bool is_float() const { return code_ == Float; }
    constexpr Type with_bits(int bits) const { return {code_, bits}; }
    constexpr Type with_code(Code code) const { return {code, bits_}; }
    /// "bool", "uint8", "float32" and so on.
    std::string name() const;

    constexpr bool operator==(Type other) const { return code_ == other.code_ && bits_ == other.bits_; }
    constexpr bool operator!=(Type other) const { return !(*this == other); }

private:
    Code code_ = Int;
    uint8_t bits_ = 0;
};

constexpr Type Int(int bits) { return {Type::Int, bits}; }
constexpr Type UInt(int bits) { return {Type::UInt, bits}; }
constexpr Type Float(int bits) { return {Type::Float, bits}; }
constexpr Type Bool() { return UInt(1); }

/// The Type of the C++ type T.
template <typename T>
constexpr Type type_of() {
    static_assert(std::is_arithmetic_v<T>, "minihalide values are bool, integers, float or double");
    constexpr int bits = 8 * sizeof(T);
    if (std::is_same_v<std::remove_cv_t<T>, bool>) return Bool();
    if (std::is_floating_point_v<T>) return Float(bits);
    return std::is_signed_v<T> ? Int(bits) : UInt(bits);
}

}  // namespace mh
