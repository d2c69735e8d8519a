#include "support/operations.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "support/error.hpp"
#include "support/rounded.hpp"

namespace mh::test {
namespace {

Expr wide(const Expr& a) { return cast(a.type().with_bits(2 * a.type().bits()), a); }
Expr signed_wide(const Expr& a) { return cast(Int(2 * a.type().bits()), a); }

Wide magnitude(Wide a) { return a < 0 ? -a : a; }
/// The low 64 bits of a product that may not fit in a Wide.
Wide product(Wide a, Wide b) { return static_cast<uint64_t>(a) * static_cast<uint64_t>(b); }
Wide power_of_two(Wide exponent) { return Wide{1} << exponent; }

int ones(Type t, Wide a) {
    int count = 0;
    for (int bit = 0; bit < t.bits(); ++bit) count += static_cast<int>(a >> bit & 1);
    return count;
}

int zeros_from(Type t, Wide a, int bit, int step) {
    int count = 0;
    while (count < t.bits() && (a >> (bit + step * count) & 1) == 0) ++count;
    return count;
}

double fused(Type t, double a, double b, double c) {
    if (t.bits() == 64) return fused_multiply_add(a, b, c);
    return fused_multiply_add(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

/// Whether a one-letter name stands at this place.
bool is_letter_at(const std::string& text, size_t i) {
    const auto is_in_name = [&](size_t j) { return j < text.size() && (std::isalnum(text[j]) != 0 || text[j] == '_'); };
    return std::isalpha(text[i]) != 0 && !is_in_name(i - 1) && !is_in_name(i + 1);
}

// clang-format off
#define MH_FORMULA(Number, formula)                                                                                    \
    []([[maybe_unused]] Type t, Number a, [[maybe_unused]] Number b, [[maybe_unused]] Number c)                        \
        -> std::decay_t<Number> { return formula; }
#define MH_ROW(name, kinds, formula, integer, real) \
    {#name, kinds, #formula, MH_FORMULA(const Expr&, formula), integer, real}
#define MH_INTEGER(name, kinds, formula, plain) MH_ROW(name, Operation::kinds, formula, MH_FORMULA(Wide, plain), nullptr)
#define MH_REAL(name, formula, plain) MH_ROW(name, Operation::kFloats, formula, nullptr, MH_FORMULA(double, plain))
#define MH_NUMBER(name, formula, plain) \
    MH_ROW(name, Operation::kIntegers | Operation::kFloats, formula, MH_FORMULA(Wide, plain), MH_FORMULA(double, plain))
#define MH_BITS(name, formula, plain) \
    MH_ROW(name, Operation::kIntegers | Operation::kBool, formula, MH_FORMULA(Wide, plain), nullptr)
#define MH_BY_ORACLE(name, kinds, formula) MH_ROW(name, Operation::kinds, formula, nullptr, nullptr)

std::vector<Operation> list_operations() {
    return {
        MH_NUMBER(add, a + b, a + b),
        MH_NUMBER(subtract, a - b, a - b),
        MH_INTEGER(multiply, kIntegers, a * b, product(a, b)),
        MH_INTEGER(divide, kIntegers, a / b, euclidean_quotient(a, b)),
        MH_INTEGER(modulo, kIntegers, a % b, euclidean_remainder(a, b)),
        MH_INTEGER(negate, kIntegers, -a, -a),
        MH_NUMBER(min, min(a, b), a < b ? a : b),
        MH_NUMBER(max, max(a, b), a > b ? a : b),
        MH_INTEGER(abs, kSigned, abs(a), magnitude(a)),
        MH_INTEGER(absd, kIntegers, absd(a, b), magnitude(a - b)),

        MH_BITS(bit_and, a & b, a & b),
        MH_BITS(bit_or, a | b, a | b),
        MH_BITS(bit_xor, a ^ b, a ^ b),
        MH_INTEGER(bit_not, kIntegers, ~a, ~a),
        MH_INTEGER(bit_and_not, kIntegers, a & ~b, a & ~b),
        MH_INTEGER(shift_left, kIntegers, a << (b & (t.bits() - 1)), product(a, power_of_two(b & (t.bits() - 1)))),
        MH_INTEGER(shift_right, kIntegers, a >> (b & (t.bits() - 1)), a >> (b & (t.bits() - 1))),
        MH_INTEGER(popcount, kIntegers, popcount(a), ones(t, a)),
        MH_INTEGER(leading_zeros, kIntegers, count_leading_zeros(a), zeros_from(t, a, t.bits() - 1, -1)),
        MH_INTEGER(trailing_zeros, kIntegers, count_trailing_zeros(a), zeros_from(t, a, 0, 1)),

        MH_NUMBER(less, a < b, a < b),
        MH_NUMBER(less_or_equal, a <= b, a <= b),
        MH_NUMBER(greater, a > b, a > b),
        MH_NUMBER(greater_or_equal, a >= b, a >= b),
        MH_NUMBER(equal, a == b, a == b),
        MH_NUMBER(not_equal, a != b, a != b),
        MH_NUMBER(not_less, !(a < b), !(a < b)),
        MH_NUMBER(between, a <= b && b < c, a <= b && b < c),
        MH_NUMBER(select, select(a < b, c, a), a < b ? c : a),
        MH_NUMBER(select_lesser, select(a <= b, a, b), a <= b ? a : b),
        MH_INTEGER(logical_and, kBool, a && b, a != 0 && b != 0),
        MH_INTEGER(logical_or, kBool, a || b, a != 0 || b != 0),
        MH_INTEGER(logical_not, kBool, !a, a == 0),
        MH_INTEGER(logical_equal, kBool, a == b, a == b),
        MH_INTEGER(logical_not_equal, kBool, a != b, a != b),
        MH_INTEGER(logical_select, kBool, select(a, b, c), a != 0 ? b : c),

        // A float32 result of these is exact when computed as a double and rounded again.
        MH_REAL(multiply_floats, a * b, a * b),
        MH_REAL(divide_floats, a / b, a / b),
        MH_REAL(sqrt, sqrt(a), square_root(a)),
        MH_REAL(abs_of_float, abs(a), std::fabs(a)),
        MH_REAL(floor, floor(a), std::floor(a)),
        MH_REAL(ceil, ceil(a), std::ceil(a)),
        MH_REAL(trunc, trunc(a), std::trunc(a)),
        MH_REAL(round, round(a), std::rint(a)),
        MH_REAL(is_nan, is_nan(a), std::isnan(a)),
        MH_REAL(fma, fma(a, b, c), fused(t, a, b, c)),
        MH_BY_ORACLE(negate_float, kFloats, -a),
        MH_BY_ORACLE(multiply_add, kFloats, a * b + c),
        MH_BY_ORACLE(multiply_subtract, kFloats, c - a * b),
        MH_BY_ORACLE(modulo_floats, kFloats, a % b),
        MH_BY_ORACLE(exp, kFloats, exp(a)),
        MH_BY_ORACLE(log, kFloats, log(a)),
        MH_BY_ORACLE(pow, kFloats, pow(a, b)),
        MH_BY_ORACLE(sin, kFloats, sin(a)),
        MH_BY_ORACLE(cos, kFloats, cos(a)),
        MH_BY_ORACLE(tanh, kFloats, tanh(a)),
        MH_BY_ORACLE(atan2, kFloats, atan2(a, b)),

        MH_INTEGER(widening_add, kNarrowIntegers, wide(a) + wide(b), a + b),
        MH_INTEGER(widening_subtract, kNarrowIntegers, signed_wide(a) - signed_wide(b), a - b),
        MH_INTEGER(widening_multiply, kNarrowIntegers, wide(a) * wide(b), a * b),
        MH_INTEGER(add_then_saturate, kNarrowIntegers, saturating_cast(t, wide(a) + wide(b)), saturated(t, a + b)),
        MH_INTEGER(subtract_then_saturate, kNarrowIntegers, saturating_cast(t, signed_wide(a) - signed_wide(b)),
                   saturated(t, a - b)),
        MH_INTEGER(multiply_then_saturate, kNarrowIntegers, saturating_cast(t, wide(a) * wide(b)), saturated(t, a * b)),
        MH_INTEGER(saturating_add, kIntegers, saturating_add(a, b), saturated(t, a + b)),
        MH_INTEGER(saturating_subtract, kIntegers, saturating_sub(a, b), saturated(t, a - b)),
        MH_INTEGER(average_down, kNarrowIntegers, cast(t, (wide(a) + wide(b)) / 2), (a + b) >> 1),
        MH_INTEGER(average_up, kNarrowIntegers, cast(t, (wide(a) + wide(b) + 1) >> 1), (a + b + 1) >> 1),
        MH_INTEGER(average_of_three, kNarrowIntegers, cast(t, (wide(a) + wide(b) * 2 + wide(c) + 2) >> 2),
                   (a + 2 * b + c + 2) >> 2),
        MH_INTEGER(halving_add, kIntegers, halving_add(a, b), (a + b) >> 1),
        MH_INTEGER(halving_subtract, kIntegers, halving_sub(a, b), (a - b) >> 1),
        MH_INTEGER(rounding_halving_add, kIntegers, rounding_halving_add(a, b), (a + b + 1) >> 1),
        MH_INTEGER(rounding_shift_right, kIntegers, rounding_shift_right(a, b & 7),
                   (2 * a + power_of_two(b & 7)) >> ((b & 7) + 1)),
        MH_INTEGER(half_difference, kNarrowIntegers, cast(t, (signed_wide(a) - signed_wide(b)) >> 1), (a - b) >> 1),
        MH_INTEGER(multiply_high, kNarrowIntegers, cast(t, wide(a) * wide(b) >> t.bits()), a * b >> t.bits()),
        MH_INTEGER(multiply_round, kNarrowIntegers,
                   saturating_cast(t, (wide(a) * wide(b) + (1 << (t.bits() - 2))) >> (t.bits() - 1)),
                   saturated(t, (a * b + power_of_two(t.bits() - 2)) >> (t.bits() - 1))),
        MH_INTEGER(multiply_round_and_wrap, kNarrowIntegers,
                   cast(t, (wide(a) * wide(b) + (1 << (t.bits() - 2))) >> (t.bits() - 1)),
                   (a * b + power_of_two(t.bits() - 2)) >> (t.bits() - 1)),
        MH_INTEGER(distance_by_widening, kNarrowIntegers, cast(t, abs(signed_wide(a) - signed_wide(b))),
                   magnitude(a - b)),
        MH_INTEGER(distance_by_select, kIntegers, select(a < b, b - a, a - b), magnitude(a - b)),
        MH_INTEGER(distance_by_order, kIntegers, max(a, b) - min(a, b), magnitude(a - b)),
        MH_INTEGER(excess, kIntegers, max(a, b) - b, a > b ? a - b : 0),
        MH_INTEGER(clamp, kIntegers, clamp(a, b, c), std::max(std::min(a, c), b)),
    };
}
// clang-format on

}  // namespace

const std::vector<Operation>& operations() {
    static const std::vector<Operation> rows = list_operations();
    return rows;
}

bool Operation::takes(Type type) const {
    const unsigned kind = type.is_bool() ? kBool : type.is_float() ? kFloats : type.is_int() ? kSigned : kUnsigned;
    return (kinds & kind) != 0 && ((kinds & kNot64) == 0 || type.bits() < 64);
}

int Operation::arity() const {
    const std::string marked = show(Bool(), {"#1", "#2", "#3"});
    return marked.find("#3") != std::string::npos ? 3 : marked.find("#2") != std::string::npos ? 2 : 1;
}

int64_t Operation::plain(Type type, Type result, const std::array<int64_t, 3>& operands) const {
    const auto [a, b, c] = operands;
    if (!type.is_float())
        return word_from_wide(result, integer(type, wide_of(type, a), wide_of(type, b), wide_of(type, c)));
    const double value = real(type, real_of(type, a), real_of(type, b), real_of(type, c));
    return result.is_float() ? word_from_real(result, value) : static_cast<int64_t>(value);
}

std::string Operation::show(Type type, const std::array<std::string, 3>& operands) const {
    const std::string source = text;
    std::string result;
    for (size_t i = 0; i < source.size(); ++i) {
        if (!is_letter_at(source, i)) {
            result += source[i];
        } else {
            result += source[i] == 't' ? source_of(type) : operands.at(source[i] - 'a');
        }
    }
    return result;
}

Wide euclidean_remainder(Wide a, Wide b) { return b == 0 ? 0 : (a % b + magnitude(b)) % b; }

Wide euclidean_quotient(Wide a, Wide b) { return b == 0 ? 0 : (a - euclidean_remainder(a, b)) / b; }

Wide saturated(Type type, Wide value) { return std::clamp(value, lowest_of(type), highest_of(type)); }

std::string source_of(Type type) {
    if (type.is_bool()) return "Bool()";
    return concat(type.is_float() ? "Float(" : type.is_int() ? "Int(" : "UInt(", type.bits(), ")");
}

}  // namespace mh::test
