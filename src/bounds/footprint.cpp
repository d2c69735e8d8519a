#include "bounds/footprint.hpp"

#include <set>

#include "ir/index.hpp"

namespace mh::bounds {
namespace {

bool same_border(Expr a, Expr b) { return a && b ? a->value == b->value && a[1] == b[1] && a[2] == b[2] : !a && !b; }

void add_call(Footprint& footprint, IdMap<size_t>& places, int buffer, Expr call) {
    if (!places.find(buffer + 1)) {
        places[buffer + 1] = footprint.accesses.size();
        footprint.accesses.push_back({buffer, std::vector<std::vector<Reach>>(call->args.size()), {}});
    }
    Access& access = footprint.accesses[places[buffer + 1]];
    access.calls.push_back(call);
    for (size_t d = 0; d < call->args.size(); ++d) add_index(access.dimensions[d], call[d]);
}

void bind_variables(Intervals& intervals, const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
        if (stmt.variable)
            stmt.end ? intervals.bind_counter(stmt.variable, stmt.begin, stmt.end)
                     : intervals.bind_unknown(stmt.variable);
        bind_variables(intervals, stmt.body);
    }
}

}  // namespace

void add_index(std::vector<Reach>& reaches, Expr index) {
    const Expr wrap = index->op == Op::Wrap ? index : Expr();
    const Expr inner = wrap ? index[0] : index;
    const int64_t offset = constant_part(inner);
    const Expr base = inner - offset;
    for (Reach& reach : reaches) {
        if (reach.base == base && same_border(reach.wrap, wrap)) {
            reach.low = std::min(reach.low, offset);
            reach.high = std::max(reach.high, offset);
            return;
        }
    }
    reaches.push_back({base, offset, offset, wrap});
}

Footprint footprint_of(const ir::Pipeline& pipeline, const ir::Stage& stage) {
    Footprint footprint;
    footprint.assumed = stage.assumed;
    IdMap<size_t> places;
    IdSet seen, assumed;
    std::set<int> procedures;
    const auto enter = [&](Expr e) {
        if (e->op == Op::Loop) footprint.loops.push_back(e);
        footprint.has_callbacks |= e->op == Op::Extern;
        if (e->op == Op::Call) {
            const int owner = pipeline.owners[e->value];
            if (owner >= 0 && pipeline.functions[owner].procedure >= 0)
                procedures.insert(pipeline.functions[owner].procedure);
            add_call(footprint, places, owner < 0 ? static_cast<int>(e->value) : pipeline.functions[owner].first_buffer,
                     e);
        }
        const bool hides =
            e->op == Op::Min || e->op == Op::Max || e->op == Op::Div || e->op == Op::Mod || e->op == Op::Wrap;
        for (size_t i = 0; hides && e->type == ir::kIndex && i < e->args.size(); ++i) {
            if (!fits(e[i], Int(32)) && assumed.insert(e[i]->id)) footprint.assumed.push_back(e[i]);
        }
        return true;
    };
    for (Expr e : stage.coordinates) visit(e, seen, enter);
    for (Expr e : stage.values) visit(e, seen, enter);
    for (Expr e : stage.reads) visit(e, seen, enter);
    for_each_expr(stage.body, [&](Expr e) { visit(e, seen, enter); });
    // To read a target is to need its procedure.
    for (const int f : procedures) {
        if (pipeline.functions[f].stages.data() != &stage)
            footprint.accesses.push_back({pipeline.functions[f].first_buffer, {}, {}});
    }
    return footprint;
}

Intervals stage_intervals(const ir::Function& function, const ir::Stage& stage, const Footprint& footprint,
                          const Box& pure, const Box& reduction) {
    Intervals intervals;
    for (size_t d = 0; d < pure.size(); ++d) intervals.bind(function.variables[d], pure[d]);
    // An empty range counts as one point of the declared one, which keeps every interval the right way round.
    for (size_t d = 0; d < reduction.size(); ++d) {
        const Interval& declared = stage.declared_box[d];
        const bool moved = stage.reduction_box[d].lo != declared.lo;
        const Expr first = moved ? min(reduction[d].lo, max(declared.lo, declared.hi)) : reduction[d].lo;
        intervals.bind(stage.reduction_variables[d], {first, max(first, reduction[d].hi)});
    }
    bind_variables(intervals, stage.body);
    for (Expr e : footprint.loops) {
        const ir::LoopView loop{e};
        intervals.bind_counter(loop.counter(), loop.begin(), loop.end());
        for (size_t i = 0; i < loop.carried(); ++i) intervals.bind_unknown(loop.variable(i));
    }
    return intervals;
}

Interval interval_of(const Reach& reach, Intervals& intervals) {
    const Interval base = intervals(reach.base);
    const Interval indices{base.lo + reach.low, base.hi + reach.high};
    if (!reach.wrap) return indices;
    const Interval first = intervals(reach.wrap[1]), extent = intervals(reach.wrap[2]);
    if (!first.is_point() || !extent.is_point()) return intervals(reach.wrap);
    return wrapped(indices, static_cast<Border>(reach.wrap->value), first.lo, extent.lo);
}

}  // namespace mh::bounds
