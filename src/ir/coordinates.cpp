#include "ir/coordinates.hpp"

namespace mh::ir {
namespace {

bool is_index(Expr e) { return e->op == Op::Cast && e[0]->type == kIndex; }
bool is_small(Expr e) { return e->range.magnitude() <= 1 << 24; }
bool is_limit(Expr e) { return is_const(e) && !is_small(e); }
bool is_invariant(Expr e) { return e->variables == 0 && !e->reads_memory; }

}  // namespace

// Made of coordinates, arguments and small data in such a way that an overflow would be a mistake, and can be foreseen.
bool Coordinates::is_tame(Expr e) {
    if (is_small(e) || is_index(e) || is_invariant(e)) return true;
    if (const bool* known = tame_.find(e->id)) return *known;
    bool tame = false;
    switch (e->op) {
        case Op::Mul:
            tame = (is_invariant(e[0]) || is_invariant(e[1])) && !e->reads_memory && is_tame(e[0]) && is_tame(e[1]);
            break;
        case Op::Add:
        case Op::Sub:
        case Op::Min:
        case Op::Max: tame = is_tame(e[0]) && is_tame(e[1]); break;
        case Op::Div: tame = is_tame(e[0]); break;
        case Op::Shr: tame = is_const(e[1]) && is_tame(e[0]); break;
        // Saturation chooses the limits of a type, which say nothing about the data.
        case Op::Select: tame = !is_limit(e[1]) && !is_limit(e[2]) && is_tame(e[1]) && is_tame(e[2]); break;
        case Op::Wrap: tame = is_tame(e[1]) && is_tame(e[2]); break;
        default: break;
    }
    return tame_[e->id] = tame;
}

Expr Coordinates::convert(Expr e) {
    Coordinates& index = *this;
    switch (e->op) {
        case Op::Add:
        case Op::Sub:
        case Op::Mul:
        case Op::Div:
            if (e->wraps && !is_tame(e)) break;
            [[fallthrough]];
        case Op::Min:
        case Op::Max: return binary(e->op, index(e[0]), index(e[1]));
        case Op::Mod:
            // Hashes overflow on purpose, and end in a remainder.
            if (is_index(e[0])) return index(e[0]) % index(e[1]);
            break;
        case Op::Shr:
            if (is_const(e[1])) return index(e[0]) / (int64_t{1} << e[1]->value);
            break;
        case Op::Select: return select(e[0], index(e[1]), index(e[2]));
        case Op::Wrap: return e->builder->make(Op::Wrap, kIndex, {index(e[0]), index(e[1]), index(e[2])}, e->value);
        default: break;
    }
    return cast(kIndex, e);
}

Expr Coordinates::slack_of(Expr comparison) {
    const auto side = [&](int i) { return comparison[i]->type == kIndex ? comparison[i] : (*this)(comparison[i]); };
    return side(1) - side(0) - (comparison->op == Op::Lt ? 1 : 0);
}

Expr Coordinates::operator()(Expr e) {
    if (is_index(e)) return e[0];
    if (const Expr* known = converted_.find(e->id)) return *known;
    const Expr index = convert(e);
    return converted_[e->id] = index;
}

}  // namespace mh::ir
