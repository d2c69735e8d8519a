// Instruction selection for NEON. Lane ops come one at a time, and each looks at how its operands were made: a product
// of two extended halves is one umull, and a sum with that one umlal. What is then unused is dropped.
#pragma once

#include "runtime/target.hpp"
#include "vir/isa.hpp"

namespace mh::backend::arm64 {

using vir::Address;
using vir::ByteMap;
using vir::Reg;

/// How an instruction sees a register. It is kept in Inst::operand_bytes and Inst::result_view.
struct View {
    enum Kind : uint8_t {
        Whole,    // 16 bytes of elements
        Low,      // 8 bytes of them
        First,    // one element, as a register of its own
        Element,  // the one that Inst::immediate numbers
        Quad,     // its first four bytes, for a dot product
        General,  // a scalar register
    };
    Kind kind;
    /// Of an element.
    int bytes;

    uint8_t code() const { return static_cast<uint8_t>(kind << 5 | bytes); }
    static View of(uint8_t code) { return {static_cast<Kind>(code >> 5), code & 31}; }
};

/// An opcode past asmjit's own: bsl, bit or bif, whichever overwrites the operand that is no longer needed.
constexpr uint16_t kSelect = 0x8000;

class Isa final : public vir::Isa {
public:
    Isa(vir::Builder& code, const runtime::Target& target) : code_(code), target_(target) {}

    bool has(Op op, Type type, bool by_constant) const override;
    int vector_bytes() const override { return 16; }
    int vector_registers() const override { return 32; }
    bool can_mask(int /*element_bytes*/) const override { return false; }
    bool permutes_bytes() const override { return false; }
    bool prefers_sliding(int /*size*/, int /*bytes*/) const override { return false; }
    bool converts_with_saturation() const override { return true; }
    bool has_structures() const override { return true; }

    Reg lanes(Op op, Type type, int size, Reg a, Reg b, Reg c) override;
    Reg multiply_add(Type type, int size, Reg a, Reg b, Reg c, int negated) override;
    Reg shift(Op op, Type type, int size, Reg a, int count) override;
    Reg zip(int width, int size, Reg low, Reg high, int half) override;
    Reg pack(Op op, Type type, int size, Reg a, Reg b) override;
    Reg convert(Op op, Type to, Type from, int size, Reg a) override;
    Reg as_vector(Reg value, int /*width*/, int /*size*/) override { return value; }
    Reg as_mask(Reg value, int /*width*/, int /*size*/) override { return value; }
    Reg any(Reg mask, int width, int size) override;
    Reg broadcast(int width, int size, Reg value) override;
    Reg to_real(Op op, Type type, Reg scalar) override;
    Reg from_real(Op op, Type to, Type from, Reg real) override;

    // In memory.cpp.
    Reg shuffle(int size, const std::vector<Reg>& sources, const ByteMap& map) override;
    Reg permute(int width, int size, Reg source, Reg indices) override;
    Reg look_up(int size, const std::vector<Reg>& table, Reg indices) override;
    Reg load(const Address& address, int size, int bytes) override;
    void store(const Address& address, int size, int bytes, Reg value) override;
    void store_structures(const Address& address, int width, const std::vector<Reg>& values) override;
    void store_or_stream(const Address& address, int size, Reg value, Reg streams) override;
    Reg load_broadcast(const Address& address, int width, int size) override;
    Reg load_extended(const Address& address, Type from, int width, int size) override;
    Reg load_shuffled(const Address& address, int size, const ByteMap& offsets, int64_t first, int64_t end) override;
    Reg gather(const Address& base, int width, int size, Reg indices) override;
    Reg byte_mask(int size, uint64_t wanted, Reg count) override;
    Reg load_masked(const Address& address, int size, Reg mask) override;
    void store_masked(const Address& address, int size, Reg mask, Reg value) override;

private:
    struct Operand {
        Reg reg;
        View view;
    };
    /// A register's lanes as one half of another's, extended. Those of a constant are in both halves.
    struct Narrow {
        Reg reg = 0;
        bool is_signed = false, is_unsigned = false;
        int half = -1;
    };

    static vir::Inst make(uint32_t opcode, View result, std::initializer_list<Operand> operands, uint16_t flags = 0);
    static vir::Inst with_immediate(vir::Inst inst, int64_t immediate, bool is_operand = true);
    Reg vector(const vir::Inst& inst) { return code_.emit(inst, vir::Bank::Vector); }
    /// All registers are whole, with elements of this size.
    Reg plain(uint32_t opcode, int bytes, Reg a, Reg b = 0, Reg c = 0, uint16_t flags = 0);
    /// The instruction that made it, if its operands are sure to hold the same now; else one with no opcode.
    vir::Inst origin(Reg reg) const;
    /// Whether it is a constant with the same in all lanes of this size.
    bool is_splat(Reg reg, int bytes, uint64_t& word) const;
    bool is_zero(Reg reg) const;

    Narrow narrow(Reg reg, int bytes);
    /// `opcodes` are for unsigned and signed, each for the low and the high half. 0 unless both are extended alike.
    Reg widening(const uint16_t (&opcodes)[4], int bytes, Reg sum, Reg a, Reg b);
    Reg accumulate(bool subtracts, int bytes, Reg sum, Reg term);
    Reg add(bool subtracts, int bytes, Reg a, Reg b);
    Reg multiply_high(Type type, Reg a, Reg b);
    Reg extreme(Op op, int bytes, Reg a, Reg b);
    Reg select(Reg mask, Reg a, Reg b);
    /// Sets `lane` to the register whose first element fills `reg`, if there is one.
    bool is_broadcast(Reg reg, int bytes, Reg& lane) const;
    Reg to_scalar(Reg reg, int bytes, int lane);

    vir::Inst with_address(vir::Inst inst, Address address, int bytes, bool is_store);
    Reg load_first(const Address& address, int bytes);
    Reg match_pattern(const std::vector<Reg>& sources, const ByteMap& map);

    vir::Builder& code_;
    const runtime::Target target_;
};

}  // namespace mh::backend::arm64
