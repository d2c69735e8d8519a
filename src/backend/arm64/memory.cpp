// Loads, stores and rearrangements of bytes on NEON.
#include <asmjit/core.h>
// Debian's package has no <asmjit/a64.h>.
#include <asmjit/arm/a64globals.h>

#include "backend/arm64/isa.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::arm64 {
namespace {

using I = asmjit::a64::Inst;
using vir::Bank;
using vir::Inst;

constexpr int kSize = 16;

// For each element of the result, which of those of two registers it is; there are `count` in each.
struct Pattern {
    uint16_t opcode;
    int (*source)(int i, int count);
};
constexpr Pattern kPatterns[] = {
    {I::kIdZip1_v, [](int i, int count) { return i % 2 * count + i / 2; }},
    {I::kIdZip2_v, [](int i, int count) { return i % 2 * count + i / 2 + count / 2; }},
    {I::kIdUzp1_v, [](int i, int /*count*/) { return 2 * i; }},
    {I::kIdUzp2_v, [](int i, int /*count*/) { return 2 * i + 1; }},
    {I::kIdTrn1_v, [](int i, int count) { return i % 2 * count + i / 2 * 2; }},
    {I::kIdTrn2_v, [](int i, int count) { return i % 2 * count + i / 2 * 2 + 1; }},
};

template <typename Source>
bool matches(const ByteMap& map, const Source& source) {
    for (int at = 0; at < kSize; ++at) {
        if (map[at] != vir::kAnyByte && map[at] != source(at)) return false;
    }
    return true;
}

}  // namespace

// Gives 0 unless one instruction with no table does it.
Reg Isa::match_pattern(const std::vector<Reg>& sources, const ByteMap& map) {
    const int last = static_cast<int>(sources.size()) - 1;
    for (const auto& [first, second] : {std::pair(0, last), std::pair(last, 0)}) {
        const auto among_both = [&, first = first, second = second](int at) {
            return (at < kSize ? first : second) * kSize + at % kSize;
        };
        for (int skipped = 1; skipped < kSize; ++skipped) {
            if (matches(map, [&](int at) { return among_both(at + skipped); }))
                return vector(
                    with_immediate(make(I::kIdExt_v, {View::Whole, 1},
                                        {{sources[first], {View::Whole, 1}}, {sources[second], {View::Whole, 1}}}),
                                   skipped));
        }
        for (int bytes = 8; bytes > 0; bytes /= 2) {
            for (const Pattern& pattern : kPatterns) {
                if (matches(map, [&](int at) {
                        return among_both(pattern.source(at / bytes, kSize / bytes) * bytes + at % bytes);
                    }))
                    return plain(pattern.opcode, bytes, sources[first], sources[second]);
            }
        }
    }
    return 0;
}

Reg Isa::shuffle(int size, const std::vector<Reg>& all_sources, const ByteMap& all_map) {
    ByteMap map = all_map;
    const std::vector<Reg> sources = vir::used_sources(size, all_sources, map);
    if (sources.empty()) return splat(code_, 8, size, 0);
    if (matches(map, [](int at) { return at; })) return sources[0];
    if (const Reg result = sources.size() <= 2 ? match_pattern(sources, map) : 0) return result;
    // An index past the table gives 0, or with tbx leaves the byte alone.
    Reg result = 0;
    for (size_t i = 0; i < sources.size(); ++i) {
        uint8_t bytes[kSize];
        for (int at = 0; at < kSize; ++at)
            bytes[at] = map[at] >= 0 && map[at] / kSize == static_cast<int>(i) ? map[at] % kSize : 0xFF;
        const Reg indices = code_.constant(Bank::Vector, bytes, kSize);
        result = result ? plain(I::kIdTbx_v, 1, result, sources[i], indices, vir::kTied)
                        : plain(I::kIdTbl_v, 1, sources[i], indices);
    }
    return result;
}

// Registers of one block are only ever permuted by bytes.
Reg Isa::permute(int width, int /*size*/, Reg source, Reg indices) {
    MH_ASSERT(width == 8);
    return plain(I::kIdTbl_v, 1, source, indices);
}

Reg Isa::look_up(int size, const std::vector<Reg>& table, Reg indices) {
    Reg result = plain(I::kIdTbl_v, 1, table[0], indices);
    for (size_t i = 1; i < table.size(); ++i) {
        indices = plain(I::kIdSub_v, 1, indices, splat(code_, 8, size, kSize));
        result = plain(I::kIdTbx_v, 1, result, table[i], indices, vir::kTied);
    }
    return result;
}

// An address has an index or a displacement; with `bytes` 0, neither. The sum is shared by the accesses around it.
Inst Isa::with_address(Inst inst, Address address, int bytes, bool is_store) {
    const bool keeps_index =
        bytes > 0 && bytes <= kSize && address.displacement == 0 && (address.scale == 1 || address.scale == bytes);
    if (!keeps_index)
        address = {code_.address_of({address.base, address.index, address.scale}), 0, 1, address.displacement,
                   address.after};
    const int64_t at = address.displacement;
    if (bytes > kSize) {
        // A pair's displacement counts up to 64 registers each way.
        const int64_t rest = floor_mod(at + 512, 1024) / kSize * kSize - 512;
        address = {code_.address_of({address.base, 0, 1, at - rest}), 0, 1, rest, address.after};
    } else if (bytes == 0 || ((at < -256 || at > 255) && (at < 0 || at % bytes != 0 || at / bytes > 4095))) {
        // Neighbours lie on both sides of a multiple of 256.
        const int64_t rest = bytes == 0 ? 0 : floor_mod(at + 128, 256) - 128;
        address = {code_.address_of({address.base, 0, 1, at - rest}), 0, 1, rest, address.after};
    }
    code_.set_address(inst, address, is_store ? vir::kMemoryResult : 0);
    if (!is_store) inst.flags |= vir::kReads;
    return inst;
}

