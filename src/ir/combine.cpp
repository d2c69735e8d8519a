#include "ir/combine.hpp"

#include "ir/traverse.hpp"

namespace mh::ir {
namespace {

bool reads(Expr root, int buffer) {
    bool found = false;
    visit({root}, [&](Expr e) { return !(found |= e->op == Op::Call && e->value == buffer) && e->reads_memory; });
    return found;
}

bool combines(Expr e, Op op, const Stage& stage, int buffer, int depth) {
    if (e->op == Op::Call)
        return e->value == buffer && std::equal(e->args.begin(), e->args.end(), stage.coordinates.begin());
    const auto holds = [&](size_t i) { return combines(e[i], op, stage, buffer, depth - 1); };
    if (depth == 0) return false;
    if (e->op == Op::Select) return !reads(e[0], buffer) && holds(1) && holds(2);
    if (e->op != op && (e->op != Op::Sub || op != Op::Add)) return false;
    return !reads(e[1], buffer) ? holds(0) : e->op == op && !reads(e[0], buffer) && holds(1);
}

}  // namespace

Op combiner_of(const Function& function, const Stage& stage) {
    constexpr int kDeepest = 8;
    const Type type = stage.values[0]->type;
    const auto is_moved = [&](Expr coordinate) { return reads(coordinate, function.first_buffer); };
    if (stage.values.size() > 1 || type.is_float() || type.is_bool() || type.is_handle() ||
        std::any_of(stage.coordinates.begin(), stage.coordinates.end(), is_moved))
        return Op::Const;
    for (const Op op : {Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor}) {
        if (combines(stage.values[0], op, stage, function.first_buffer, kDeepest)) return op;
    }
    return Op::Const;
}

Expr identity_of(Op op, Type type, Builder& builder) {
    const auto highest = static_cast<int64_t>(type.highest());
    return builder.constant(type, op == Op::Min ? highest : op == Op::Max ? type.lowest() : op == Op::And ? -1 : 0);
}

}  // namespace mh::ir
