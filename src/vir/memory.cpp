// Vector loads and stores. Dense, strided, interleaved, reversed and repeated accesses are all one thing here: a map
// from the bytes of a register to bytes of memory, which the target turns into the fewest shuffles that it can.
#include <numeric>

#include "ir/index.hpp"
#include "support/bits.hpp"
#include "vir/splitter.hpp"

namespace mh::vir {
namespace {

using arith::is_zero;
using arith::width_of;
using ir::Expr;

}  // namespace

bool Splitter::find_pieces(Expr e, std::vector<Piece>& pieces) const {
    if (e->op == Op::Zip) return find_pieces(e[0], pieces) && find_pieces(e[1], pieces);
    if (e->op != Op::Load && !is_zero(e)) return false;
    pieces.push_back({e->op == Op::Load ? e : Expr(), e->type.bytes()});
    return true;
}

// Gives 0 for a Zip that is better made from its halves.
Reg Splitter::load(Expr e, int reg) {
    std::vector<Piece> pieces;
    if (!find_pieces(e, pieces) || !pieces[0].load) return 0;
    const LoadGroup& group = body_.group_of(pieces[0].load);
    bool dense = true;
    for (const Piece& piece : pieces) {
        if (!piece.load) continue;
        if (&body_.group_of(piece.load) != &group ||
            std::abs(VectorBody::displacement(piece.load) - VectorBody::displacement(pieces[0].load)) * piece.bytes >
                16)
            return 0;
        dense &= VectorBody::stride_of(piece.load[3]) == 1;
    }
    const int width = width_of(e);
    const int64_t stride = VectorBody::stride_of(pieces[0].load[3]);
    if (e->op == Op::Zip && !pieces.back().load && isa_.has_structures() && stride >= 1 && stride <= 4) return 0;
    if (dense && e->op == Op::Zip && body_.anchor < width && body_.anchor >= width_of(pieces[0].load)) return 0;

    const int64_t origin = (VectorBody::displacement(pieces[0].load) - 64 * body_.lanes) * group.element_bytes - 64;
    ByteMap offsets(size_, kAnyByte);
    for (int position = 0, at = 0; position < order_.per_register(width); ++position) {
        const int lane = order_.lane(width, reg, position);
        for (const auto& [load, bytes] : pieces) {
            const int64_t start =
                lane >= 0 && load
                    ? (VectorBody::displacement(load) + load[3]->weights[lane] - pieces[0].load[3]->weights[0]) *
                              bytes -
                          origin
                    : 0;
            for (int byte = 0; byte < bytes; ++byte, ++at)
                offsets[at] = lane < 0 ? kAnyByte : load ? static_cast<int>(start + byte) : kZeroByte;
        }
    }
    const int64_t lowest = origin + pieces[0].load[3]->weights[0] * group.element_bytes;
    // Two neighbouring registers are a structure too. Off their grid they need an address, which only several repay.
    if (isa_.has_structures() && dense && e->op == Op::Load && !is_tail_ &&
        ((reg | 1) + 1) * size_ <= body_.lanes * width / 8) {
        const Address address = scalars_.address(group.base, group.offset, group.element_bytes, group.token) + lowest;
        const int first = offsets[0] - reg % 2 * size_;
        if (registers(e) > 2 || (address.displacement + first) % size_ == 0)
            return isa_.load_shuffled(address, size_, offsets, first, first + 2 * size_);
    }
    return load_bytes(group, offsets, lowest);
}

Reg Splitter::load_extended(Expr e, int reg) {
    Expr core = e;
    while (core->op == e->op && (core->op == Op::Extend || is_zero(core[1]))) core = core[0];
    const int width = width_of(e), count = order_.per_register(width);
    if (core == e || core->op != Op::Load || width != body_.anchor || VectorBody::stride_of(core[3]) != 1) return 0;
    const LoadGroup& group = body_.group_of(core);
    const int64_t start =
        (VectorBody::displacement(core) + core[3]->weights[0] + int64_t{reg} * count) * group.element_bytes;
    if (!group.has_slack && (is_tail_ || start + int64_t{count} * group.element_bytes > group.end)) return 0;
    const Address address = scalars_.address(group.base, group.offset, group.element_bytes, group.token);
    return isa_.load_extended(address + start, Type(e->op == Op::Extend ? Type::Int : Type::UInt, width_of(core)),
                              width, size_);
}

Reg Splitter::load_window(const LoadGroup& group, int64_t start) {
    const Address address = scalars_.address(group.base, group.offset, group.element_bytes, group.token) + start;
    const auto skipped = static_cast<int>(floor_mod(start, size_));
    const bool has_taps = group.end - group.first > int64_t{body_.lanes} * group.element_bytes;
    if (group.has_slack && has_taps && skipped != 0 && isa_.prefers_sliding(size_, skipped)) {
        // Rows of scratch are aligned, so that the taps of a stencil can share their whole cache lines.
        ByteMap map(size_);
        std::iota(map.begin(), map.end(), skipped);
        return isa_.shuffle(size_, {load_window(group, start - skipped), load_window(group, start - skipped + size_)},
                            map);
    }
    if (group.has_slack) return isa_.load(address, size_, size_);
    if (!is_tail_) return isa_.load(address, size_, static_cast<int>(std::min<int64_t>(size_, group.end - start)));
    const Expr count = clamp(group.active_end - start, like(group.offset, 0), like(group.offset, size_));
    return isa_.load_masked(address, size_, isa_.byte_mask(size_, low_bits(size_), scalars_(count)));
}

// The offsets count from `origin`, which keeps them positive and small.
Reg Splitter::load_bytes(const LoadGroup& group, const ByteMap& offsets, int64_t origin) {
    std::vector<int> needed;
    bool consecutive = offsets[0] >= 0;
    for (int at = 0; at < size_; ++at) {
        if (offsets[at] >= 0) needed.push_back(offsets[at]);
        consecutive &= offsets[at] == offsets[0] + at || offsets[at] == kAnyByte;
    }
    if (consecutive) return load_window(group, origin + offsets[0]);
    const int64_t first = group.first - origin, end = group.has_slack ? INT32_MAX : group.end - origin;
    if (!is_tail_ || group.has_slack) {
        const Address address = scalars_.address(group.base, group.offset, group.element_bytes, group.token) + origin;
        if (const Reg loaded = isa_.load_shuffled(address, size_, offsets, first, end)) return loaded;
    }

    // Windows start on a grid where that takes no more of them, so that the channels of a pixel share theirs.
    std::sort(needed.begin(), needed.end());
    const auto cover = [&](int64_t grid) {
        std::vector<int64_t> starts;
        for (const int offset : needed) {
            if (!starts.empty() && offset < starts.back() + size_) continue;
            const int64_t start = offset - floor_mod(offset - first, grid);
            starts.push_back(is_tail_ ? start : std::max(first, std::min(start, end - size_)));
        }
        return starts;
    };
    std::vector<int64_t> starts = cover(group.element_bytes);
    if (std::vector<int64_t> aligned = cover(kBlockBytes); aligned.size() <= starts.size()) starts = std::move(aligned);

    std::vector<Reg> windows;
    windows.reserve(starts.size());
    for (const int64_t start : starts) windows.push_back(load_window(group, origin + start));
    ByteMap map = offsets;
    for (int& entry : map) {
        if (entry < 0) continue;
        const auto window =
            std::find_if(starts.begin(), starts.end(), [&](int64_t start) { return entry < start + size_; });
        entry = static_cast<int>((window - starts.begin()) * size_ + entry - *window);
    }
    return isa_.shuffle(size_, windows, map);
}

void Splitter::store(const StoreGroup& group, int64_t chunk) {
    const arith::LaneWrite& leader = *group.writes[0];
    const int element = leader.type.bytes(), width = 8 * element;
    const int64_t pitch = std::abs(group.stride), lowest = group.stride < 0 ? group.stride * (body_.lanes - 1) : 0;
    // A lone value that has to be put in order anyway is narrowed by the same shuffle.
    const bool narrows = pitch == 1 && (body_.anchor != width || group.stride < 0);
    std::vector<Part> parts(pitch);
    for (const arith::LaneWrite* write : group.writes) {
        parts[constant_part(write->offset) + write->table->weights[0] - constant_part(group.offset)] =
            narrows ? part_of(write->value) : Part{write->value, 0};
    }

    const auto reg = static_cast<int>(chunk / pitch);
    if (isa_.has_structures() && group.stride >= 2 && group.stride <= 4 && (reg + 1) * size_ <= body_.lanes * element) {
        if (chunk % pitch != 0) return;
        std::vector<Reg> values;
        for (const Part& part : parts) values.push_back(vector(part.whole, reg));
        return isa_.store_structures(scalars_.address(leader.base, group.offset, element) + chunk * size_, width,
                                     values);
    }

    if (isa_.has_structures() && group.stride == 1 && !is_tail_ && ((reg | 1) + 1) * size_ <= body_.lanes * element) {
        if (reg % 2 == 0) return;
        const std::vector<Reg> values{vector(leader.value, reg - 1), vector(leader.value, reg)};
        return isa_.store_structures(scalars_.address(leader.base, group.offset, element) + (chunk - 1) * size_,
                                     8 * size_, values);
    }

    std::vector<Reg> sources;
    ByteMap map(size_, kAnyByte);
    uint64_t written = 0;
    for (int at = 0; at < size_; at += element) {
        const int64_t index = (chunk * size_ + at) / element;
        if (index / pitch >= body_.lanes || !parts[index % pitch].whole) continue;
        const auto lane = static_cast<int>(group.stride > 0 ? index / pitch : body_.lanes - 1 - index / pitch);
        pick(parts[index % pitch], lane, element, sources, &map[at]);
        written |= low_bits(element) << at;
    }
    if (written == 0) return;
    const Reg value = isa_.shuffle(size_, sources, map);
    const Address address = scalars_.address(leader.base, group.offset + lowest, element) + chunk * size_;
    const int bytes = floor_log2(written) + 1;
    if (!is_tail_ && group.streams && written == low_bits(isa_.vector_bytes()))
        return isa_.store_or_stream(address, size_, value, scalars_(group.streams));
    if (!is_tail_ && written == low_bits(bytes)) return isa_.store(address, size_, bytes, value);
    const Expr count =
        clamp(body_.active * (pitch * element) - chunk * size_, like(group.offset, 0), like(group.offset, size_));
    isa_.store_masked(address, size_, isa_.byte_mask(size_, written, is_tail_ ? scalars_(count) : 0), value);
}

void Splitter::scatter(const arith::LaneWrite& write) {
    const int width = width_of(write.value), element = write.type.bytes();
    for (int reg = 0; reg < registers(write.value); ++reg) {
        const Reg lanes = vector(write.value, reg), places = write.indices ? vector(write.indices, reg) : 0;
        code_.begin_group();
        const Address values = park(lanes), indices = places ? park(places) : Address{};
        for (int position = 0; position < order_.per_register(width); ++position) {
            const int lane = order_.lane(width, reg, position);
            if (lane < 0) continue;
            const Address to = places
                                   ? Address{scalars_(write.base),
                                             code_.load(indices + position * width / 8, width / 8, true), element}
                                   : scalars_.address(write.base, write.offset + write.table->weights[lane], element);
            code_.store(to, element, code_.load(values + position * width / 8, element, false));
        }
        code_.end_group();
    }
}

}  // namespace mh::vir
