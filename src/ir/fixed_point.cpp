#include "ir/fixed_point.hpp"

#include <cmath>

#include "ir/evaluate.hpp"

namespace mh::ir {
namespace {

constexpr int kMostFractionBits = 12;
// Nothing is remembered, so the search is cut short.
constexpr int kMostNodes = 64;

// whole / 2^bits
struct Fixed {
    Expr whole;
    int bits = 0;
};

// Sixteen bits are exact in any float, and wider integers would be no faster.
Fixed checked(Expr whole, int bits) {
    return (fits(whole, Int(16)) || fits(whole, UInt(16))) && bits <= kMostFractionBits ? Fixed{whole, bits} : Fixed{};
}

Fixed combine(Op op, const Fixed& a, const Fixed& b) {
    if (!a.whole || !b.whole) return {};
    if (op == Op::Mul) return checked(a.whole * b.whole, a.bits + b.bits);
    const int bits = std::max(a.bits, b.bits);
    return checked(binary(op, a.whole * (1 << (bits - a.bits)), b.whole * (1 << (bits - b.bits))), bits);
}

Fixed fixed(Expr e, int& budget) {
    if (--budget < 0 || e->range.may_be_nan || e->range.magnitude() > UINT16_MAX) return {};
    switch (e->op) {
        case Op::Const:
            for (int bits = 0; bits <= kMostFractionBits; ++bits) {
                const double scaled = std::ldexp(word_to_real(e->type, e->value), bits);
                if (scaled == std::trunc(scaled))
                    return checked(e->builder->constant(Int(32), static_cast<int64_t>(scaled)), bits);
            }
            return {};
        case Op::Cast: return e[0]->type.is_float() ? fixed(e[0], budget) : checked(cast(Int(32), e[0]), 0);
        case Op::Add:
        case Op::Sub:
        case Op::Mul:
        case Op::Min:
        case Op::Max:
        case Op::Fma: {
            const Fixed b = fixed(e[1], budget), a = b.whole ? fixed(e[0], budget) : Fixed{};
            if (e->op != Op::Fma || !a.whole) return combine(e->op, a, b);
            return combine(Op::Add, combine(Op::Mul, a, b), fixed(e[2], budget));
        }
        case Op::Abs: {
            const Fixed a = fixed(e[0], budget);
            if (!a.whole) return {};
            return {cast(Int(32), e->builder->make(Op::Absd, UInt(32), {a.whole, like(a.whole, 0)})), a.bits};
        }
        default: return {};
    }
}

}  // namespace

Expr in_fixed_point(Expr real) {
    const bool rounds = real->op == Op::Round, floors = real->op == Op::Floor;
    int budget = kMostNodes;
    const auto [whole, bits] = fixed(rounds || floors ? real[0] : real, budget);
    if (!whole || bits == 0) return whole;
    if (rounds) return (whole + (whole >> bits & 1) + ((1 << (bits - 1)) - 1)) >> bits;
    return floors || whole->range.lo >= 0 ? whole >> bits : Expr();
}

}  // namespace mh::ir
