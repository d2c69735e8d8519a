// Where a stage hands whole regions to something else: to outside code, or to the cache.
#include "ir/import.hpp"
#include "ir/index.hpp"
#include "lower/regions.hpp"
#include "lower/stage_builder.hpp"
#include "support/bits.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Box;
using ir::Expr;

std::vector<Expr> corner(const Box& box, Expr ir::Interval::*side) {
    std::vector<Expr> point;
    for (const ir::Interval& interval : box) point.push_back(interval.*side);
    return point;
}

void append_slots(std::vector<Expr>& words, const Layout& layout, const Box& box, Type type) {
    words.push_back(layout.base + layout.offset(corner(box, &ir::Interval::lo)) * type.bytes());
    for (size_t d = 0; d < box.size(); ++d) words.insert(words.end(), {box[d].lo, box[d].extent(), layout.strides[d]});
}

// One prefetch for each cache line of each row.
Block prefetch_box(const Layout& layout, const Box& box, int element_bytes) {
    ir::Builder& builder = *layout.base->builder;
    Box row = box;
    std::vector<size_t> outer;
    for (size_t d = 0; d < box.size(); ++d) {
        if (layout.strides[d]->range.within({1, kCacheLine / element_bytes})) continue;
        row[d].lo = row[d].hi =
            builder.variable(ir::kIndex, ir::counter_range(box[d].lo, box[d].hi + 1), "prefetch.row");
        outer.push_back(d);
    }
    const Expr first = layout.offset(corner(row, &ir::Interval::lo)),
               last = layout.offset(corner(row, &ir::Interval::hi));
    const Expr lines = (last - first) * element_bytes / kCacheLine + 1;
    const Expr line = builder.variable(ir::kIndex, ir::counter_range(builder.index(0), lines), "prefetch.line");
    Block block;
    append_loop(block, ir::Stmt::Serial, line, builder.index(0), lines,
                {ir::Stmt(ir::Stmt::Prefetch, {}, layout.base + first * element_bytes + line * kCacheLine)});
    for (const size_t d : outer) {
        Block inner = std::exchange(block, {});
        append_loop(block, ir::Stmt::Serial, row[d].lo, box[d].lo, box[d].hi + 1, std::move(inner));
    }
    return block;
}

}  // namespace

Block StageBuilder::call_external(size_t depth) const {
    ir::Builder& builder = context_.arguments.builder();
    const Box region = space_.position(depth).pure;
    Block block;
    std::vector<Expr> words{context_.arguments.call(), append_token(block, builder)};
    for (size_t i = 0; i < function_.stored_types.size(); ++i) {
        append_slots(words, context_.layouts[function_.first_buffer + i], region, function_.stored_types[i]);
    }
    bounds::Intervals intervals = bounds::stage_intervals(function_, stage_, plan_.footprint, region, {});
    for (size_t i = 0; i < stage_.reads.size(); i += 2) {
        const Expr lowest = stage_.reads[i], highest = stage_.reads[i + 1];
        Box box;
        for (size_t d = 0; d < lowest->args.size(); ++d)
            box.push_back(bounds::hull(intervals(lowest[d]), intervals(highest[d])));
        append_slots(words, context_.layouts[lowest->value], box, lowest->type);
    }
    const Expr call = builder.source(Op::Extern, Int(64), words, reinterpret_cast<int64_t>(source_.external.get()),
                                     ir::range_of(Int(64)));
    block.emplace_back(ir::Stmt::Let, builder.variable(Int(64), call->range, "ignored"), call);
    return block;
}

Block StageBuilder::prefetch(const PrefetchPlan& request) const {
    const int owner = context_.pipeline.owners[request.buffer];
    const Loop& from = space_.loops[request.from - 1];
    const Site site{site_.function, site_.stage, request.at};
    if (from.variable == from.begin || (owner >= 0 && is_inside(context_.plan, owner, site))) return {};

    const Position position = space_.position(request.at);
    Demand demand(context_.pipeline, context_.plan);
    demand.wants_arguments = true;
    demand.add_stage(site_.function, site_.stage, position.pure, position.reduction);
    Box box;
    for (int f = demand.next(box); f != owner && f >= 0; f = demand.next(box)) {
        if (is_inside(context_.plan, f, site)) demand.add_function(f, demand.region_of(f, demand.bounded(f, box)));
        box.clear();
    }
    if (owner < 0) box = demand.boxes[request.buffer];
    const Layout& layout = context_.layouts[request.buffer];
    if (box.empty() || box.size() != layout.strides.size()) return {};

    ir::Rewriter ahead;
    ahead.replace(from.variable, from.variable + ir::import_index(request.offset, context_.arguments));
    for (ir::Interval& interval : box) interval = {ahead(interval.lo), ahead(interval.hi)};
    const Type type =
        owner < 0 ? context_.arguments[request.buffer].type : context_.pipeline.functions[owner].stored_types[0];
    return prefetch_box(layout, box, type.bytes());
}

}  // namespace mh::lower
