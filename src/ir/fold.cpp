#include "ir/fold.hpp"

#include <cmath>

#include "ir/evaluate.hpp"
#include "ir/fixed_point.hpp"
#include "ir/index.hpp"

namespace mh::ir {
namespace {

bool is_commutative(Op op) {
    return op == Op::Add || op == Op::Mul || op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or ||
           op == Op::Xor || op == Op::Eq || op == Op::Absd;
}

bool is_exact_cast(Expr e) {
    if (e->op != Op::Cast || e->wraps) return false;
    if (e[0]->type.is_float()) return e->type == Float(64);
    return !e->type.is_float() || e->range.magnitude() < kUnbounded;
}

Expr fold_cast(Type type, Expr a) {
    const Type from = a->type;
    if (from == type) return a;
    if (is_exact_cast(a)) {
        const bool may_saturate = from.is_float() && !a[0]->type.is_float() && !type.is_float() && !fits(a, Int(32));
        // Converting from int32 stays cheap even when the index's range is later known less well.
        const bool from_index = a[0]->type == kIndex && type.is_float();
        if (!may_saturate && !from_index) return cast(type, a[0]);
    }
    const bool integers = !type.is_float() && !from.is_float();
    if (integers && a->op == Op::Cast && !a[0]->type.is_float() && type.bits() <= from.bits() && type != kIndex) {
        return cast(type, a[0]);
    }
    if (!from.is_float() || type.is_float()) return {};
    // The back ends convert floats to int32, int64 and uint64 only.
    if (type != Int(32) && (fits(a, Int(32)) || type.bits() < 32)) return cast(type, cast(Int(32), a));
    if (type == UInt(32) || type == kIndex) return a->builder->unfolded(Op::Cast, type, {cast(Int(64), a)});
    if (a->op == Op::Trunc) return cast(type, a[0]);
    if (Expr whole = type == Int(32) ? in_fixed_point(a) : Expr()) return whole;
    // A clamp of a finite float to an integer is better done after rounding, where packing does it for free.
    const Expr inner = a->op == Op::Round ? a[0] : a;
    if (type == Int(32) && (inner->op == Op::Min || inner->op == Op::Max)) {
        for (int side = 0; side < 2; ++side) {
            const Expr limit = inner[side], other = inner[1 - side];
            if (!is_const(limit) || limit->range.lo != limit->range.hi || !fits(limit, type) || !fits(other, type))
                continue;
            const Expr converted = cast(type, inner == a ? other : a->builder->make(Op::Round, from, {other}));
            return binary(inner->op, converted, cast(type, limit));
        }
    }
    return {};
}

// The index that an int32 is the low half of.
Expr as_index(Expr e) {
    if (is_const(e)) return e->builder->index(e->value);
    return e->op == Op::Cast && e[0]->type == kIndex ? e[0] : Expr();
}

// int32 arithmetic on coordinates is done as index arithmetic wherever that is the same.
Expr fold_coordinates(Op op, Type type, Exprs args, int64_t value) {
    Expr indices[3];
    bool exact = true;
    for (size_t i = 0; i < args.size(); ++i) {
        indices[i] = as_index(args[i]);
        if (!indices[i]) return {};
        exact = exact && fits(indices[i], Int(32));
    }
    const bool small = indices[0]->range.magnitude() < Wide{1} << 44 && indices[1]->range.magnitude() < Wide{1} << 44;
    switch (op) {
        case Op::Add:
        case Op::Sub: exact = small; break;
        case Op::Mul: exact = small && is_const(args[1]) && args[1]->range.magnitude() <= 4096; break;
        case Op::Shr:
            if (!exact || !is_const(args[1])) return {};
            return cast(type, indices[0] / (int64_t{1} << (args[1]->value & 31)));
        case Op::And:
            if (!is_const(args[1]) || !is_power_of_two(args[1]->value + 1)) return {};
            return cast(type, indices[0] % (args[1]->value + 1));
        case Op::Div:
        case Op::Mod:
        case Op::Min:
        case Op::Max:
        case Op::Wrap:
        case Op::Eq:
        case Op::Lt:
        case Op::Le: break;
        default: return {};
    }
    if (!exact) return {};
    return cast(type, args[0]->builder->make(op, type.is_bool() ? type : kIndex, {indices, args.size()}, value));
}

Expr fold_with_constant(Op op, Expr a, Expr b) {
    const int64_t k = b->value;
    const int bits = width_of(a->type);
    const bool all_ones = k == normalize(a->type, -1);
    const bool repeats = a->op == op && is_const(a[1]);
    switch (op) {
        case Op::Sub: return a + (0 - b);
        case Op::Add:
        case Op::Xor:
            if (repeats) return binary(op, a[0], binary(op, a[1], b));
            if (op == Op::Xor && k == 1 && (a->op == Op::Lt || a->op == Op::Le) && !a[0]->type.is_float()) {
                return binary(a->op == Op::Lt ? Op::Le : Op::Lt, a[1], a[0]);
            }
            return k == 0 ? a : Expr();
        case Op::Mul: return k == 1 ? a : k == 0 ? b : repeats ? a[0] * (a[1] * b) : Expr();
        case Op::Div: return k == 0 ? b : is_power_of_two(k) ? a >> floor_log2(k) : Expr();
        case Op::Mod:
            return k == 0 ? b : is_power_of_two(k) ? a & (k - 1) : a->range.within({0, b->range.lo - 1}) ? a : Expr();
        case Op::And:
            if (k == 0) return b;
            return all_ones || (k < INT64_MAX && is_power_of_two(k + 1) && a->range.within({0, k})) ? a : Expr();
        case Op::Or: return k == 0 ? a : all_ones ? b : Expr();
        case Op::Shl: return a * static_cast<int64_t>(uint64_t{1} << (k & (bits - 1)));
        case Op::Shr:
            if (k != (k & (bits - 1))) return a >> (k & (bits - 1));
            return k == 0 ? a : repeats && a[1]->value + k < bits ? a[0] >> (a[1]->value + k) : Expr();
        case Op::Min:
        case Op::Max: return repeats ? binary(op, a[0], binary(op, a[1], b)) : Expr();
        default: return {};
    }
}

Expr fold_integer(Op op, Type type, Expr a, Expr b) {
    if (is_commutative(op) && (is_const(a) || (!is_const(b) && a->id > b->id)))
        return a->builder->make(op, type, {b, a});
    if (op == Op::Eq && a->type.is_bool()) return invert(a ^ b);
    if (a == b) {
        if (op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or) return a;
        if (op == Op::Sub || op == Op::Xor || op == Op::Absd || op == Op::Lt) return a->builder->constant(type, 0);
        if (op == Op::Eq || op == Op::Le) return a->builder->boolean(true);
    }
    if (op == Op::Min || op == Op::Max) {
        if (a->range.hi <= b->range.lo) return op == Op::Min ? a : b;
        if (b->range.hi <= a->range.lo) return op == Op::Min ? b : a;
    }
    if (op == Op::Absd && is_const(b, 0)) {
        if (a->range.lo >= 0) return cast(type, a);
        if (a->op == Op::Sub && !a->wraps &&
            narrowest_type(hull(a[0]->range, a[1]->range)).bits() < narrowest_type(a->range).bits()) {
            return a->builder->make(op, type, {a[0], a[1]});
        }
    }
    return is_const(b) ? fold_with_constant(op, a, b) : Expr();
}

Expr fold_real(Op op, Exprs args) {
    const Expr a = args[0];
    const auto is = [](Expr e, double value) { return is_const(e, real_to_word(e->type, value)); };
    switch (op) {
        case Op::Mul: return is(args[1], 1) ? a : is(a, 1) ? args[1] : Expr();
        case Op::Fma: return is(args[1], 1) ? a + args[2] : is(a, 1) ? args[1] + args[2] : Expr();
        case Op::Div: {
            if (!is_const(args[1])) return {};
            int exponent = 0;
            const double divisor = word_to_real(a->type, args[1]->value);
            const bool exact = std::fabs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 100;
            return exact ? a * a->builder->real(a->type, 1 / divisor) : Expr();
        }
        case Op::Floor:
        case Op::Ceil:
        case Op::Trunc:
        case Op::Round: return a->op == Op::Cast && !a[0]->type.is_float() ? a : Expr();
        default: return {};
    }
}

// Channels of one pixel, chosen by a channel's number, are one read. That keeps a row of reordered channels flat.
Expr choose_channel(Expr condition, Expr a, Expr b) {
    if (a->op != b->op || a->type != b->type) return {};
    if (a->op == Op::Cast) {
        const Expr inner = choose_channel(condition, a[0], b[0]);
        return inner ? cast(a->type, inner) : Expr();
    }
    if (a->op != Op::Call || a->value != b->value || a->args.size() < 2 ||
        !std::equal(a->args.begin() + 1, a->args.end(), b->args.begin() + 1))
        return {};
    const auto is_channel = [&](Expr index) {
        return !index->reads_memory && (index->variables & ~condition->variables) == 0;
    };
    if (!is_channel(a[0]) || !is_channel(b[0])) return {};
    std::vector<Expr> coordinates(a->args.begin(), a->args.end());
    coordinates[0] = select(condition, a[0], b[0]);
    return a->builder->remake(a, coordinates);
}

Expr fold_select(Expr condition, Expr a, Expr b) {
    if (is_const(condition)) return condition->value ? a : b;
    if (a == b) return a;
    if (condition->op == Op::Xor && is_const(condition[1], 1)) return select(condition[0], b, a);
    if (a->op == Op::Select && a[0] == condition) return select(condition, a[1], b);
    if (b->op == Op::Select && b[0] == condition) return select(condition, a, b[2]);
    const bool tests_channel = is_comparison(condition->op) && condition[0]->op == Op::Var && is_const(condition[1]) &&
                               condition[0]->type == kIndex && condition[0]->range.within({0, 3});
    if (Expr read = tests_channel ? choose_channel(condition, a, b) : Expr()) return read;
    if (a->type.is_bool()) return (condition & a) | (invert(condition) & b);
    if ((condition->op == Op::Lt || condition->op == Op::Le) && !a->type.is_float()) {
        if (condition[0] == a && condition[1] == b) return min(a, b);
        if (condition[0] == b && condition[1] == a) return max(a, b);
    }
    return {};
}

}  // namespace

Expr fold(Op op, Type type, Exprs args, int64_t value) {
    const Expr a = args[0];
    switch (op) {
        case Op::Cast: return fold_cast(type, a);
        case Op::Reinterpret:
            if (a->op == Op::Reinterpret) return reinterpret(type, a[0]);
            return type.is_float() == a->type.is_float() ? cast(type, a) : Expr();
        case Op::Select: return fold_select(a, args[1], args[2]);

        default: break;
    }
    if (a->type.is_float()) return fold_real(op, args);
    if (a->type == kIndex) return fold_index(op, args);
    if (args.size() == 1) return {};
    if (a->type == Int(32)) {
        if (Expr folded = fold_coordinates(op, type, args, value)) return folded;
    }
    return args.size() == 2 ? fold_integer(op, type, a, args[1]) : Expr();
}

}  // namespace mh::ir
