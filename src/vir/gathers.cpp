// Lanes that are read from wherever their indices say. Where those lie close together, as when an image is resized,
// loading the memory around them and permuting it is several times faster than a gather instruction.
#include "ir/index.hpp"
#include "support/bits.hpp"
#include "vir/splitter.hpp"

namespace mh::vir {
namespace {

using arith::width_of;
using ir::Expr;

constexpr int kMostWindows = 8, kWordBytes = 4, kAnchors = 4;
static_assert((kMostWindows + 1) * kBlockBytes <= arith::kGatherReach);

int scale_of(Expr gather) { return static_cast<int>(gather->value & (arith::kHasRoom - 1)); }

}  // namespace

// Gathers with the same indices, as words at small distances from the starts of a few rows.
struct Splitter::Family {
    std::vector<Expr> members, starts;
    int scale = 1, unit = 1, window = 0;
    // The indices that one window serves.
    int step = 0;
};

Splitter::Family Splitter::family_of(Expr gather) const {
    Family family;
    family.scale = scale_of(gather);
    family.unit = family.scale == kWordBytes && size_ > kBlockBytes ? kWordBytes : 1;
    family.window = family.unit > 1 || isa_.permutes_bytes() ? size_ : kBlockBytes;
    for (Expr e : body_.roomy_gathers) {
        if (e[1] == gather[1] && e->value == gather->value) family.members.push_back(e);
    }
    int64_t span = 0;
    for (Expr e : family.members) {
        Expr start = e[0];
        for (Expr other : family.members) {
            const Expr gap = e[0] - other[0];
            if (is_const(gap) && gap->value < family.window / 2 && gap->value % family.unit == 0)
                start = min(start, other[0]);
        }
        family.starts.push_back(start);
        span = std::max(span, (e[0] - start)->value + kWordBytes);
    }
    family.step = static_cast<int>((family.window - span) / family.scale) + 1;
    return family;
}

// Each member's words, right in the lanes whose `distance` from the window's origin is below the step.
std::vector<Reg> Splitter::pick_from_windows(const Family& family, const std::vector<Reg>& origins, Reg distance,
                                             bool prefetches) {
    ByteMap low_bytes(size_), blocks(size_);
    for (int at = 0; at < size_; ++at) {
        low_bytes[at] = at / kWordBytes * kWordBytes;
        blocks[at] = at / family.window * size_ + at % family.window;
    }
    if (family.unit == 1) {
        if (family.scale > 1) distance = isa_.shift(Op::Shl, UInt(32), size_, distance, floor_log2(family.scale));
        distance = isa_.shuffle(size_, {distance}, low_bytes);
    }
    std::vector<Reg> words, parts(origins.size());
    for (size_t i = 0; i < family.members.size(); ++i) {
        const Reg start = scalars_(family.starts[i]), token = scalars_(family.members[i][2]);
        for (size_t part = 0; part < parts.size(); ++part)
            parts[part] = isa_.load({start, origins[part], family.scale, 0, token}, family.window, family.window);
        const Expr ahead = family.members[i][3];
        if (prefetches && !is_const(ahead, 0) && family.members[i][0] == family.starts[i])
            code_.prefetch({scalars_(family.starts[i] + ahead), origins[0], family.scale});
        const int64_t skipped = (family.members[i][0] - family.starts[i])->value;
        const Reg own =
            splat(code_, 32, size_, family.unit > 1 ? skipped / family.unit : skipped * 0x01010101 + 0x03020100);
        words.push_back(isa_.permute(8 * family.unit, size_, isa_.shuffle(size_, parts, blocks),
                                     isa_.lanes(Op::Add, Int(8 * family.unit), size_, distance, own)));
    }
    return words;
}

// The lanes that are negative, or not below the limit.
Reg Splitter::beyond(Reg distance, int limit) {
    if (isa_.has(Op::Lt, UInt(32)))
        return isa_.lanes(Op::Lt, UInt(32), size_, splat(code_, 32, size_, limit - 1), distance);
    const Reg shifted = isa_.lanes(Op::Xor, Int(32), size_, distance, splat(code_, 32, size_, INT32_MIN));
    return isa_.lanes(Op::Lt, Int(32), size_, splat(code_, 32, size_, int64_t{INT32_MIN} + limit - 1), shifted);
}

void Splitter::gather_one_by_one(const Family& family, Reg indices, const std::vector<Reg>& words) {
    for (size_t i = 0; i < words.size(); ++i) {
        const Expr member = family.members[i];
        code_.assign(words[i],
                     isa_.gather({scalars_(member[0]), 0, family.scale, 0, scalars_(member[2])}, 32, size_, indices));
    }
}

// Lanes that go along a slight slope lie in a few rows, each of which holds one of a few evenly spaced lanes.
std::vector<Reg> Splitter::gather_across_rows(const Family& family, Reg indices) {
    const Address parked = park(indices);
    const int last = size_ / kWordBytes - 1;
    Reg origins[kAnchors], distances[kAnchors], missed = 0;
    for (int i = 0; i < kAnchors; ++i) {
        const Address anchor = parked + int64_t{kWordBytes} * (last * i / (kAnchors - 1));
        const int before = (family.step - 1) * i / (kAnchors - 1);
        origins[i] = code_.scalar(Code::Sub, code_.load(anchor, kWordBytes, true), int64_t{before});
        const Reg moved =
            before == 0 ? indices : isa_.lanes(Op::Add, Int(32), size_, indices, splat(code_, 32, size_, before));
        distances[i] = isa_.lanes(Op::Sub, Int(32), size_, moved, isa_.load_broadcast(anchor, 32, size_));
        const Reg outside = beyond(distances[i], family.step);
        missed = missed ? isa_.lanes(Op::And, Int(32), size_, missed, outside) : outside;
    }
    const Reg is_scattered = isa_.any(missed, 32, size_), zero = code_.immediate(0);
    std::vector<Reg> words;
    code_.begin_group();
    for (size_t i = 0; i < family.members.size(); ++i) words.push_back(code_.variable(indices, size_));
    code_.begin_if({Condition::NotEqual, is_scattered, zero});
    gather_one_by_one(family, indices, words);
    code_.end_if();
    code_.begin_if({Condition::Equal, is_scattered, zero});
    std::vector<Reg> found = pick_from_windows(family, {origins[0]}, distances[0], true);
    for (int i = 1; i < kAnchors; ++i) {
        const std::vector<Reg> more = pick_from_windows(family, {origins[i]}, distances[i], false);
        for (size_t k = 0; k < more.size(); ++k)
            found[k] = isa_.lanes(Op::Select, UInt(32), size_, beyond(distances[i], family.step), found[k], more[k]);
    }
    scalars_.assign(words, std::move(found));
    code_.end_if();
    code_.end_pure_group(words);
    return words;
}

// Takes window after window, until the furthest lane is served.
void Splitter::walk_windows(const Family& family, std::vector<Reg> origins, Reg distance,
                            const std::vector<Reg>& words) {
    std::vector<Reg> variables = words;
    for (const Reg origin : origins) variables.push_back(code_.variable(origin));
    variables.push_back(code_.variable(distance));
    code_.begin_loop(variables, true);
    for (size_t i = 0; i < origins.size(); ++i)
        origins[i] = code_.scalar(Code::Add, variables[words.size() + i], int64_t{family.step});
    distance = isa_.lanes(Op::Sub, Int(32), size_, variables.back(), splat(code_, 32, size_, family.step));
    const auto exceeds = [&](int limit) {
        return isa_.lanes(Op::Lt, Int(32), size_, splat(code_, 32, size_, limit), distance);
    };
    std::vector<Reg> next = pick_from_windows(family, origins, distance, true);
    for (size_t i = 0; i < words.size(); ++i)
        next[i] = isa_.lanes(Op::Select, UInt(32), size_, exceeds(-1), next[i], words[i]);
    const Reg unfinished = isa_.any(exceeds(family.step - 1), 32, size_);
    next.insert(next.end(), origins.begin(), origins.end());
    next.push_back(distance);
    scalars_.assign(variables, std::move(next));
    code_.end_loop({Condition::NotEqual, unfinished, code_.immediate(0)});
}

std::vector<Reg> Splitter::gather_along_row(const Family& family, Reg indices) {
    const Reg zero = code_.immediate(0);
    // Each window starts at its first lane.
    std::vector<Reg> origins{
        code_.extend(isa_.from_real(Op::Reinterpret, Int(32), Float(32), indices), kWordBytes, true)};
    const Address parked = family.window < size_ ? park(indices) : Address{};
    for (int at = family.window; at < size_; at += family.window)
        origins.push_back(code_.load(parked + at, kWordBytes, true));
    ByteMap firsts(size_);
    for (int at = 0; at < size_; ++at) firsts[at] = at / family.window * family.window + at % kWordBytes;
    const Reg distance = isa_.lanes(Op::Sub, Int(32), size_, indices, isa_.shuffle(size_, {indices}, firsts));

    std::vector<Reg> words = pick_from_windows(family, origins, distance, true);
    const Reg needs_more = isa_.any(beyond(distance, family.step), 32, size_);
    code_.begin_group();
    for (Reg& word : words) word = code_.variable(word, size_);
    code_.begin_if({Condition::NotEqual, needs_more, zero});
    if (size_ == kBlockBytes) {
        // Four loads are quicker than a walk.
        gather_one_by_one(family, indices, words);
    } else {
        const Reg is_scattered = isa_.any(beyond(distance, kMostWindows * family.step), 32, size_);
        code_.begin_if({Condition::NotEqual, is_scattered, zero});
        gather_one_by_one(family, indices, words);
        code_.end_if();
        code_.begin_if({Condition::Equal, is_scattered, zero});
        walk_windows(family, origins, distance, words);
        code_.end_if();
    }
    code_.end_if();
    code_.end_pure_group(words);
    return words;
}

bool Splitter::fills(int width, int reg) const {
    bool all_active = !is_tail_;
    for (int position = 0; position < order_.per_register(width); ++position)
        all_active &= order_.lane(width, reg, position) >= 0;
    return all_active;
}

// A load of sixteen bytes for each lane, and a transposition, take as long as one gather.
void Splitter::gather_four(Expr e, int reg) {
    constexpr int kWords = kBlockBytes / kWordBytes;
    Reg indices = vector(e[1], reg);
    if (!fills(32, reg))
        indices = isa_.lanes(Op::Select, UInt(32), size_, get(e[4], reg), indices,
                             isa_.broadcast(32, size_, vector(e[1], 0)));
    const Address parked = park(indices);
    std::vector<Reg> rows, records(size_ / kBlockBytes);
    ByteMap map(size_);
    for (int at = 0; at < size_; ++at) map[at] = at / kBlockBytes * size_ + at % kBlockBytes;
    // Each block of register i holds the words of that block's lane i.
    for (int lane = 0; lane < kWords; ++lane) {
        for (int block = 0; block < static_cast<int>(records.size()); ++block) {
            const Reg index = code_.load(parked + (block * kBlockBytes + lane * kWordBytes), kWordBytes, true);
            records[block] =
                isa_.load({scalars_(e[0]), index, kWordBytes, 0, scalars_(e[2])}, kBlockBytes, kBlockBytes);
        }
        rows.push_back(isa_.shuffle(size_, records, map));
    }
    for (int word = 0; word < kWords; ++word) {
        const auto pair = [&](int a) { return isa_.zip(32, size_, rows[a], rows[a + 2], word / 2); };
        const Reg even = pair(0);
        remember(e->builder->opaque(Op::Result, e->type, {e}, word), reg, isa_.zip(32, size_, even, pair(1), word % 2));
    }
}

// Each entry's byte is `pitch` bytes from the last one's.
Reg Splitter::look_up(Expr e, int reg) {
    const Address start = scalars_.address(e[0], like(e[0], 0), 1, e[2]);
    const auto pitch = static_cast<int>(e[3]->value), skipped = static_cast<int>(e[4]->value);
    const int64_t bytes = e->value * pitch;
    std::vector<Reg> table, parts(pitch);
    ByteMap map(size_);
    for (int64_t first = 0; first < e->value; first += size_) {
        for (int part = 0; part < pitch; ++part) {
            const int64_t at = first * pitch + int64_t{part} * size_;
            if (at < bytes)
                parts[part] = isa_.load(start + at, size_, static_cast<int>(std::min<int64_t>(size_, bytes - at)));
        }
        for (int at = 0; at < size_; ++at) map[at] = first + at < e->value ? at * pitch + skipped : kAnyByte;
        table.push_back(isa_.shuffle(size_, parts, map));
    }
    return isa_.look_up(size_, table, vector(e[1], reg));
}

Reg Splitter::gather(Expr e, int reg) {
    const int width = width_of(e);
    if (width == 8) return look_up(e, reg);
    // A window for each of four lanes would save nothing.
    const bool is_sparse = (e->value & arith::kCrossesRows) != 0 && size_ == kBlockBytes;
    if (width == 32 && (e->value & arith::kHasRoom) != 0 && !is_sparse) {
        const Family family = family_of(e);
        const bool crosses = (e->value & arith::kCrossesRows) != 0 && family.window == size_;
        const std::vector<Reg> words =
            crosses ? gather_across_rows(family, vector(e[1], reg)) : gather_along_row(family, vector(e[1], reg));
        for (size_t i = 0; i < words.size(); ++i) remember(family.members[i], reg, words[i]);
        return get(e, reg);
    }
    const bool all_active = fills(width, reg);
    const Reg indices = vector(e[all_active ? 1 : 4], reg);
    return isa_.gather({scalars_(e[all_active ? 0 : 3]), 0, scale_of(e), 0, scalars_(e[2])}, width, size_, indices);
}

}  // namespace mh::vir
