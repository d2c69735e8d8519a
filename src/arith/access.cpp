// Loads and stores of lanes. An offset that is constant in each lane, whatever the pattern, becomes a table.
#include "arith/guards.hpp"
#include "arith/narrow.hpp"
#include "bounds/interval.hpp"
#include "ir/index.hpp"

namespace mh::arith {
namespace {

// Lanes further apart than this many elements, on average, are fetched one by one.
constexpr int64_t kSparsest = 8;

bool is_close(const std::vector<int64_t>& table) {
    const auto [lowest, highest] = std::minmax_element(table.begin(), table.end());
    return *highest - *lowest <= kSparsest * static_cast<int64_t>(table.size());
}

}  // namespace

Narrower::Offset Narrower::split_offset(Expr offset) {
    const ir::Linear sum(offset);
    ir::Linear uniform(sum.constant), tabular, varying;
    for (const auto [atom, weight] : sum.terms)
        (!varies_(atom) ? uniform : is_tabular(atom) ? tabular : varying).add(atom, weight);
    return {uniform.build(builder_), tabular.build(builder_), varying.build(builder_)};
}

Expr Narrower::load(Expr e) {
    if (const Expr parked = parked_when_done(e[1]); parked != e[1])
        return gather(builder_.remake(e, {e[0], parked, e[2]}), split_offset(parked));
    const Offset offset = split_offset(e[1]);
    if (options_.roomy && options_.roomy->find(e->id) && !is_const(offset.varying)) return gather_with_room(e);
    if (Expr tested = is_const(offset.varying) || !options_.optional_rules ? Expr() : dense_if_inside(e)) return tested;
    if (Expr found = is_const(offset.varying) || !options_.optional_rules ? Expr() : look_up(e, offset)) return found;
    if (!is_const(offset.varying) || !is_close(tabulate(offset.tabular))) return gather(e, offset);
    const Expr last = substitute(offset.tabular, options_.lane, options_.active - 1);
    return lanes_.node(Op::Load, e->type, {e[0], offset.uniform, e[2], table(offset.tabular, 64), last}, e->value);
}

// A border along the row, at an offset that is only known at run time, rarely has any effect on a whole vector.
Expr Narrower::dense_if_inside(Expr e) {
    if (!tried_.insert(e->id)) return {};
    const ir::Linear varying(split_offset(e[1]).varying);
    const Expr wrap = varying.terms[0].atom;
    if (varying.terms.size() != 1 || wrap->op != Op::Wrap || varies_(wrap[1]) || varies_(wrap[2])) return {};
    // An int32 sum that has left the range of coordinates by wrapping is not inside either way.
    Expr x = wrap[0];
    if (x->op == Op::Cast && x[0]->op == Op::Add && x[0]->type == Int(32)) {
        const auto unwrapped = [&](Expr term) {
            return term->op == Op::Cast && term[0]->type == ir::kIndex ? term[0] : cast(ir::kIndex, term);
        };
        Expr sum = x[0];
        for (x = like(x, 0); sum->op == Op::Add; sum = sum[varies_(sum[0]) ? 0 : 1])
            x = x + unwrapped(sum[varies_(sum[0]) ? 1 : 0]);
        x = x + unwrapped(sum);
    }
    const Offset parts = split_offset(x);
    if (!is_const(parts.varying)) return {};
    const auto [lowest, highest] = std::minmax_element(tabulate(parts.tabular).begin(), tabulate(parts.tabular).end());
    const Expr inside = at_most(wrap[1], parts.uniform + *lowest) & less(parts.uniform + *highest, wrap[1] + wrap[2]);
    // A token of its own keeps it from being grouped with loads that another test guards.
    const Expr dense = builder_.remake(e, {e[0], e[1] + (x - wrap) * varying.terms[0].weight, e[2] + e->id});
    if (e->type.is_bool() || is_const(inside, 0)) return {};
    return stored(select(inside, guarded(inside, dense), guarded(invert(inside), e)));
}

// A small table is held in registers, and each byte of its entries is looked up by itself.
Expr Narrower::look_up(Expr e, const Offset& offset) {
    const Expr index = offset.varying;
    const int size = e->type.bytes();
    if (size > 4 || !is_const(offset.tabular) || !index->range.within({0, 255}) ||
        !lanes_.has(Op::Gather, UInt(8 * size)))
        return {};
    // Bounds inference may not have asked for all of it, and then only scratch is safe to read.
    const ir::Interval required = bounds::Intervals()(index);
    const bool is_whole = is_const(required.lo, 0) && is_const(required.hi) && required.hi->value >= index->range.hi;
    if (!is_whole && !buffers_[e->value].has_slack) return {};
    const auto byte = [&](int number) {
        return lanes_.node(
            Op::Gather, UInt(8),
            {e[0] + offset.uniform * size, bits(index, 8), e[2], builder_.index(size), builder_.index(number)},
            static_cast<int64_t>(index->range.hi) + 1);
    };
    if (size == 1) return byte(0);
    const Expr low = lanes_.zip(byte(0), byte(1));
    return size == 2 ? low : lanes_.zip(low, lanes_.zip(byte(2), byte(3)));
}

// The first and the last of the loads, such as a pixel's channels, that fit in so many bytes with this one.
std::pair<int64_t, int64_t> Narrower::neighbours_of(Expr load, int bytes) const {
    const int64_t own = constant_part(load[1]), per_word = bytes / load->type.bytes();
    std::vector<int64_t> offsets{own};
    if (const auto* known = neighbours_.find((load[1] - own)->id)) {
        for (const auto& [base, offset] : *known) offsets.push_back(base == load[0] ? offset : own);
    }
    std::sort(offsets.begin(), offsets.end());
    std::pair<int64_t, int64_t> word{offsets[0], offsets[0]};
    for (const int64_t offset : offsets) {
        if (offset - word.first >= per_word && word.second >= own) break;
        word = {offset - word.first >= per_word ? offset : word.first, offset};
    }
    return word;
}

// Small elements come out of a word. That is the aligned one if they lie within it, and otherwise the one that starts
// with them, so it never reaches into another page.
Expr Narrower::gather(Expr e, const Offset& offset) {
    const int size = e->type.bytes(), width = options_.wide_offsets ? 64 : std::max(32, 8 * size), word = width / 8;
    const Type index_type = options_.wide_offsets ? Int(64) : Int(32);
    const int64_t own = constant_part(e[1]);
    if (const auto [first, last] = neighbours_of(e, 16);
        size == 4 && word == 4 && last - first == 3 && options_.optional_rules) {
        const Expr indices = bits(cast(index_type, e[1] + (first - own)), width);
        const Expr four =
            lanes_.node(Op::Gather, UInt(width), {e[0], indices, e[2], e[0], active_lanes(width)}, size | kOfFour);
        return lanes_.node(Op::Result, UInt(width), {four}, own - first);
    }

    const auto [first, last] = size < 4 && options_.optional_rules ? neighbours_of(e) : std::pair(own, own);
    const int64_t span = (last - first + 1) * size;
    Expr base = e[0], indices = cast(index_type, e[1] + (first - own)), skipped;
    if (span < word) {
        const Expr bytes = indices * size + cast(index_type, base & (word - 1)), phase = bytes & (word - 1);
        skipped = span == size ? phase : select(at_most(phase, word - span), phase, like(phase, 0));
        base = base & -word;
        indices = bytes - skipped;
    }
    // An idle lane reads the aligned word around the first element, which has no neighbour to be sure of.
    const Expr parked = skipped || size == word ? like(base, 0) : 0 - (base & (word - 1)) / size;
    const Expr safe = lanes_.node(Op::Select, UInt(width),
                                  {active_lanes(width), bits(indices, width), lanes_.broadcast(parked, width)});
    // Whole offsets fit the index type, but their parts need not.
    const Expr moving = offset.tabular + offset.varying;
    const bool separable = !skipped && fits(moving, index_type);
    Expr value = lanes_.node(Op::Gather, UInt(width),
                             {separable ? base + (offset.uniform + (first - own)) * size : base,
                              bits(separable ? cast(index_type, moving) : indices, width), e[2], base, safe},
                             skipped ? 1 : size);
    if (size == word) return value;
    if (skipped)
        value = lanes_.binary(Op::Shr, UInt(width), value, lanes_.shift(Op::Shl, UInt(width), bits(skipped, width), 3));
    value = lanes_.shift(Op::Shr, UInt(width), value, static_cast<int>(8 * size * (own - first)));
    return lanes_.resize(value, 8 * size, ir::range_of(Int(64)));
}

// Loads at fixed distances from each other have the same indices, and a small element is simply part of a word.
Expr Narrower::gather_with_room(Expr e) {
    const int size = e->type.bytes(), width = std::max(32, 8 * size);
    const Room& room = *options_.roomy->find(e->id);
    auto leader = std::find_if(leaders_.begin(), leaders_.end(),
                               [&](Expr known) { return known->value == e->value && !varies_(e[1] - known[1]); });
    if (leader == leaders_.end()) leader = leaders_.insert(leader, e);
    const Expr offset = (*leader)[1], indices = bits(cast(Int(32), offset), width);
    const int64_t skipped = size < 4 ? constant_part(e[1]) - neighbours_of(e).first : 0;
    const Expr base = e[0] + (e[1] - offset - skipped) * size;
    const Expr word = lanes_.node(Op::Gather, UInt(width), {base, indices, e[2], room.ahead * size},
                                  size | kHasRoom | (room.crosses_rows ? kCrossesRows : 0));
    return lanes_.resize(lanes_.shift(Op::Shr, UInt(width), word, static_cast<int>(8 * size * skipped)), 8 * size,
                         ir::range_of(Int(64)));
}

LaneWrite Narrower::narrow(const ir::Write& write) {
    const Offset offset = split_offset(write.offset);
    LaneWrite result{write.buffer, write.value->type, write.base, offset.uniform, {}, {}, stored(write.value)};
    if (is_const(offset.varying)) {
        result.table = table(offset.tabular, 64);
        return result;
    }
    const int width = options_.wide_offsets ? 64 : std::max(32, width_of(result.value));
    result.indices = bits(write.offset, width);
    result.value = lanes_.resize(result.value, width, {0, 0});
    return result;
}

}  // namespace mh::arith