Reg Isa::load_first(const Address& address, int bytes) {
    return vector(with_address(make(I::kIdLdr_v, {View::First, bytes}, {}), address, bytes, false));
}

Reg Isa::load(const Address& address, int /*size*/, int bytes) {
    Reg value = 0;
    for (int piece = kSize, at = 0; piece > 0; piece /= 2) {
        if ((bytes & piece) == 0) continue;
        const Reg part = load_first(address + at, piece);
        value = !value ? part
                       : vector(with_immediate(make(I::kIdIns_v, {View::Element, piece},
                                                    {{value, {}}, {part, {View::Element, piece}}}, vir::kTied),
                                               at / piece, false));
        at += piece;
    }
    return value;
}

void Isa::store(const Address& address, int /*size*/, int bytes, Reg value) {
    for (int piece = kSize, at = 0; piece > 0; piece /= 2) {
        if ((bytes & piece) == 0) continue;
        const Reg part =
            at == 0 ? value
                    : vector(with_immediate(make(I::kIdDup_v, {View::Whole, piece}, {{value, {View::Element, piece}}}),
                                            at / piece, false));
        code_.effect(with_address(make(I::kIdStr_v, {}, {{part, {View::First, piece}}}), address + at, piece, true));
        at += piece;
    }
}

void Isa::store_structures(const Address& address, int width, const std::vector<Reg>& values) {
    if (const View all{View::First, kSize}; width == 8 * kSize)
        return void(code_.effect(
            with_address(make(I::kIdStp_v, {}, {{values[0], all}, {values[1], all}}), address, 2 * kSize, true)));
    constexpr uint16_t kOpcodes[] = {I::kIdSt2_v, I::kIdSt3_v, I::kIdSt4_v};
    Inst inst = make(kOpcodes[values.size() - 2], {View::Whole, width / 8}, {});
    std::copy(values.begin(), values.end(), inst.in);
    inst.run = static_cast<uint8_t>(values.size());
    inst.flexible = static_cast<uint8_t>((1 << values.size()) - 1);
    code_.effect(with_address(inst, address, 0, true));
}

void Isa::store_or_stream(const Address& address, int size, Reg value, Reg /*streams*/) {
    store(address, size, size, value);
}

Reg Isa::load_broadcast(const Address& address, int width, int size) {
    return broadcast(width, size, load_first(address, width / 8));
}

// The arithmetic extends whole registers by itself.
Reg Isa::load_extended(const Address& /*address*/, Type /*from*/, int /*width*/, int /*size*/) { return 0; }

// Every second, third or fourth element is one register of an ld2, ld3 or ld4, which the other channels share.
// Elements as large as a register make an ldp.
Reg Isa::load_shuffled(const Address& address, int /*size*/, const ByteMap& offsets, int64_t first, int64_t end) {
    constexpr uint16_t kOpcodes[] = {I::kIdLd2_v, I::kIdLd3_v, I::kIdLd4_v};
    for (int bytes = 1; bytes <= kSize && offsets[0] >= 0; bytes *= 2) {
        for (int count = 2; count <= (bytes == kSize ? 2 : 4); ++count) {
            if (!matches(offsets, [&](int at) { return offsets[0] + at / bytes * bytes * count + at % bytes; }))
                continue;
            const int64_t start = std::min(offsets[0] - floor_mod(offsets[0] - first, int64_t{bytes} * count),
                                           end - int64_t{kSize} * count);
            const int64_t channel = (offsets[0] - start) / bytes;
            if (start < first || channel >= count || (offsets[0] - start) % bytes != 0) continue;
            const bool is_pair = bytes == kSize;
            Inst inst = is_pair ? make(I::kIdLdp_v, {View::First, kSize}, {})
                                : make(kOpcodes[count - 2], {View::Whole, bytes}, {});
            inst.run = static_cast<uint8_t>(count);
            return vector(with_address(inst, address + start, is_pair ? 2 * kSize : 0, false)) +
                   static_cast<Reg>(channel);
        }
    }
    return 0;
}

Reg Isa::gather(const Address& base, int width, int /*size*/, Reg indices) {
    const int bytes = width / 8;
    Reg value = 0;
    for (int lane = 0; lane < kSize / bytes; ++lane) {
        const Reg part =
            load_first({base.base, to_scalar(indices, bytes, lane), base.scale, base.displacement, base.after}, bytes);
        value = !value ? part
                       : vector(with_immediate(make(I::kIdIns_v, {View::Element, bytes},
                                                    {{value, {}}, {part, {View::Element, bytes}}}, vir::kTied),
                                               lane, false));
    }
    return value;
}

Reg Isa::byte_mask(int /*size*/, uint64_t /*wanted*/, Reg /*count*/) { MH_UNREACHABLE(); }
Reg Isa::load_masked(const Address& /*address*/, int /*size*/, Reg /*mask*/) { MH_UNREACHABLE(); }
void Isa::store_masked(const Address& /*address*/, int /*size*/, Reg /*mask*/, Reg /*value*/) { MH_UNREACHABLE(); }

}  // namespace mh::backend::arm64
