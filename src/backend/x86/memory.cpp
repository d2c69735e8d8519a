// Vector loads and stores on x86.
#include <asmjit/x86.h>

#include "backend/x86/isa.hpp"
#include "support/bits.hpp"

namespace mh::backend::x86 {
namespace {

namespace I = asmjit::x86::Inst;
using vir::Bank;
using vir::Inst;

uint32_t by_size(int bytes, std::initializer_list<uint32_t> opcodes) { return opcodes.begin()[floor_log2(bytes)]; }

}  // namespace

Inst Isa::with_address(Inst inst, const Address& address, int place, int bytes) {
    code_.set_address(inst, address, static_cast<int8_t>(place));
    inst.flexible = 0;
    if (place == vir::kMemoryResult) {
        inst.bytes = static_cast<uint8_t>(bytes);
    } else {
        inst.operand_bytes[place] = static_cast<uint8_t>(bytes);
        inst.flags |= vir::kReads;
    }
    return inst;
}

Reg Isa::load(const Address& address, int size, int bytes) {
    if (is_power_of_two(bytes) && bytes >= 4) {
        const uint32_t opcode = bytes == 4 ? I::kIdVmovss : bytes == 8 ? I::kIdVmovsd : I::kIdVmovups;
        // Before AVX, the other instructions can only read memory that is aligned.
        const uint16_t flags = bytes >= 16 && !legacy_ ? vir::kPlainLoad : 0;
        return vector(with_address(make(opcode, std::max(bytes, 16), {}, flags), address, 0, bytes));
    }
    if (evex_) return load_masked(address, size, byte_mask(size, low_bits(bytes), 0));
    if (bytes > 16) {
        const Reg low = load(address, 16, 16);
        Inst inst = with_immediate(make(I::kIdVinserti128, 32, {low, load(address + 16, 16, bytes - 16)}), 1);
        inst.operand_bytes[1] = 16;
        return vector(inst);
    }
    Reg value = splat(code_, 8, 16, 0);
    for (int piece = 8, at = 0; piece > 0; piece /= 2) {
        if ((bytes & piece) == 0) continue;
        const Inst inst =
            make(by_size(piece, {I::kIdVpinsrb, I::kIdVpinsrw, I::kIdVpinsrd, I::kIdVpinsrq}), 16, {value});
        value = vector(with_immediate(with_address(inst, address + at, 1, piece), at / piece));
        at += piece;
    }
    return value;
}

void Isa::store(const Address& address, int size, int bytes, Reg value) {
    if (is_power_of_two(bytes) && bytes >= 4) {
        const uint32_t opcode = bytes == 4 ? I::kIdVmovss : bytes == 8 ? I::kIdVmovsd : I::kIdVmovups;
        code_.effect(with_address(make(opcode, std::max(bytes, 16), {value}), address, vir::kMemoryResult, bytes));
        return;
    }
    if (evex_) return store_masked(address, size, byte_mask(size, low_bits(bytes), 0), value);
    if (bytes > 16) {
        store(address, 16, 16, value);
        Inst high = with_immediate(make(I::kIdVextracti128, 32, {value}), 1);
        high.bytes = 16;
        high.flexible = 0;
        return store(address + 16, 16, bytes - 16, vector(high));
    }
    for (int piece = 8, at = 0; piece > 0; piece /= 2) {
        if ((bytes & piece) == 0) continue;
        const Inst inst =
            make(by_size(piece, {I::kIdVpextrb, I::kIdVpextrw, I::kIdVpextrd, I::kIdVpextrq}), 16, {value});
        code_.effect(with_immediate(with_address(inst, address + at, vir::kMemoryResult, piece), at / piece));
        at += piece;
    }
}

void Isa::store_or_stream(const Address& address, int size, Reg value, Reg streams) {
    Inst inst = with_address(make(kStoreOrStream, size, {value, streams}), address, vir::kMemoryResult, size);
    inst.flexible = 1 << 1;
    code_.effect(inst);
}

Reg Isa::load_broadcast(const Address& address, int width, int size) {
    if (legacy_) return broadcast(width, size, load(address, size, width / 8));
    const uint32_t opcode =
        by_size(width / 8, {I::kIdVpbroadcastb, I::kIdVpbroadcastw, I::kIdVpbroadcastd, I::kIdVpbroadcastq});
    return vector(with_address(make(opcode, size, {}), address, 0, width / 8));
}

Reg Isa::load_extended(const Address& address, Type from, int width, int size) {
    // By sign, by the source's size, and by how often that is doubled.
    constexpr uint16_t kOpcodes[2][3][3] = {
        {{I::kIdVpmovzxbw, I::kIdVpmovzxbd, I::kIdVpmovzxbq}, {I::kIdVpmovzxwd, I::kIdVpmovzxwq}, {I::kIdVpmovzxdq}},
        {{I::kIdVpmovsxbw, I::kIdVpmovsxbd, I::kIdVpmovsxbq}, {I::kIdVpmovsxwd, I::kIdVpmovsxwq}, {I::kIdVpmovsxdq}},
    };
    const int ratio = width / from.bits();
    const uint32_t opcode = kOpcodes[from.is_int() ? 1 : 0][floor_log2(from.bytes())][floor_log2(ratio) - 1];
    return vector(with_address(make(opcode, size, {}), address, 0, size / ratio));
}

Reg Isa::gather(const Address& base, int width, int size, Reg indices) {
    if (legacy_) return gather_lane_by_lane(base, width / 8, indices);
    Address address = base;
    address.index = indices;
    Inst inst =
        with_address(make(width == 32 ? kGather32 : kGather64, size, {}, vir::kEarlyClobber), address, 0, width / 8);
    inst.temporary = code_.temporary(evex_ ? Bank::Mask : Bank::Vector, evex_ ? 8 : size);
    return vector(inst);
}

Reg Isa::byte_mask(int size, uint64_t wanted, Reg count) {
    if (evex_) {
        if (!count) return mask_constant(wanted);
        Reg bits = code_.emit(make(kPrefixBits, 8, {count}), Bank::Scalar);
        if (__builtin_popcountll(wanted) != size)
            bits = code_.scalar(vir::Code::And, bits, static_cast<int64_t>(wanted));
        return mask(make(I::kIdKmovq, 8, {bits}));
    }
    // The offset of each dword, or one that no count exceeds.
    int32_t offsets[8];
    for (int i = 0; i < size / 4; ++i)
        offsets[i] = count ? (wanted >> (4 * i) & 1 ? 4 * i : INT32_MAX) : -static_cast<int32_t>(wanted >> (4 * i) & 1);
    const Reg constant = code_.constant(Bank::Vector, offsets, size);
    return count ? compare(Op::Lt, Int(32), size, constant, broadcast(32, size, count)) : constant;
}

Reg Isa::load_masked(const Address& address, int size, Reg mask) {
    if (evex_) return vector(with_mask(with_address(make(I::kIdVmovdqu8, size, {}), address, 0, size), mask, true));
    return vector(with_address(make(I::kIdVpmaskmovd, size, {mask}), address, 1, size));
}

void Isa::store_masked(const Address& address, int size, Reg mask, Reg value) {
    const Inst inst = evex_ ? with_mask(make(I::kIdVmovdqu8, size, {value}), mask, false)
                            : make(I::kIdVpmaskmovd, size, {mask, value});
    code_.effect(with_address(inst, address, vir::kMemoryResult, size));
}

}  // namespace mh::backend::x86
