#include "ir/range_rules.hpp"

#include <cmath>

#include "ir/evaluate.hpp"

namespace mh::ir {
namespace {

constexpr Range kAnything{-kUnbounded, kUnbounded};

Range product(const Range& a, const Range& b) {
    Wide bound = 0;
    if (__builtin_mul_overflow(a.magnitude(), b.magnitude(), &bound) || bound > kUnbounded) return kAnything;
    const auto [lo, hi] = std::minmax({a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi});
    return {lo, hi};
}

Wide divide_down(Wide a, Wide b) { return a / b - (a % b < 0 ? 1 : 0); }

Range quotient(const Range& a, const Range& b) {
    if (b.lo > 0) {
        return {divide_down(a.lo, a.lo < 0 ? b.lo : b.hi), divide_down(a.hi, a.hi < 0 ? b.hi : b.lo)};
    }
    return b.lo == 0 ? hull(a, {0, 0}) : Range{-a.magnitude(), a.magnitude()};
}

// The smallest range of the form [0, 2^n) or [-2^n, 2^n) around both, which no bitwise op leaves.
Range bitwise_hull(const Range& a, const Range& b) {
    const Range both = hull(a, b);
    Wide limit = 1;
    while (both.hi >= limit || both.lo < -limit) limit *= 2;
    return {both.lo < 0 ? -limit : 0, limit - 1};
}

// 2 to the power of a shift count.
Range powers(const Range& count, int bits) {
    const Range used = count.within({0, bits - 1}) ? count : Range{0, bits - 1};
    return {Wide{1} << used.lo, Wide{1} << used.hi};
}

Range sum_range(const Node& node) {
    Range total{node.value, node.value};
    for (size_t i = 0; i < node.args.size(); ++i) {
        const Range term = scaled(node.args[i]->range, node.weights[i]);
        total = {total.lo + term.lo, total.hi + term.hi};
    }
    return total;
}

// In a * w + b * (k - w), the two products cannot both be at their largest.
Range sum_of(Expr left, Expr right) {
    const Range plain{left->range.lo + right->range.lo, left->range.hi + right->range.hi};
    Expr products[2] = {bare(left), bare(right)};
    if (left->type.is_float() || products[0]->op != Op::Mul || products[1]->op != Op::Mul) return plain;
    if (products[0]->wraps || products[1]->wraps) return plain;
    for (int choice = 0; choice < 8; ++choice) {
        const Expr first = products[choice & 1], second = products[~choice & 1];
        const int i = choice >> 1 & 1, j = choice >> 2;
        const Expr weight = bare(first[i]), rest = bare(second[j]);
        if (rest->op != Op::Sub || rest->wraps || !is_const(rest[0]) || bare(rest[1]) != weight) continue;
        if (weight->range.lo >= 0 && rest->range.lo >= 0)
            return intersection(plain, product(hull(first[1 - i]->range, second[1 - j]->range), rest[0]->range));
    }
    return plain;
}

Range truth(bool always, bool never) { return {always ? 1 : 0, never ? 0 : 1}; }

// The exact result, before it is made to fit the type. Floats share the rules that are monotonic.
Range exact_range(const Node& node) {
    const Range none{};
    const Range& a = node.args.size() > 0 ? node.args[0]->range : none;
    const Range& b = node.args.size() > 1 ? node.args[1]->range : none;
    const Range& c = node.args.size() > 2 ? node.args[2]->range : none;
    const int bits = width_of(node.type);
    switch (node.op) {
        case Op::Sum: return sum_range(node);
        case Op::Cast:
        case Op::Floor:
        case Op::Ceil:
        case Op::Trunc:
        case Op::Round: return a;
        case Op::Add: return sum_of(node.args[0], node.args[1]);
        case Op::Sub: return {a.lo - b.hi, a.hi - b.lo};
        case Op::Mul: return product(a, b);
        case Op::Fma: return {product(a, b).lo + c.lo, product(a, b).hi + c.hi};
        case Op::MulHigh: {
            const Range full = product(a, b);
            return full.hi == kUnbounded ? kAnything : Range{full.lo >> bits, full.hi >> bits};
        }
        case Op::Div: return node.type.is_float() ? (b.lo >= 1 ? hull(a, {0, 0}) : kAnything) : quotient(a, b);
        case Op::Mod: {
            const Wide most = std::max<Wide>(b.magnitude() - 1, 0);
            return {0, a.lo >= 0 ? std::min(a.hi, most) : most};
        }
        case Op::Min: return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
        case Op::Max: return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
        case Op::Absd: return {0, std::max(a.hi - b.lo, b.hi - a.lo)};
        case Op::Abs: return {0, a.magnitude()};
        case Op::And:
            if (a.lo < 0 && b.lo < 0) return bitwise_hull(a, b);
            return {0, std::min(a.lo < 0 ? b.hi : a.hi, b.lo < 0 ? a.hi : b.hi)};
        case Op::Or:
        case Op::Xor: return bitwise_hull(a, b);
        case Op::Shl: return product(a, powers(b, bits));
        case Op::Shr: return quotient(a, powers(b, bits));
        case Op::Popcount:
        case Op::Clz: return {0, bits};
        case Op::Eq: return truth(false, a.hi < b.lo || b.hi < a.lo);
        case Op::Lt: return truth(a.hi < b.lo, a.lo >= b.hi);
        case Op::Le: return truth(a.hi <= b.lo, a.lo > b.hi);
        case Op::Select: return hull(b, c);
        case Op::Wrap: return {b.lo, b.hi + std::max<Wide>(c.hi, 1) - 1};
        default: return kAnything;
    }
}

bool is_finite(const Range& range) { return !range.may_be_nan && range.magnitude() < kUnbounded; }

// Rounding is monotonic, so a bound holds after it as long as the float can represent that bound.
Range representable(Range range, Type type) {
    const Wide limit = Wide{1} << (type.bits() == 32 ? 24 : 53);
    range.lo = range.lo < -limit ? -kUnbounded : std::min(range.lo, limit);
    range.hi = range.hi > limit ? kUnbounded : std::max(range.hi, -limit);
    return range;
}

Range real_range(const Node& node) {
    if (node.op == Op::Const) {
        const double value = word_to_real(node.type, node.value);
        if (std::isnan(value)) return range_of(node.type);
        const double bounded = std::clamp(value, -0x1p60, 0x1p60);
        return representable({static_cast<int64_t>(std::floor(bounded)), static_cast<int64_t>(std::ceil(bounded))},
                             node.type);
    }
    Range range = exact_range(node);
    if (node.op == Op::Min || node.op == Op::Max) {
        // A NaN in the first operand gives the second.
        const Range& second = node.args[1]->range;
        if (second.may_be_nan) return range_of(node.type);
        return node.args[0]->range.may_be_nan ? hull(range, second) : range;
    }
    const bool passes_through = node.op == Op::Select || node.args.size() == 1;
    for (Expr arg : node.args) {
        if (passes_through ? arg->range.may_be_nan : !is_finite(arg->range)) return range_of(node.type);
    }
    if (range.lo == kAnything.lo && range.hi == kAnything.hi) return range_of(node.type);
    return representable(range, node.type);
}

}  // namespace

Range scaled(const Range& x, int64_t weight) { return product(x, {weight, weight}); }

void infer_range(Node& node) {
    if (node.type.is_float()) {
        node.range = real_range(node);
        return;
    }
    const Range whole = range_of(node.type);
    if (node.op == Op::Const) {
        node.range.lo = node.range.hi = word_to_integer(node.type, node.value);
        return;
    }
    const bool of_reals = node.args[0]->type.is_float();
    node.range = of_reals && node.op != Op::Cast ? whole : exact_range(node);
    if (node.type == kIndex) {
        node.range = {std::clamp(node.range.lo, whole.lo, whole.hi - 1),
                      std::clamp(node.range.hi, whole.lo + 1, whole.hi)};
    } else if (!node.range.within(whole)) {
        node.range = whole;
        node.wraps = true;
    }
}

}  // namespace mh::ir
