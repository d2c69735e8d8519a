#include "interp/oracle_ops.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "support/bits.hpp"
#include "support/error.hpp"
#include "support/rounded.hpp"

namespace mh::interp {
namespace {

uint64_t mask_of(Type type) { return ~uint64_t{0} >> (64 - type.bits()); }

/// The word that keeps as many low bits as the type has.
int64_t wrapped(Type type, uint64_t bits) {
    const uint64_t mask = mask_of(type);
    const bool negative = type.is_int() && ((bits >> (type.bits() - 1)) & 1) != 0;
    return static_cast<int64_t>(negative ? bits | ~mask : bits & mask);
}

int64_t word_of(float value) { return bit_cast<uint32_t>(value); }
int64_t word_of(double value) { return bit_cast<int64_t>(value); }
float float_of(int64_t word) { return bit_cast<float>(static_cast<uint32_t>(word)); }
double double_of(int64_t word) { return bit_cast<double>(word); }

template <typename Integer>
Integer truncated(double value) {
    constexpr Integer lowest = std::numeric_limits<Integer>::min();
    const double whole = std::trunc(value);
    const bool fits = whole >= static_cast<double>(lowest) && whole < -static_cast<double>(lowest);
    return fits ? static_cast<Integer>(whole) : lowest;
}

int64_t float_to_integer(Type to, double value) {
    if (to == UInt(64) && !(value < 0x1p63)) return truncated<int64_t>(value - 0x1p63) ^ INT64_MIN;
    if (to.bits() == 64 || to == UInt(32)) return wrapped(to, truncated<int64_t>(value));
    return wrapped(to, truncated<int32_t>(value));
}

template <typename From>
int64_t to_float(Type to, From value) {
    return to.bits() == 32 ? word_of(static_cast<float>(value)) : word_of(static_cast<double>(value));
}

int64_t cast(Type to, Type from, int64_t word) {
    if (from.is_float()) {
        const double value = from.bits() == 32 ? float_of(word) : double_of(word);
        return to.is_float() ? to_float(to, value) : float_to_integer(to, value);
    }
    if (!to.is_float()) return wrapped(to, word);
    return from.is_int() ? to_float(to, word) : to_float(to, static_cast<uint64_t>(word));
}

template <typename Real>
int64_t float_op(Op op, Real a, Real b, Real c) {
    switch (op) {
        case Op::Add: return word_of(a + b);
        case Op::Sub: return word_of(a - b);
        case Op::Mul: return word_of(a * b);
        case Op::Div: return word_of(a / b);
        case Op::Min: return word_of(a < b ? a : b);
        case Op::Max: return word_of(a > b ? a : b);
        case Op::Abs: return word_of(std::fabs(a));
        case Op::Sqrt: return word_of(square_root(a));
        case Op::Floor: return word_of(std::floor(a));
        case Op::Ceil: return word_of(std::ceil(a));
        case Op::Trunc: return word_of(std::trunc(a));
        case Op::Round: return word_of(std::nearbyint(a));
        case Op::Fma: return word_of(fused_multiply_add(a, b, c));
        case Op::Eq: return a == b ? 1 : 0;
        case Op::Lt: return a < b ? 1 : 0;
        case Op::Le: return a <= b ? 1 : 0;
        default: MH_UNREACHABLE();
    }
}

struct Division {
    uint64_t quotient, remainder;
};

Division divide(Type type, uint64_t a, uint64_t b) {
    if (b == 0) return {0, 0};
    if (type.is_uint()) return {a / b, a % b};
    // On magnitudes, so that the lowest value needs no case of its own.
    const bool a_negative = static_cast<int64_t>(a) < 0;
    const bool b_negative = static_cast<int64_t>(b) < 0;
    const uint64_t dividend = a_negative ? -a : a;
    const uint64_t divisor = b_negative ? -b : b;
    Division result{dividend / divisor, dividend % divisor};
    if (a_negative && result.remainder != 0) result = {result.quotient + 1, divisor - result.remainder};
    if (a_negative != b_negative) result.quotient = -result.quotient;
    return result;
}

/// The bits of the result, before they are wrapped to its type. `type` is that of the operands.
uint64_t integer_op(Op op, Type type, uint64_t a, uint64_t b) {
    const bool less = type.is_int() ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
    const uint64_t count = b & (type.bits() - 1);
    const uint64_t bits = a & mask_of(type);
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::Div: return divide(type, a, b).quotient;
        case Op::Mod: return divide(type, a, b).remainder;
        case Op::Min: return less ? a : b;
        case Op::Max: return less ? b : a;
        case Op::Absd: return less ? b - a : a - b;
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Shl: return a << count;
        case Op::Shr: return type.is_int() ? static_cast<uint64_t>(static_cast<int64_t>(a) >> count) : a >> count;
        case Op::Popcount: return __builtin_popcountll(bits);
        case Op::Clz: return bits == 0 ? type.bits() : __builtin_clzll(bits) - (64 - type.bits());
        case Op::Eq: return a == b ? 1 : 0;
        case Op::Lt: return less ? 1 : 0;
        case Op::Le: return less || a == b ? 1 : 0;
        default: MH_UNREACHABLE();
    }
}

int64_t bring_inside(Border border, int64_t x, int64_t min, int64_t extent) {
    if (extent <= 1) return min;
    const int64_t offset = x - min;
    if (offset >= 0 && offset < extent) return x;
    const auto phase = [offset](int64_t period) { return (offset % period + period) % period; };
    switch (border) {
        case Border::Clamp: return offset < 0 ? min : min + extent - 1;
        case Border::Repeat: return min + phase(extent);
        case Border::Reflect: {
            const int64_t place = phase(2 * extent);
            return min + (place < extent ? place : 2 * extent - 1 - place);
        }
        case Border::Reflect101: {
            const int64_t place = phase(2 * extent - 2);
            return min + (place < extent ? place : 2 * extent - 2 - place);
        }
    }
    MH_UNREACHABLE();
}

template <typename Element>
uint64_t load_as(const void* address) {
    Element element;
    std::memcpy(&element, address, sizeof element);
    return element;
}

template <typename Element>
void store_as(void* address, int64_t word) {
    const auto element = static_cast<Element>(word);
    std::memcpy(address, &element, sizeof element);
}

}  // namespace

