#include "lower/stage_builder.hpp"

#include "ir/combine.hpp"
#include "ir/index.hpp"

namespace mh::lower {

using graph::LoopKind;
using ir::Block;
using ir::Expr;

namespace {

// Whether computing a point twice cannot be told from computing it once.
bool is_repeatable(const Context& context, int f) {
    const ir::Function& function = context.pipeline.functions[f];
    const FunctionPlan& plan = context.plan.functions[f];
    const bounds::Footprint& footprint = plan.stages[0].footprint;
    const auto is_own = [&](const bounds::Access& access) { return context.pipeline.owners[access.buffer] == f; };
    const auto repeats = [&](int follower) { return is_repeatable(context, follower); };
    return !footprint.has_callbacks && !function.source.stages[0].external &&
           std::none_of(footprint.accesses.begin(), footprint.accesses.end(), is_own) &&
           std::all_of(plan.followers.begin(), plan.followers.end(), repeats);
}

}  // namespace

StageBuilder::StageBuilder(Context& context, int function, int stage, const ir::Box& region, Level level)
    : context_(context),
      site_{function, stage, 0},
      function_(context.pipeline.functions[function]),
      stage_(function_.stages[stage]),
      source_(function_.source.stages[stage]),
      plan_(context.plan.functions[function].stages[stage]),
      region_(region),
      space_(function_, stage, plan_, region, context.arguments,
             context.optional_rules && !context.pipeline.is_on_device
                 ? std::max(context.layouts[function_.first_buffer].row, 0)
                 : -1,
             context.pipeline.is_on_device,
             context.optional_rules && !context.in_place && stage == 0 && is_repeatable(context, function)),
      level_(std::move(level)) {
    for (const bounds::Access& access : plan_.footprint.accesses) {
        if (access.buffer == function_.first_buffer) self_reads_ = access.calls;
    }
    for (Expr read : self_reads_)
        accumulates_ &= std::equal(read->args.begin(), read->args.end(), stage_.coordinates.begin());
    if (source_.schedule.races != graph::Races::Refused) settle_races();
}

// Loops that may race stay shared only where that cannot show: with atomics, or with a tree for one place at a time.
void StageBuilder::settle_races() {
    std::vector<Loop>& loops = space_.loops;
    const auto races = [](const Loop& loop) { return loop.is_ordered && loop.share != ir::Stmt::Nobody; };
    if (std::none_of(loops.begin(), loops.end(), races)) return;
    combines_ = plan_.footprint.has_callbacks ? Op::Const : ir::combiner_of(function_, stage_);
    const Position point = space_.position(loops.size());
    bool is_tree = true, is_inside = false;
    for (const Loop& loop : loops) {
        is_inside |= loop.share == ir::Stmt::Threads;
        is_tree &= is_inside ? !moves_store(loop, point) : !races(loop);
    }
    if (combines_ != Op::Const && (is_tree || function_.stored_types[0].bits() == 32)) return;
    combines_ = Op::Const;
    for (Loop& loop : loops) loop.share = loop.is_ordered ? ir::Stmt::Nobody : loop.share;
}

Block StageBuilder::build() {
    if (source_.is_undefined) return {};
    Expr any = context_.arguments.builder().boolean(true);
    for (const ir::Interval& range : stage_.reduction_box) any = any & at_most(range.lo, range.hi);
    tile_ = find_tile();
    Block block;
    append_if(block, any, at_depth(0));
    return block;
}

Block StageBuilder::at_depth(size_t depth) {
    const auto rest = [&] {
        Block block;
        for (const PrefetchPlan& request : plan_.prefetches) {
            if (request.at == static_cast<int>(depth)) append(block, prefetch(request));
        }
        append(block, depth != tile_.first ? open_loop(depth) : source_.external ? call_external(depth) : build_tile());
        return block;
    };
    if (depth >= plan_.residents.size() || plan_.residents[depth].empty()) return rest();
    const Position position = space_.position(depth);
    const bool is_innermost = depth + 1 == plan_.residents.size();
    if (!is_innermost || !position.is_whole || !context_.optional_rules || context_.in_short_tile ||
        context_.pipeline.is_on_device)
        return level_(static_cast<int>(depth), position, rest);

    // What is computed for a whole tile has constant extents, so it needs no tails and few loops.
    Block block;
    const Tile tile = tile_;
    space_.whole_splits = position.short_splits;
    tile_ = find_tile();
    append_if(block, position.is_whole, level_(static_cast<int>(depth), space_.position(depth), rest));
    space_.whole_splits.clear();
    tile_ = tile;
    context_.in_short_tile = true;
    append_if(block, invert(position.is_whole), level_(static_cast<int>(depth), position, rest));
    context_.in_short_tile = false;
    return block;
}

Expr StageBuilder::apply_guards(Loop& loop, const std::vector<Expr>& guards) const {
    Expr remaining = context_.arguments.builder().boolean(true);
    if (loop.variable == loop.begin) return remaining;
    for (Expr guard : guards) {
        if (!depends_on(guard, loop.variable)) continue;
        const auto [first, last] = solve_non_negative(guard, loop.variable);
        if (first) loop.begin = max(loop.begin, first);
        if (last) loop.end = min(loop.end, last + 1);
        if (!first && !last) remaining = remaining & at_most(0, guard);
    }
    return remaining;
}

// The parts of the predicate that only the loops down to this one decide. Skipping what they exclude is optional.
std::vector<Expr> StageBuilder::conditions_on(size_t depth) const {
    std::vector<Expr> conditions;
    if (stage_.conditions.empty()) return conditions;
    const Position position = space_.position(depth + 1);
    bounds::Intervals intervals = bounds::stage_intervals(function_, stage_, {}, position.pure, position.reduction);
    for (Expr condition : stage_.conditions) {
        if (intervals(condition).is_point()) conditions.push_back(intervals(condition).lo);
    }
    return conditions;
}

Block StageBuilder::open_loop(size_t depth) {
    Loop loop = space_.loops[depth];
    if (loop.variable == loop.begin) return at_depth(depth + 1);
    const Expr condition =
        apply_guards(loop, space_.position(depth + 1).guards) & apply_guards(loop, conditions_on(depth));
    context_.open_loops.push_back(loop.variable);
    const ir::Stmt::Share outer = std::exchange(context_.share, std::max(context_.share, loop.share));
    if (outer == ir::Stmt::Nobody) context_.local_bytes = 0;
    Block body, block;
    append_if(body, condition, at_depth(depth + 1));
    context_.share = outer;
    context_.open_loops.pop_back();
    // A follower's share is small, and its leader has the threads.
    const bool is_parallel = loop.kind == LoopKind::Parallel && !context_.plan.functions[site_.function].follows;
    const auto kind = is_parallel ? ir::Stmt::Parallel : ir::Stmt::Serial;
    append_loop(block, kind, loop.variable, loop.begin, loop.end, std::move(body));
    if (!block.empty()) block.back().share = loop.share;
    return block;
}

}  // namespace mh::lower
