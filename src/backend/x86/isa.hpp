// Instruction selection for SSE4.1, AVX2 and AVX-512. Opcodes are AVX's throughout; the encoder finds the older ones.
#pragma once

#include "runtime/target.hpp"
#include "vir/isa.hpp"

namespace mh::backend::x86 {

using vir::Address;
using vir::ByteMap;
using vir::Reg;

/// Opcodes past asmjit's own, for what takes several instructions and a scratch register.
enum Pseudo : uint16_t {
    kGather32 = 0x8000,
    kGather64,
    kPrefixBits,  // the scalar whose low in[0] bits are set
    kStoreOrStream,
};

class Isa final : public vir::Isa {
public:
    Isa(vir::Builder& code, const runtime::Target& target)
        : code_(code),
          target_(target),
          evex_(target.backend == runtime::Backend::Avx512),
          legacy_(target.backend == runtime::Backend::Sse4) {}

    bool has(Op op, Type type, bool by_constant) const override;
    int vector_bytes() const override { return evex_ ? 64 : legacy_ ? 16 : 32; }
    int vector_registers() const override { return evex_ ? 32 : 16; }
    bool can_mask(int element_bytes) const override { return evex_ || (!legacy_ && element_bytes >= 4); }

    bool permutes_bytes() const override { return evex_ && target_.has(runtime::kVbmi); }

    bool prefers_sliding(int size, int bytes) const override { return size == 64 && bytes % 4 == 0; }

    Reg lanes(Op op, Type type, int size, Reg a, Reg b, Reg c) override;
    Reg multiply_add(Type type, int size, Reg a, Reg b, Reg c, int negated) override;
    Reg shift(Op op, Type type, int size, Reg a, int count) override;
    Reg zip(int width, int size, Reg low, Reg high, int half) override;
    Reg pack(Op op, Type type, int size, Reg a, Reg b) override;
    Reg convert(Op op, Type to, Type from, int size, Reg a) override;
    Reg as_vector(Reg value, int width, int size) override;
    Reg as_mask(Reg value, int width, int size) override;
    Reg any(Reg mask, int width, int size) override;
    Reg broadcast(int width, int size, Reg value) override;
    Reg to_real(Op op, Type type, Reg scalar) override;
    Reg from_real(Op op, Type to, Type from, Reg real) override;

    // In shuffle.cpp.
    Reg shuffle(int size, const std::vector<Reg>& sources, const ByteMap& map) override;
    Reg load_shuffled(const Address& address, int size, const ByteMap& offsets, int64_t first, int64_t end) override;

    Reg permute(int width, int size, Reg source, Reg indices) override;
    Reg look_up(int size, const std::vector<Reg>& table, Reg indices) override;

    // In memory.cpp.
    Reg load(const Address& address, int size, int bytes) override;
    void store(const Address& address, int size, int bytes, Reg value) override;
    void store_or_stream(const Address& address, int size, Reg value, Reg streams) override;
    Reg load_broadcast(const Address& address, int width, int size) override;
    Reg load_extended(const Address& address, Type from, int width, int size) override;
    Reg gather(const Address& base, int width, int size, Reg indices) override;
    Reg byte_mask(int size, uint64_t wanted, Reg count) override;
    Reg load_masked(const Address& address, int size, Reg mask) override;
    void store_masked(const Address& address, int size, Reg mask, Reg value) override;

private:
    /// An instruction whose vector operands have the size of its result, and whose last may be in memory.
    vir::Inst make(uint32_t opcode, int size, std::initializer_list<Reg> operands, uint16_t flags = 0) const;
    static vir::Inst with_immediate(vir::Inst inst, int64_t immediate);
    static vir::Inst with_mask(vir::Inst inst, Reg mask, bool zeroes);
    /// The address stands for operand `place`, which is `bytes` long.
    vir::Inst with_address(vir::Inst inst, const Address& address, int place, int bytes);
    Reg vector(vir::Inst inst);
    Reg mask(const vir::Inst& inst) { return code_.emit(inst, vir::Bank::Mask); }

    bool is_mask(Reg reg) const { return code_.info(reg).bank == vir::Bank::Mask; }
    bool is_splat(Reg reg, uint8_t byte) const;

    Reg mask_constant(uint64_t bits) { return code_.constant(vir::Bank::Mask, &bits, 8); }
    Reg logic(Op op, Type type, int size, Reg a, Reg b);
    Reg compare(Op op, Type type, int size, Reg a, Reg b);
    Reg select(Type type, int size, Reg condition, Reg a, Reg b);

    Reg permute_any(int size, int element, const std::vector<Reg>& sources, const ByteMap& map);
    Reg permute_dwords(int size, const std::vector<Reg>& sources, const ByteMap& map);
    Reg look_up_in_blocks(int size, const std::vector<Reg>& table, Reg indices);
    Reg join_blocks(int size, const std::vector<Reg>& sources, const ByteMap& map);
    Reg shuffle_in_blocks(int size, Reg source, const ByteMap& map);
    Reg shuffle_at_once(const std::vector<Reg>& sources, const ByteMap& map);
    Reg shuffle_in_rounds(int size, const std::vector<Reg>& sources, const ByteMap& map);

    // In stand_ins.cpp.
    Reg reorder_dwords(Reg value, int order);
    Reg extract_word(Reg value, int lane);
    Reg multiply_add_floats(Reg a, Reg b, Reg c);
    Reg multiply_add_doubles(Reg a, Reg b, Reg c);
    Reg less_in_halves(Reg a, Reg b);
    Reg shift_lane_by_lane(uint32_t opcode, int bytes, Reg value, Reg counts);
    Reg gather_lane_by_lane(Address address, int bytes, Reg indices);

    vir::Builder& code_;
    const runtime::Target target_;
    const bool evex_, legacy_;
};

}  // namespace mh::backend::x86
