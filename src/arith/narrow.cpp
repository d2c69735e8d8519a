#include "arith/narrow.hpp"

#include "arith/expand.hpp"
#include "ir/evaluate.hpp"
#include "ir/index.hpp"
#include "support/error.hpp"

namespace mh::arith {
namespace {

uint64_t key(Expr e, int width) { return uint64_t{e->id} << 8 | width; }
bool is_integer_cast(Expr e) {
    return e->op == Op::Cast && !e->type.is_float() && !e[0]->type.is_float() && !e[0]->type.is_bool();
}

// The low bits of the result depend only on the low bits of the operands.
bool is_modular(Op op) {
    return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Sum || op == Op::And || op == Op::Or ||
           op == Op::Xor || op == Op::Select;
}

}  // namespace

Narrower::Narrower(const std::vector<ir::Write>& writes, const LaneOptions& options,
                   const std::vector<ir::BufferInfo>& buffers, const Support& support)
    : options_(options),
      buffers_(buffers),
      builder_(*options.lane->builder),
      lanes_(builder_, support),
      varies_(options.lane) {
    IdSet seen;
    std::vector<Expr> loops;
    std::vector<Expr> roots = roots_of(writes);
    if (options.test) roots.push_back(options.test);
    for (const RunningSum& sum : options.sums) {
        varies_.add(sum.before);
        roots.insert(roots.end(), {sum.term, sum.before + sum.term});
    }
    for (Expr root : roots) {
        count_uses(root);
        visit(root, seen, [&](Expr e) {
            if (e->op == Op::Loop) loops.push_back(e);
            if (e->op == Op::Load && e->type.bytes() <= 4)
                neighbours_[(e[1] - constant_part(e[1]))->id].emplace_back(e[0], constant_part(e[1]));
            for (Expr arg : keeps_value(e) ? ir::Exprs() : e->args) count_uses(arg);
            return true;
        });
    }
    // Outer loops come first, so it is known by now whether what they carry varies.
    for (Expr e : loops) classify({e});
}

// A cast that keeps the value costs nothing by itself, so a use of one is a use of what it casts.
void Narrower::count_uses(Expr e) {
    while (keeps_value(e)) e = e[0];
    ++uses_[e->id];
}

bool Narrower::is_shared(Expr e) const {
    const int* uses = uses_.find(e->id);
    return uses && *uses > 1;
}

bool Narrower::is_tabular(Expr e) {
    if (e->args.size() == 0) return is_const(e) || e == options_.lane;
    if (e->reads_memory || (e->variables & ~options_.lane->variables) != 0) return false;
    if (const bool* known = tabular_.find(e->id)) return *known;
    const bool tabular = std::all_of(e->args.begin(), e->args.end(), [&](Expr arg) { return is_tabular(arg); });
    return tabular_[e->id] = tabular;
}

const std::vector<int64_t>& Narrower::tabulate(Expr e) {
    if (const std::vector<int64_t>* known = tables_.find(e->id)) return *known;
    std::vector<int64_t> words(options_.lanes, e->value);
    std::vector<const int64_t*> operands;
    for (Expr arg : e->args) operands.push_back(tabulate(arg).data());
    for (int lane = 0; lane < options_.lanes; ++lane) {
        if (e->op == Op::Var) {
            words[lane] = lane;
        } else if (e->op == Op::Sum) {
            for (size_t i = 0; i < operands.size(); ++i) words[lane] += operands[i][lane] * e->weights[i];
        } else if (!operands.empty()) {
            int64_t in[3] = {};
            for (size_t i = 0; i < std::min<size_t>(operands.size(), 3); ++i) in[i] = operands[i][lane];
            words[lane] = ir::evaluate(e->op, e->type, e[0]->type, e->value, in);
        }
    }
    return tables_[e->id] = std::move(words);
}

Expr Narrower::table(Expr e, int width) {
    if (const Expr* known = done_.find(key(e, width + 1))) return *known;
    const Expr result = builder_.opaque(Op::Table, Int(width), {}, options_.lanes, tabulate(e).data());
    return done_[key(e, width + 1)] = result;
}

Expr Narrower::expansion(Expr e) {
    constexpr Op kCandidates[] = {Op::Div, Op::Mod, Op::Wrap, Op::Cast, Op::Popcount, Op::Clz};
    if (std::find(std::begin(kCandidates), std::end(kCandidates), e->op) == std::end(kCandidates)) return {};
    if (const Expr* known = expansions_.find(e->id)) return *known;
    // Where a shift can add as well, that is cheaper than the high half of a product.
    if (e->op == Op::Div && !e->type.is_float() && is_const(e[1], 255) && e[0]->range.within({0, 255 * 256 - 1}) &&
        lanes_.has(Op::MulRound, UInt(16), true)) {
        const Expr next = cast(Int(32), e[0]) + 1;
        return expansions_[e->id] = cast(e->type, (next + (next >> 8)) >> 8);
    }
    const Expr expanded = expand_for_lanes(e);
    return expansions_[e->id] = expanded;
}

Expr Narrower::stored(Expr e) {
    if (e->type.is_float()) return real(e);
    return e->type.is_bool() ? bits(cast(UInt(8), e), 8) : bits(e, ir::width_of(e->type));
}

int Narrower::fit(Expr e) const {
    return options_.optional_rules ? ir::narrowest_type(e->range).bits() : ir::width_of(e->type);
}

// The width that a value arrives at when nothing asks for a narrower one.
int Narrower::natural_width(Expr e) {
    if (!varies_(e) || is_tabular(e)) return 8;
    if (const int* known = natural_widths_.find(e->id)) return *known;
    int width = ir::width_of(e->type);
    if (e->op == Op::Cast && e[0]->type.is_bool()) {
        width = 8;
    } else if (is_integer_cast(e)) {
        width = std::min(natural_width(e[0]), e->wraps ? width : 64);
    } else if (is_modular(e->op) || e->op == Op::Min || e->op == Op::Max || e->op == Op::Absd || e->op == Op::Shr) {
        width = fit(e);
        for (Expr arg : e->args)
            width = std::max(width, arg->type.is_bool() || arg->type.is_float() ? 8 : natural_width(arg));
    } else if (expansion(e) || (e->op == Op::Result && e[0]->op == Op::Guard)) {
        width = fit(e);
    }
    return natural_widths_[e->id] = width;
}

// Narrowing pays only if the operands are narrow already or the result is wanted narrow.
int Narrower::working_width(Expr e, int wanted) {
    // The parts of an offset are only ever wanted as wide as a gather takes them.
    const int needed = is_shared(e) && e->type != ir::kIndex ? fit(e) : std::min(wanted, fit(e));
    return std::min(std::max(needed, std::min(wanted, natural_width(e))), e->wraps ? ir::width_of(e->type) : 64);
}

// The type in which both operands are exact.
Type Narrower::operand_type(Expr a, Expr b, int at_least) {
    const ir::Range both = hull(a->range, b->range);
    const int width =
        std::max({ir::narrowest_type(both).bits(), at_least, options_.optional_rules ? 8 : ir::width_of(a->type)});
    return fits(both, Int(width)) ? Int(width) : UInt(width);
}

Expr Narrower::bits(Expr e, int width) {
    if (!varies_(e)) return lanes_.broadcast(e, width);
    if (is_tabular(e)) return table(e, width);
    if (const Expr* known = done_.find(key(e, width))) return *known;
    Expr result;
    if (e->op == Op::Cast && e[0]->type.is_bool()) {
        result = lanes_.binary(Op::And, mask(e[0], width), lanes_.constant(1, width));
    } else if (is_integer_cast(e)) {
        const int own = ir::width_of(e->type), asked = !e->wraps ? width : is_shared(e) ? own : std::min(width, own);
        result = lanes_.resize(bits(e[0], asked), width, e->range);
    } else {
        const Expr* known = done_.find(key(e, 0));
        const Expr value = known ? *known : integer(e, width);
        if (width_of(value) >= fit(e)) done_[key(e, 0)] = value;
        result = lanes_.resize(value, width, e->range);
    }
    return done_[key(e, width)] = result;
}

// Exact, or else at least `wanted` bits wide.
Expr Narrower::integer(Expr e, int wanted) {
    for (const RunningSum& sum : options_.sums) {
        if (e != sum.before && e != sum.before + sum.term) continue;
        const Expr after = lanes_.binary(Op::Add, gains(sum), stored(sum.start));
        return e == sum.before ? lanes_.binary(Op::Sub, after, stored(sum.term)) : after;
    }
    if (Expr expanded = expansion(e))
        return bits(expanded, std::max(fit(e), std::min(wanted, natural_width(expanded))));
    if (Expr lifted = options_.optional_rules ? lift(e, wanted) : Expr()) return lifted;
    switch (e->op) {
        case Op::Var: return carried(e);
        case Op::Load: return load(e);
        case Op::Result: return result(e);
        case Op::Reinterpret: return real(e[0]);
        case Op::Cast: return convert(e);
        case Op::Div:
        case Op::MulHigh: return lanewise(e);
        default: break;
    }
    const int width = working_width(e, wanted);
    const Expr value = compute(e, width);
    // An op that had to be done wider than its type has not wrapped yet.
    const bool unreduced = is_modular(e->op) || e->op == Op::Shl;
    return unreduced && width_of(value) > width ? lanes_.resize(value, width, ir::range_of(Int(64))) : value;
}

// At `width`, or wider if the operands or the target need that.
Expr Narrower::compute(Expr e, int width) {
    switch (e->op) {
        case Op::Add:
        case Op::Sub:
        case Op::Mul:
        case Op::Sum: return sum(e, width);
        case Op::And:
        case Op::Or:
        case Op::Xor: return lanes_.binary(e->op, bits(e[0], width), bits(e[1], width));
        case Op::Select: return choose(e, width);
        case Op::Min:
        case Op::Max:
        case Op::Absd: {
            const Type type = operand_type(e[0], e[1], width);
            return lanes_.binary(e->op, type, bits(e[0], type.bits()), bits(e[1], type.bits()));
        }
        case Op::Shl:
        case Op::Shr: {
            Type type = e->op == Op::Shl ? UInt(width) : operand_type(e[0], e[0], width);
            if (e[0]->range.lo >= 0) type = type.with_code(Type::UInt);
            if (is_const(e[1]))
                return lanes_.shift(e->op, type, bits(e[0], type.bits()), static_cast<int>(e[1]->value));
            while (!lanes_.has(e->op, type.with_code(Type::UInt))) type = type.with_bits(2 * type.bits());
            return lanes_.binary(e->op, type, bits(e[0], type.bits()),
                                 bits(e[1] & (ir::width_of(e->type) - 1), type.bits()));
        }
        default: MH_UNREACHABLE();
    }
}

Expr Narrower::choose(Expr e, int width) {
    const auto value = [&](Expr arg) { return arg->type.is_float() ? real(arg) : bits(arg, width); };
    const std::vector<Expr> args{mask(e[0], width), value(e[1]), value(e[2])};
    return lanes_.node(e->op, e->type.is_float() ? e->type : UInt(width), args);
}

// To or from a float.
Expr Narrower::convert(Expr e) {
    Expr x = e[0];
    if (x->type.is_float() && e->type.is_float()) return lanes_.node(Op::Cast, e->type, {real(x)}, 1);
    if (x->type.is_float()) {
        if (!lanes_.has(Op::Cast, e->type)) return lanewise(e);
        if (lanes_.support().converts_with_saturation()) x = within_reach(e);
        const bool rounds = x->op == Op::Round && e->type == Int(32);
        return lanes_.node(rounds ? Op::RoundToInt : Op::Cast, e->type, {real(rounds ? x[0] : x)}, 1);
    }
    if (fits(x, Int(32))) return lanes_.node(Op::Cast, e->type, {bits(cast(Int(32), x), 32)});
    return lanes_.has(Op::Cast, Int(64)) ? lanes_.node(Op::Cast, e->type, {bits(x, 64)}) : lanewise(e);
}

Expr Narrower::real(Expr e) {
    const int width = ir::width_of(e->type);
    if (!varies_(e)) return lanes_.broadcast(e, width);
    if (is_tabular(e)) return table(e, width);
    if (const Expr* known = done_.find(key(e, 0))) return *known;
    Expr result;
    if (Expr expanded = expansion(e)) {
        result = real(expanded);
    } else if (e->op == Op::Reinterpret) {
        result = bits(e[0], width);
    } else if (e->op == Op::Select) {
        result = choose(e, width);
    } else if (e->op == Op::Var || e->op == Op::Load || e->op == Op::Result || e->op == Op::Cast) {
        result = integer(e, width);
    } else if (e->op == Op::Mul && e[1] == like(e, -1)) {
        result = lanes_.binary(Op::Xor, real(e[0]), lanes_.broadcast(builder_.real(e->type, -0.0), width));
    } else {
        Expr args[3];
        int negated = 0;
        for (size_t i = 0; i < e->args.size(); ++i) {
            const bool negates = e->op == Op::Fma && varies_(e[i]) && e[i]->op == Op::Mul && e[i][1] == like(e, -1);
            if (negates) negated ^= i < 2 ? kNegatesProduct : kNegatesAddend;
            args[i] = real(negates ? e[i][0] : e[i]);
        }
        result = lanes_.node(e->op, e->type, {args, e->args.size()}, negated);
    }
    return done_[key(e, 0)] = result;
}

Expr Narrower::comparison(Expr e) {
    if (e[0]->type.is_float()) return lanes_.binary(e->op, e[0]->type, real(e[0]), real(e[1]));
    if (Expr narrower = options_.optional_rules ? narrow_comparison(e) : Expr()) return narrower;
    const Type type = operand_type(e[0], e[1], 8);
    return lanes_.binary(e->op, type, bits(e[0], type.bits()), bits(e[1], type.bits()));
}

// At the width that is cheapest for it.
Expr Narrower::natural_mask(Expr e) {
    if (const Expr* known = done_.find(key(e, 0))) return *known;
    Expr result;
    if (ir::is_comparison(e->op)) {
        result = comparison(e);
    } else if (e->op == Op::Cast) {
        result = natural_mask(builder_.unfolded(Op::Eq, Bool(), {e[0] & 1, like(e[0], 1)}));
    } else if (e->op == Op::And || e->op == Op::Or || e->op == Op::Xor) {
        int width = 64;
        for (Expr arg : e->args)
            width = std::min(width, varies_(arg) && !is_tabular(arg) ? width_of(natural_mask(arg)) : 64);
        const Expr left = mask(e[0], width);
        result = lanes_.node(e->op, Int(width), {left, mask(e[1], width)}, 1);
    } else if (e->op == Op::Var || e->op == Op::Result) {
        result = integer(e, 8);
    } else {
        result = lanes_.binary(Op::Lt, UInt(8), lanes_.constant(0, 8), integer(e, 8));
    }
    return done_[key(e, 0)] = result;
}

Expr Narrower::mask(Expr e, int width) {
    if (!varies_(e)) return lanes_.broadcast(e, width);
    if (is_tabular(e)) return table(0 - cast(Int(8), e), width);
    return lanes_.resize_mask(natural_mask(e), width);
}

Expr Narrower::lanewise(Expr e) {
    std::vector<Expr> args{{}}, operands;
    for (Expr arg : e->args) {
        operands.push_back(varies_(arg) ? builder_.variable(arg->type, arg->range, "lane") : arg);
        if (varies_(arg)) args.insert(args.end(), {operands.back(), arg->type.is_float() ? real(arg) : bits(arg, 64)});
    }
    args[0] = builder_.remake(e, operands);
    return lanes_.resize(lanes_.node(Op::Lanewise, UInt(64), args), ir::width_of(e->type), ir::range_of(Int(64)));
}

}  // namespace mh::arith