int64_t oracle_op(const graph::Node& node, int64_t a, int64_t b, int64_t c) {
    const Type operand = node.args[0]->type;
    switch (node.op) {
        case Op::Cast: return cast(node.type, operand, a);
        case Op::Reinterpret: return wrapped(node.type, a);
        case Op::Wrap: return wrapped(node.type, bring_inside(static_cast<Border>(node.value), a, b, c));
        default: break;
    }
    if (operand == Float(32)) return float_op(node.op, float_of(a), float_of(b), float_of(c));
    if (operand == Float(64)) return float_op(node.op, double_of(a), double_of(b), double_of(c));
    return wrapped(node.type, integer_op(node.op, operand, a, b));
}

int64_t oracle_load(Type type, const void* address) {
    switch (type.bytes()) {
        case 1: return wrapped(type, load_as<uint8_t>(address));
        case 2: return wrapped(type, load_as<uint16_t>(address));
        case 4: return wrapped(type, load_as<uint32_t>(address));
        default: return wrapped(type, load_as<uint64_t>(address));
    }
}

void oracle_store(Type type, void* address, int64_t word) {
    switch (type.bytes()) {
        case 1: store_as<uint8_t>(address, word); break;
        case 2: store_as<uint16_t>(address, word); break;
        case 4: store_as<uint32_t>(address, word); break;
        default: store_as<uint64_t>(address, word); break;
    }
}

}  // namespace mh::interp
