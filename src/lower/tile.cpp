// The innermost loops of a stage, which become one Store. Unrolled loops give it several writes, and loops that only
// accumulate into those become Op::Loop, which keeps the whole tile in registers.
#include "ir/combine.hpp"
#include "ir/index.hpp"
#include "lower/interior.hpp"
#include "lower/jam.hpp"
#include "lower/stage_builder.hpp"

namespace mh::lower {
namespace {

using graph::LoopKind;
using ir::Block;
using ir::Expr;

// Past this, a loop that was asked to be unrolled stays a loop.
constexpr ir::Wide kMostCopies = 256;

ir::Wide most_steps(const Loop& loop) { return std::max<ir::Wide>(upper_bound(loop.end - loop.begin), 1); }
bool is_single(const Loop& loop) { return loop.variable == loop.begin; }

bool any_depends(const std::vector<Expr>& list, const Loop& loop) {
    return !is_single(loop) &&
           std::any_of(list.begin(), list.end(), [&](Expr e) { return depends_on(e, loop.variable); });
}

}  // namespace

bool StageBuilder::moves_store(const Loop& loop, const Position& point) const {
    ir::Dependence moved;
    for (size_t d = 0; d < point.pure.size(); ++d) {
        if (any_depends({point.pure[d].lo}, loop)) moved.add(function_.variables[d]);
    }
    for (size_t d = 0; d < point.reduction.size(); ++d) {
        if (any_depends({point.reduction[d].lo}, loop)) moved.add(stage_.reduction_variables[d]);
    }
    return std::any_of(stage_.coordinates.begin(), stage_.coordinates.end(), [&](Expr e) { return moved(e); });
}

bool StageBuilder::can_unroll(const Loop& loop, const Position& point) const {
    if (is_single(loop)) return true;
    if (loop.kind != LoopKind::Unrolled) return false;
    return !loop.is_ordered || (accumulates_ && is_const(loop.end - loop.begin) && !any_depends(point.guards, loop) &&
                                !moves_store(loop, point));
}

bool StageBuilder::can_accumulate(size_t depth, const Tile& tile, const Position& point) const {
    Loop loop = space_.loops[depth];
    if (is_single(loop)) return true;
    if (!loop.is_ordered || loop.kind == LoopKind::Parallel || loop.share != ir::Stmt::Nobody || !accumulates_ ||
        moves_store(loop, point))
        return false;
    for (Expr guard : point.guards) {
        for (size_t inner = tile.unrolled; inner < space_.loops.size(); ++inner) {
            if (any_depends({guard}, loop) && any_depends({guard}, space_.loops[inner])) return false;
        }
    }
    return is_const(apply_guards(loop, space_.position(depth + 1).guards), 1);
}

StageBuilder::Tile StageBuilder::find_tile() const {
    const std::vector<Loop>& loops = space_.loops;
    const Position point = space_.position(loops.size());
    const size_t fixed = plan_.residents.empty() ? 0 : plan_.residents.size() - 1;
    if (source_.external) {
        // Outside code gets the largest pieces that the schedule allows.
        size_t open = loops.size();
        while (open > fixed && loops[open - 1].kind != LoopKind::Parallel) --open;
        return {open, open, open};
    }
    Tile tile{};
    tile.vector = loops.size() -
                  (!loops.empty() && loops.back().kind == LoopKind::Vectorized && !is_single(loops.back()) ? 1 : 0);
    ir::Wide copies = 1;
    for (tile.unrolled = tile.vector; tile.unrolled > fixed; --tile.unrolled) {
        const Loop& loop = loops[tile.unrolled - 1];
        if (!can_unroll(loop, point) || (copies *= most_steps(loop)) > kMostCopies) break;
    }
    for (tile.first = tile.unrolled;
         tile.first > fixed && context_.optional_rules && can_accumulate(tile.first - 1, tile, point);)
        --tile.first;
    return tile;
}

// Looping over x itself, not over its offset in a tile, tells the vectorizer its range and lets it align the loop.
void StageBuilder::use_own_coordinate(Loop& vector, Position& point) const {
    const auto moves = [&](const ir::Interval& at) { return depends_on(at.lo, vector.variable); };
    const auto moved = std::find_if(point.pure.begin(), point.pure.end(), moves);
    if (moved == point.pure.end() || moved->lo == vector.variable || std::any_of(moved + 1, point.pure.end(), moves) ||
        std::any_of(point.reduction.begin(), point.reduction.end(), moves)) {
        return;
    }
    const Expr origin = moved->lo - vector.variable;
    for (size_t i = tile_.first; i < space_.loops.size(); ++i) {
        if (any_depends({origin}, space_.loops[i])) return;
    }
    ir::Builder& builder = context_.arguments.builder();
    const Expr x = builder.variable(ir::kIndex, function_.variables[moved - point.pure.begin()]->range,
                                    builder.name_of(vector.variable));
    *moved = {x, x};
    vector.variable = x;
    vector.begin = vector.begin + origin;
    vector.end = vector.end + origin;
}

int StageBuilder::padding_of(const Loop& vector) const {
    const Layout& layout = context_.layouts[function_.first_buffer];
    if (&stage_ != function_.stages.data() || vector.spans.empty() || vector.spans.back() != layout.row) return 0;
    // A follower's share may end in the middle of a row.
    if (context_.plan.functions[site_.function].follows) return 0;
    if (vector.spans.size() == 1) return layout.padding;
    const Expr channels = region_[vector.spans[0]].extent();
    return is_const(channels) ? layout.padding * static_cast<int>(std::min<int64_t>(channels->value, 16)) : 0;
}

std::vector<ir::Write> StageBuilder::tile_writes(const Position& point, Expr token) {
    ir::Builder& builder = context_.arguments.builder();
    const std::vector<Loop>& loops = space_.loops;
    const bool carried = std::any_of(loops.begin() + tile_.first, loops.begin() + tile_.unrolled,
                                     [](const Loop& loop) { return !is_single(loop); });
    std::vector<ir::Write> writes;
    std::vector<Expr> before;  // what each write's place holds when the copies start
    IdMap<size_t> places;
    const auto stored = [&](const ir::Write& write, Type type) {
        if (combines_ != Op::Const) return ir::identity_of(combines_, type, builder);
        return builder.source(Op::Load, type, {write.base, write.offset, context_.layouts[write.buffer].token},
                              write.buffer, ir::range_of(type));
    };

    std::vector<int64_t> counts;
    int64_t copies = 1;
    for (size_t i = tile_.unrolled; i < tile_.vector; ++i)
        copies *= counts.emplace_back(static_cast<int64_t>(most_steps(loops[i])));
    for (int64_t copy = 0; copy < copies; ++copy) {
        ir::Rewriter unroll;
        for (int64_t i = static_cast<int64_t>(counts.size()) - 1, rest = copy; i >= 0; rest /= counts[i--]) {
            const Loop& loop = loops[tile_.unrolled + i];
            if (!is_single(loop)) unroll.replace(loop.variable, loop.begin + rest % counts[i]);
        }
        Flattener flatten(context_.pipeline, context_.plan, context_.layouts, token);
        for (size_t d = 0; d < point.pure.size(); ++d)
            flatten.replace(function_.variables[d], unroll(point.pure[d].lo));
        for (size_t d = 0; d < point.reduction.size(); ++d)
            flatten.replace(stage_.reduction_variables[d], unroll(point.reduction[d].lo));
        std::vector<Expr> coordinates;
        for (Expr coordinate : stage_.coordinates) coordinates.push_back(flatten(coordinate));

        const uint32_t key = builder.opaque(Op::Call, Bool(), coordinates, -1)->id;
        if (!places.find(key)) {
            places[key] = writes.size();
            for (size_t i = 0; i < stage_.values.size(); ++i) {
                const int buffer = function_.first_buffer + static_cast<int>(i);
                const Type type = function_.stored_types[i];
                ir::Write& write = writes.emplace_back(
                    ir::Write{buffer, context_.layouts[buffer].base, context_.layouts[buffer].offset(coordinates), {}});
                if (carried) write.value = before.emplace_back(builder.variable(type, ir::range_of(type), "carried"));
                if (!carried && !self_reads_.empty()) write.value = stored(write, type);
            }
        }
        ir::Write* const place = &writes[places[key]];
        for (Expr read : accumulates_ ? self_reads_ : std::vector<Expr>())
            flatten.replace(read, place[read->value - function_.first_buffer].value);
        for (size_t i = 0; i < stage_.values.size(); ++i) place[i].value = flatten(stage_.values[i]);
    }

    if (context_.optional_rules && !plan_.footprint.loops.empty() && !plan_.footprint.has_callbacks) {
        std::vector<Expr> values;
        values.reserve(writes.size());
        for (const ir::Write& write : writes) values.push_back(write.value);
        jam_loops(values);
        for (size_t i = 0; i < writes.size(); ++i) writes[i].value = values[i];
    }

    for (size_t depth = tile_.unrolled; depth-- > tile_.first;) {
        Loop loop = loops[depth];
        if (is_single(loop)) continue;
        apply_guards(loop, space_.position(depth + 1).guards);
        apply_guards(loop, conditions_on(depth));
        const bool outermost = std::all_of(loops.begin() + tile_.first, loops.begin() + depth, is_single);
        std::vector<Expr> triples;
        for (size_t i = 0; i < writes.size(); ++i) {
            const Type type = before[i]->type;
            const Expr initial =
                outermost ? stored(writes[i], type) : builder.variable(type, ir::range_of(type), "carried");
            triples.insert(triples.end(), {before[i], initial, writes[i].value});
            before[i] = initial;
        }
        const std::vector<Expr> results = make_loop(loop.variable, loop.begin, loop.end, triples);
        for (size_t i = 0; i < writes.size(); ++i) writes[i].value = results[i];
    }
    return writes;
}

Block StageBuilder::build_tile() {
    ir::Builder& builder = context_.arguments.builder();
    std::vector<Loop>& loops = space_.loops;
    Position point = space_.position(loops.size());
    const bool has_vector = tile_.vector < loops.size();

    // A whole tile is one whose every copy, and every lane that the loop's bounds cannot exclude, is inside the region.
    Expr whole = builder.boolean(true);
    bounds::Intervals across;
    ir::Dependence unrolled;
    for (size_t i = tile_.unrolled; i < tile_.vector; ++i) {
        if (is_single(loops[i])) continue;
        const Expr last = loops[i].begin + static_cast<int64_t>(most_steps(loops[i]) - 1);
        whole = whole & less(last, loops[i].end);
        across.bind(loops[i].variable, {loops[i].begin, last});
        unrolled.add(loops[i].variable);
    }
    Loop vector = has_vector ? loops.back() : Loop{};
    if (has_vector) across.bind(vector.variable, {vector.begin, vector.end - 1});
    bool lanes_guarded = false;
    for (Expr guard : point.guards) {
        const bool by_lane = has_vector && !unrolled(guard) && !is_const(apply_guards(vector, {guard}), 1);
        if (by_lane || unrolled(guard)) whole = whole & at_most(0, across(guard).lo);
        lanes_guarded |= by_lane;
    }

    Block block, body;
    if (!is_const(whole, 0)) {
        const bool is_update = &stage_ != function_.stages.data() || !self_reads_.empty();
        const Expr token = is_update || plan_.footprint.has_callbacks ? append_token(body, builder) : Expr();
        for (size_t i = 0; is_update && i < stage_.values.size(); ++i)
            context_.layouts[function_.first_buffer + i].token = token;
        if (has_vector && !vector.is_block) use_own_coordinate(vector, point);
        append_store(body, tile_writes(point, token));
        body.back().combines = combines_;
        if (context_.share != ir::Stmt::Nobody && context_.optional_rules && !is_at_border_)
            whole = whole & assume_no_borders(body.back().writes);
        if (has_vector) {
            Block lanes = std::exchange(body, {});
            append_loop(body, ir::Stmt::Vector, vector.variable, vector.begin, vector.end, std::move(lanes));
            const ir::Wide most = most_steps(vector);
            if (!body.empty()) {
                body.back().facts = {vector.lanes, most <= 4096 ? static_cast<int64_t>(most) : 0,
                                     self_reads_.empty() && !context_.in_place, padding_of(vector)};
            }
        }
        append_if(block, whole, std::move(body));
    }
    if (is_const(whole, 1)) return block;

    const size_t depth = tile_.first;
    const std::vector<Loop> asked = loops;
    const Tile asked_tile = tile_;
    const bool was_at_border = std::exchange(is_at_border_, true);
    for (size_t i = tile_.unrolled; i < (lanes_guarded ? loops.size() : tile_.vector); ++i) {
        const bool is_channel = context_.pipeline.is_on_device && !was_at_border && most_steps(loops[i]) <= 4 &&
                                is_const(loops[i].end - loops[i].begin) && !any_depends(point.guards, loops[i]);
        if (!is_channel || i + 1 < tile_.vector) loops[i].kind = LoopKind::Serial;
    }
    tile_ = find_tile();
    append_if(block, invert(whole), depth == tile_.first ? build_tile() : open_loop(depth));
    is_at_border_ = was_at_border;
    loops = asked;
    tile_ = asked_tile;
    return block;
}

}  // namespace mh::lower
