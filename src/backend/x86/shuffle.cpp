// Any rearrangement of bytes, from the permutes that the processor has.
#include <asmjit/x86.h>

#include "backend/x86/isa.hpp"
#include "support/bits.hpp"

namespace mh::backend::x86 {
namespace {

namespace I = asmjit::x86::Inst;
using vir::Bank;
using vir::Inst;
using vir::kAnyByte;
using vir::kBlockBytes;
using vir::kZeroByte;

// Where the element of this size at `at` comes from, if its bytes move together; else -3.
int element_source(const ByteMap& map, int at, int element) {
    int source = kAnyByte;
    for (int byte = 0; byte < element; ++byte) {
        const int entry = map[at + byte];
        if (entry == kAnyByte) continue;
        const int start = entry == kZeroByte ? kZeroByte : entry - byte;
        if ((entry >= 0 && entry % element != byte) || (source != kAnyByte && source != start)) return -3;
        source = start;
    }
    return source;
}

bool moves_whole(const ByteMap& map, int element) {
    for (int at = 0; at < static_cast<int>(map.size()); at += element) {
        if (element_source(map, at, element) == -3) return false;
    }
    return true;
}

// The entries of the sources [first, first + count), renumbered from 0; all others become `rest`.
ByteMap restrict_to(const ByteMap& map, int first, int count, int rest) {
    const int size = static_cast<int>(map.size());
    ByteMap part = map;
    for (int& entry : part)
        entry = entry >= first * size && entry < (first + count) * size ? entry - first * size
                : entry == kAnyByte                                     ? kAnyByte
                                                                        : rest;
    return part;
}

bool is_identity(const ByteMap& map) {
    for (int at = 0; at < static_cast<int>(map.size()); ++at) {
        if (map[at] != at && map[at] != kAnyByte) return false;
    }
    return true;
}

bool stays_in_blocks(const ByteMap& map) {
    const int size = static_cast<int>(map.size());
    for (int at = 0; at < size; ++at) {
        if (map[at] >= 0 && map[at] % size / kBlockBytes != at / kBlockBytes) return false;
    }
    return true;
}

// A bit for each element whose source passes the test.
template <typename Test>
uint64_t elements_where(const ByteMap& map, int element, const Test& test) {
    uint64_t bits = 0;
    for (int at = 0; at < static_cast<int>(map.size()); at += element)
        bits |= uint64_t{test(element_source(map, at, element))} << (at / element);
    return bits;
}

Reg index_vector(vir::Builder& code, const ByteMap& map, int element) {
    uint8_t bytes[64] = {};
    for (int at = 0; at < static_cast<int>(map.size()); at += element)
        bytes[at] = static_cast<uint8_t>(std::max(element_source(map, at, element), 0) / element);
    return code.constant(Bank::Vector, bytes, static_cast<int>(map.size()));
}

}  // namespace

Reg Isa::shuffle(int size, const std::vector<Reg>& all_sources, const ByteMap& all_map) {
    ByteMap map = all_map;
    const std::vector<Reg> sources = vir::used_sources(size, all_sources, map);
    if (sources.empty()) return splat(code_, 8, size, 0);
    if (is_identity(map)) return sources[0];
    if (const Reg shuffled = legacy_ ? shuffle_at_once(sources, map) : 0) return shuffled;
    if (sources.size() == 1 && stays_in_blocks(map)) return shuffle_in_blocks(size, sources[0], map);
    const int element = moves_whole(map, 4) ? 4 : moves_whole(map, 2) ? 2 : 1;
    if (const Reg joined = join_blocks(size, sources, map)) return joined;
    bool slides = evex_ && element == 4 && sources.size() == 2 && map[0] >= 0;
    for (int at = 0; slides && at < size; ++at) slides = map[at] == map[0] + at;
    if (slides) return vector(with_immediate(make(I::kIdValignd, size, {sources[1], sources[0]}), map[0] / 4));
    if (evex_ && (element > 1 || target_.has(runtime::kVbmi))) return permute_any(size, element, sources, map);
    return element == 4 && size == 32 ? permute_dwords(size, sources, map) : shuffle_in_rounds(size, sources, map);
}

// SSE4.1: one instruction that needs no table, where vpshufb would take three for two sources; or 0.
Reg Isa::shuffle_at_once(const std::vector<Reg>& sources, const ByteMap& map) {
    constexpr int kSize = kBlockBytes;
    if (sources.size() > 2) return 0;
    int order = 0;
    bool by_halves = moves_whole(map, 4);
    for (int at = 0; by_halves && at < kSize; at += 4) {
        const int source = element_source(map, at, 4);
        by_halves = source == kAnyByte || (source >= 0 && source / kSize == (sources.size() == 2 ? at / 8 : 0));
        order |= std::max(source, 0) % kSize / 4 << at / 2;
    }
    if (sources.size() == 1) return by_halves ? reorder_dwords(sources[0], order) : 0;
    if (by_halves) return vector(with_immediate(make(I::kIdVshufps, kSize, {sources[0], sources[1]}), order));

    const auto follows = [&](int first, int element) {
        for (int at = 0; at < kSize; ++at) {
            const int wanted = first + at / element % 2 * kSize + at / element / 2 * element + at % element;
            if (map[at] != wanted && map[at] != kAnyByte) return false;
        }
        return true;
    };
    if (map[0] > 0 && follows(map[0], kSize))
        return vector(with_immediate(make(I::kIdVpalignr, kSize, {sources[1], sources[0]}), map[0]));
    for (int element = 1; element <= 4 && (map[0] == 0 || map[0] == 8); element *= 2) {
        if (follows(map[0], element)) return zip(8 * element, kSize, sources[0], sources[1], map[0] / 8);
    }
    return 0;
}

// The first blocks of several registers, one after the other; or 0 if the map is not that.
Reg Isa::join_blocks(int size, const std::vector<Reg>& sources, const ByteMap& map) {
    for (int at = 0; at < size; ++at) {
        if (map[at] != at / kBlockBytes * size + at % kBlockBytes) return 0;
    }
    Reg result = sources[0];
    for (int block = 1; block < size / kBlockBytes; ++block) {
        Inst inst =
            with_immediate(make(evex_ ? I::kIdVinserti32x4 : I::kIdVinserti128, size, {result, sources[block]}), block);
        inst.operand_bytes[1] = kBlockBytes;
        inst.flexible = 2;
        result = vector(inst);
    }
    return result;
}

Reg Isa::shuffle_in_blocks(int size, Reg source, const ByteMap& map) {
    if (is_identity(map)) return source;
    uint8_t bytes[64];
    for (int at = 0; at < size; ++at) bytes[at] = map[at] < 0 ? 0x80 : static_cast<uint8_t>(map[at] % kBlockBytes);
    return vector(make(I::kIdVpshufb, size, {source, code_.constant(Bank::Vector, bytes, size)}));
}

// AVX-512: the first two sources in one instruction, and each further one merged in under a mask.
Reg Isa::permute_any(int size, int element, const std::vector<Reg>& sources, const ByteMap& map) {
    const int which = floor_log2(element);
    constexpr uint32_t kOfOne[] = {I::kIdVpermb, I::kIdVpermw, I::kIdVpermd},
                       kOfTwo[] = {I::kIdVpermt2b, I::kIdVpermt2w, I::kIdVpermt2d};
    // There is no vpermd of 16 bytes.
    if (size == 16 && element == 4 && sources.size() != 2) return permute_any(size, 2, sources, map);
    const Reg indices = index_vector(code_, restrict_to(map, 0, 2, kAnyByte), element);
    Inst inst = sources.size() == 1 ? make(kOfOne[which], size, {indices, sources[0]})
                                    : make(kOfTwo[which], size, {sources[0], indices, sources[1]}, vir::kTied);
    const uint64_t zeros = elements_where(map, element, [](int source) { return source == kZeroByte; });
    Reg result = vector(zeros ? with_mask(inst, mask_constant(~zeros), true) : inst);
    for (int i = 2; i < static_cast<int>(sources.size()); ++i) {
        const ByteMap part = restrict_to(map, i, 1, kAnyByte);
        const Reg places = mask_constant(elements_where(part, element, [](int source) { return source >= 0; }));
        result = vector(
            with_mask(make(kOfOne[which], size, {result, index_vector(code_, part, element), sources[i]}, vir::kTied),
                      places, false));
    }
    return result;
}

// AVX2: whole halves in one instruction; otherwise each source is permuted, and blended in.
Reg Isa::permute_dwords(int size, const std::vector<Reg>& sources, const ByteMap& map) {
    if (sources.size() <= 2 && moves_whole(map, kBlockBytes)) {
        const auto choice = [&](int at) {
            return element_source(map, at, kBlockBytes) < 0 ? 8 : element_source(map, at, kBlockBytes) / kBlockBytes;
        };
        return vector(with_immediate(make(I::kIdVperm2i128, size, {sources[0], sources.back()}),
                                     choice(0) | choice(kBlockBytes) << 4));
    }
    Reg result = std::count(map.begin(), map.end(), kZeroByte) > 0 ? splat(code_, 8, size, 0) : 0;
    for (int i = 0; i < static_cast<int>(sources.size()); ++i) {
        const ByteMap part = restrict_to(map, i, 1, kAnyByte);
        const Reg moved = stays_in_blocks(part)
                              ? shuffle_in_blocks(size, sources[i], part)
                              : vector(make(I::kIdVpermd, size, {index_vector(code_, part, 4), sources[i]}));
        const auto places = static_cast<int64_t>(elements_where(part, 4, [](int source) { return source >= 0; }));
        result = result ? vector(with_immediate(make(I::kIdVpblendd, size, {result, moved}), places)) : moved;
    }
    return result;
}

// Each round brings up to four dwords into every block, and picks its bytes from those.
Reg Isa::shuffle_in_rounds(int size, const std::vector<Reg>& sources, const ByteMap& map) {
    Reg result = 0;
    const int step = evex_ ? 2 : 1;
    for (int first = 0; first < static_cast<int>(sources.size()); first += step) {
        const int count = std::min(step, static_cast<int>(sources.size()) - first);
        const std::vector<Reg> some(sources.begin() + first, sources.begin() + first + count);
        ByteMap left = restrict_to(map, first, count, kZeroByte);
        while (std::any_of(left.begin(), left.end(), [](int entry) { return entry >= 0; })) {
            ByteMap dwords(size, kAnyByte), bytes(size, kZeroByte);
            const bool in_place = count == 1 && stays_in_blocks(left);
            for (int block = 0; block < size; block += kBlockBytes) {
                std::vector<int> needed;
                for (int at = block; at < block + kBlockBytes; ++at) {
                    if (left[at] >= 0 && std::count(needed.begin(), needed.end(), left[at] / 4) == 0)
                        needed.push_back(left[at] / 4);
                }
                std::sort(needed.begin(), needed.end());
                if (in_place) needed = {block / 4, block / 4 + 1, block / 4 + 2, block / 4 + 3};
                needed.resize(std::min<size_t>(needed.size(), 4));
                for (int at = 0; at < 4 * static_cast<int>(needed.size()); ++at)
                    dwords[block + at] = 4 * needed[at / 4] + at % 4;
                for (int at = block; at < block + kBlockBytes; ++at) {
                    const auto found =
                        left[at] < 0 ? needed.end() : std::find(needed.begin(), needed.end(), left[at] / 4);
                    if (found != needed.end())
                        bytes[at] = block + 4 * static_cast<int>(found - needed.begin()) +
                                    std::exchange(left[at], kZeroByte) % 4;
                }
            }
            const Reg part = shuffle_in_blocks(size, shuffle(size, some, dwords), bytes);
            result = result ? logic(Op::Or, Int(32), size, result, part) : part;
        }
    }
    return result;
}

Reg Isa::permute(int width, int size, Reg source, Reg indices) {
    if (width == 8 && !permutes_bytes()) return vector(make(I::kIdVpshufb, size, {source, indices}));
    return vector(make(width == 8 ? I::kIdVpermb : I::kIdVpermd, size, {indices, source}));
}

// Sixteen entries at a time. Any other index saturates into its top bit, for which vpshufb gives 0.
Reg Isa::look_up_in_blocks(int size, const std::vector<Reg>& table, Reg indices) {
    Reg result = 0;
    ByteMap map(size);
    for (int first = 0; first < static_cast<int>(table.size()) * size; first += kBlockBytes) {
        for (int at = 0; at < size; ++at) map[at] = first + at % kBlockBytes;
        if (first > 0) indices = lanes(Op::Sub, UInt(8), size, indices, splat(code_, 8, size, kBlockBytes), 0);
        const Reg picks = lanes(Op::AddSat, UInt(8), size, indices, splat(code_, 8, size, 0x80 - kBlockBytes), 0);
        const Reg part = permute(8, size, shuffle(size, table, map), picks);
        result = result ? logic(Op::Or, Int(32), size, result, part) : part;
    }
    return result;
}

Reg Isa::look_up(int size, const std::vector<Reg>& table, Reg indices) {
    const auto count = static_cast<ptrdiff_t>(table.size());
    if (!permutes_bytes()) return look_up_in_blocks(size, table, indices);
    if (count == 1) return vector(make(I::kIdVpermb, size, {indices, table[0]}));
    if (count == 2) return vector(make(I::kIdVpermi2b, size, {indices, table[0], table[1]}, vir::kTied));
    const ptrdiff_t half = next_power_of_two(count) / 2;
    const Reg low = look_up(size, {table.begin(), table.begin() + half}, indices),
              high = look_up(size, {table.begin() + half, table.end()}, indices);
    return select(UInt(8), size, mask(make(I::kIdVptestmb, size, {indices, splat(code_, 8, size, half * size)})), high,
                  low);
}

// With no permute across blocks, it is cheaper to load each block from where its bytes are.
Reg Isa::load_shuffled(const Address& address, int size, const ByteMap& offsets, int64_t first, int64_t end) {
    if (evex_ || size != 32 || end - first < kBlockBytes ||
        (moves_whole(offsets, 4) && !moves_whole(offsets, kBlockBytes) &&
         *std::max_element(offsets.begin(), offsets.end()) - offsets[0] < size))
        return 0;
    Reg result = 0;
    for (ByteMap left = offsets; std::any_of(left.begin(), left.end(), [](int entry) { return entry >= 0; });) {
        ByteMap bytes(size);
        int64_t starts[2] = {-1, -1};
        for (int half = 0; half < 2; ++half) {
            int64_t lowest = INT32_MAX, highest = -1;
            for (int at = half * kBlockBytes; at < (half + 1) * kBlockBytes; ++at) {
                if (left[at] >= 0)
                    std::tie(lowest, highest) =
                        std::pair(std::min<int64_t>(lowest, left[at]), std::max<int64_t>(highest, left[at]));
            }
            // On a grid where that takes no more loads, the channels of a pixel share theirs.
            int64_t start = lowest;
            for (const int grid : {4, 8, 16}) {
                const int64_t aligned = lowest - floor_mod(lowest - first, grid);
                if ((highest - aligned) / kBlockBytes == (highest - lowest) / kBlockBytes) start = aligned;
            }
            if (highest >= 0) starts[half] = std::min(start, end - kBlockBytes);
            for (int at = half * kBlockBytes; at < (half + 1) * kBlockBytes; ++at) {
                const bool here = left[at] >= 0 && left[at] < starts[half] + kBlockBytes;
                bytes[at] =
                    here ? static_cast<int>(half * kBlockBytes + std::exchange(left[at], kZeroByte) - starts[half])
                    : offsets[at] == kAnyByte ? kAnyByte
                                              : kZeroByte;
            }
        }
        Reg blocks = 0;
        if (starts[0] < 0 || starts[1] < 0 || starts[0] == starts[1]) {
            blocks = vector(with_address(make(I::kIdVbroadcasti128, size, {}), address + std::max(starts[0], starts[1]),
                                         0, kBlockBytes));
        } else if (starts[1] == starts[0] + kBlockBytes) {
            blocks = load(address + starts[0], size, size);
        } else {
            const Inst insert = make(I::kIdVinserti128, size, {load(address + starts[0], kBlockBytes, kBlockBytes)});
            blocks = vector(with_immediate(with_address(insert, address + starts[1], 1, kBlockBytes), 1));
        }
        const Reg part = shuffle_in_blocks(size, blocks, bytes);
        result = result ? logic(Op::Or, Int(32), size, result, part) : part;
    }
    return result;
}

}  // namespace mh::backend::x86
