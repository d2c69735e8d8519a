#include "backend/x86/emitter.hpp"

#include <asmjit/x86.h>

#include "backend/encoder.hpp"
#include "backend/x86/convention.hpp"
#include "backend/x86/isa.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::x86 {
namespace {

namespace a = asmjit::x86;
using asmjit::Imm;
using asmjit::Operand;
namespace I = a::Inst;
using vir::Bank;
using vir::Code;
using vir::Condition;
using vir::Inst;

// rax and rdx are never allocated: division and multiplication need them, and they serve as scratch.
constexpr int kSavedStackPointer = 24;
constexpr int kFrameAlignment = 64;
constexpr int kSavedVectorBytes = 16 * __builtin_popcount(kConvention.preserved_vectors);
// The shadow space and a fifth argument, which keep the stack aligned.
constexpr int kCallBytes = kConvention.shadow_bytes + (kConvention.argument_registers < 5 ? 16 : 0);

a::CondCode condition_code(Condition condition) {
    constexpr a::CondCode kCodes[] = {a::CondCode::kE,  a::CondCode::kNE, a::CondCode::kL,
                                      a::CondCode::kLE, a::CondCode::kB,  a::CondCode::kBE};
    return kCodes[static_cast<int>(condition)];
}

a::Gp scalar(int64_t number, int bytes = 8) {
    const auto id = static_cast<uint32_t>(number);
    return bytes == 8   ? a::Gp(a::gpq(id))
           : bytes == 4 ? a::Gp(a::gpd(id))
           : bytes == 2 ? a::Gp(a::gpw(id))
                        : a::Gp(a::gpb(id));
}

a::Vec vector(int64_t number, int bytes) {
    const auto id = static_cast<uint32_t>(number);
    return bytes == 64 ? a::Vec(a::zmm(id)) : bytes == 32 ? a::Vec(a::ymm(id)) : a::Vec(a::xmm(id));
}

bool is_small(const Place& place) {
    return place.kind != Place::Immediate || place.value == static_cast<int32_t>(place.value);
}

class Encoder final : public AsmjitEncoder<a::Assembler> {
public:
    Encoder(const vir::Module& module, const runtime::Target& target, bool wants_listing)
        : AsmjitEncoder(asmjit::Arch::kX64, module, wants_listing),
          target_(target),
          evex_(target.backend == runtime::Backend::Avx512),
          legacy_(target.backend == runtime::Backend::Sse4) {
        using F = asmjit::CpuFeatures::X86;
        allowed_.add(F::kSSE, F::kSSE2, F::kSSE3, F::kSSSE3, F::kSSE4_1);
        if (!legacy_) allowed_.add(F::kAVX, F::kAVX2, F::kFMA, F::kBMI, F::kBMI2, F::kLZCNT, F::kPOPCNT, F::kF16C);
        if (evex_) allowed_.add(F::kAVX512_F, F::kAVX512_BW, F::kAVX512_DQ, F::kAVX512_VL);
        if (target.has(runtime::kVbmi)) allowed_.add(F::kAVX512_VBMI);
        if (target.has(runtime::kVnni)) allowed_.add(F::kAVX512_VNNI);
    }

    uint32_t registers(Bank bank) const override {
        const bool few = target_.has(runtime::kFewRegisters);
        if (bank == Bank::Scalar) return few ? 0x1CA : 0xFFEA;
        if (bank == Bank::Mask) return !evex_ ? 0 : few ? 0x0E : 0xFE;
        return few ? (evex_ ? 0x30003 : 0xF) : evex_ ? 0xFFFFFFFF : 0xFFFF;
    }

    void begin_function() override {
        as_.align(asmjit::AlignMode::kCode, 16);
        as_.bind(body_ = as_.newLabel());
        exit_ = as_.newLabel();
    }

    // The frame's size is only known now, so the entry comes after the body and jumps back to it.
    void end_function(int frame_bytes, uint32_t scalars_used) override {
        as_.bind(exit_);
        // Nothing else orders streaming stores before what tells other threads of them.
        if (!streams_.empty()) as_.sfence();
        if (!legacy_) as_.vzeroupper();
        as_.mov(a::rsp, a::qword_ptr(a::rsp, kSavedStackPointer));
        const uint32_t saved = scalars_used & kConvention.preserved_scalars;
        preserve_vectors(false);
        for (int number = 15; number >= 0; --number) {
            if (saved >> number & 1) as_.pop(scalar(number));
        }
        as_.ret();
        emit_streams();

        as_.bind(entries_[functions_done_++]);
        for (int number = 0; number < 16; ++number) {
            if (saved >> number & 1) as_.push(scalar(number));
        }
        preserve_vectors(true);
        as_.mov(a::rax, a::rsp);
        for (; frame_bytes + kFrameAlignment > kStackPage; frame_bytes -= kStackPage) {
            as_.sub(a::rsp, kStackPage);
            as_.mov(a::qword_ptr(a::rsp), a::rax);
        }
        as_.sub(a::rsp, frame_bytes);
        as_.and_(a::rsp, -kFrameAlignment);
        for (int i = 0; i < 3; ++i) as_.mov(a::qword_ptr(a::rsp, 8 * i), scalar(kConvention.arguments[i]));
        as_.mov(a::qword_ptr(a::rsp, kSavedStackPointer), a::rax);
        as_.jmp(body_);
    }

    void move(const Place& to, const Place& from, int bytes) override {
        const uint32_t opcode = to.bank == Bank::Scalar ? I::kIdMov
                                : to.bank == Bank::Mask ? I::kIdKmovq
                                : legacy_               ? I::kIdMovaps
                                                        : I::kIdVmovaps;
        as_.emit(opcode, operand(to, bytes), operand(from, bytes));
    }

    void bind(Label label, bool is_hot_loop) override {
        if (is_hot_loop) as_.align(asmjit::AlignMode::kCode, 16);
        as_.bind(asmjit::Label(label));
    }

    void compare(const Place& left, const Place& right) override {
        const bool stays = left.kind == Place::Register || (left.kind == Place::Frame && right.kind != Place::Frame);
        const Operand first = stays ? operand(left, 8) : in_register(left, a::rax);
        as_.emit(I::kIdCmp, first, is_small(right) ? operand(right, 8) : in_register(right, a::rdx));
    }

    void jump(Label label) override { as_.jmp(asmjit::Label(label)); }

    void jump(Condition condition, bool holds, Label label) override {
        as_.j(holds ? condition_code(condition) : a::negateCond(condition_code(condition)), asmjit::Label(label));
    }

    void emit(const Inst& inst, const Placed& places) override {
        const a::Gp out = scalar(places.out.value);
        const Place &left = places.in[0], &right = places.in[1];
        switch (inst.code) {
            case Code::Target: return target(inst, places);
            case Code::Return:
                copy(a::rax, left);
                as_.jmp(exit_);
                return;
            case Code::Call:
                pass_arguments(places);
                if (!legacy_) as_.vzeroupper();
                as_.mov(a::rax, inst.immediate);
                as_.call(a::rax);
                if (kCallBytes > 0) as_.add(a::rsp, kCallBytes);
                as_.mov(out, a::rax);
                return;
            case Code::Function: as_.lea(out, a::ptr(entries_[inst.immediate])); return;
            case Code::Add: return arithmetic(I::kIdAdd, out, left, right);
            case Code::Sub: return arithmetic(I::kIdSub, out, left, right);
            case Code::Mul: return arithmetic(I::kIdImul, out, left, right);
            case Code::And: return arithmetic(I::kIdAnd, out, left, right);
            case Code::Or: return arithmetic(I::kIdOr, out, left, right);
            case Code::Xor: return arithmetic(I::kIdXor, out, left, right);
            case Code::Shl: return shift(I::kIdShl, I::kIdShlx, out, left, right);
            case Code::Shr: return shift(I::kIdShr, I::kIdShrx, out, left, right);
            case Code::Sar: return shift(I::kIdSar, I::kIdSarx, out, left, right);
            case Code::MulHigh:
                copy(a::rax, left);
                as_.emit(I::kIdMul, a::rdx, a::rax, not_immediate(right, a::rdx));
                as_.mov(out, a::rdx);
                return;
            case Code::Divide: return divide(out, left, right);
            case Code::Popcount: return count_ones(out, left);
            case Code::Clz: return count_leading_zeros(out, left);
            case Code::Extend:
                return extend(inst, out,
                              left.kind == Place::Immediate ? scalar(in_register(left, a::rax).id(), inst.bytes)
                                                            : operand(left, inst.bytes));
            case Code::Load: return extend(inst, out, memory(inst, places, inst.bytes));
            case Code::Store:
                as_.mov(memory(inst, places, inst.bytes), scalar(in_register(left, a::rax).id(), inst.bytes));
                return;
            case Code::Address: as_.lea(out, memory(inst, places, 0)); return;
            case Code::Prefetch:
                as_.emit(inst.immediate != 0 ? a::Inst::kIdPrefetcht1 : a::Inst::kIdPrefetcht0,
                         memory(inst, places, 0));
                return;
            case Code::Compare:
                compare(left, right);
                as_.set(condition_code(inst.condition), a::al);
                as_.movzx(out.r32(), a::al);
                return;
            case Code::Choose: return choose(inst, places);
            default: MH_UNREACHABLE();
        }
    }

private:
    /// A store that may bypass the caches. That way lies out of line, as it waits for memory anyway.
    struct Stream {
        asmjit::Label start, plain, done;
        a::Mem address;
        a::Vec value;
    };

    /// Pushes or pops all the vector registers that the convention preserves, while their upper halves are clear.
    void preserve_vectors(bool saves) {
        if (kSavedVectorBytes == 0) return;
        if (saves) as_.sub(a::rsp, kSavedVectorBytes);
        int offset = 0;
        for (uint32_t rest = kConvention.preserved_vectors; rest != 0; rest &= rest - 1, offset += 16) {
            const a::Xmm reg = a::xmm(__builtin_ctz(rest));
            saves ? as_.movups(a::ptr(a::rsp, offset), reg) : as_.movups(reg, a::ptr(a::rsp, offset));
        }
        if (!saves) as_.add(a::rsp, kSavedVectorBytes);
    }

    /// The arguments are constants or in the frame, so they are all read before the stack pointer moves.
    void pass_arguments(const Placed& places) {
        int count = 0;
        for (; places.in[count].kind != Place::None; ++count) {
            copy(count < kConvention.argument_registers ? scalar(kConvention.arguments[count]) : a::Gp(a::rax),
                 places.in[count]);
        }
        if (kCallBytes > 0) as_.sub(a::rsp, kCallBytes);
        if (count > kConvention.argument_registers) as_.mov(a::qword_ptr(a::rsp, kConvention.shadow_bytes), a::rax);
    }

    Operand operand(const Place& place, int bytes) const {
        switch (place.kind) {
            case Place::Frame: return a::ptr(a::rsp, static_cast<int32_t>(place.value), bytes);
            case Place::Pool: return a::ptr(pool_, static_cast<int32_t>(place.value), bytes);
            case Place::Immediate: return Imm(place.value);
            default: break;
        }
        if (place.bank == Bank::Mask) return a::k(static_cast<uint32_t>(place.value));
        return place.bank == Bank::Scalar ? Operand(scalar(place.value, bytes)) : Operand(vector(place.value, bytes));
    }

    static a::Mem memory(const Inst& inst, const Placed& places, int bytes) {
        const a::Gp base = inst.has(vir::kInFrame) ? a::Gp(a::rsp) : scalar(places.in[vir::kBase].value);
        const Place& index = places.in[vir::kIndex];
        if (index.kind == Place::None) return a::ptr(base, inst.displacement, bytes);
        const auto shift = static_cast<uint32_t>(floor_log2(inst.scale));
        return index.bank == Bank::Scalar ? a::ptr(base, scalar(index.value), shift, inst.displacement, bytes)
                                          : a::ptr(base, vector(index.value, inst.bytes), shift, inst.displacement);
    }

    void copy(const a::Gp& to, const Place& from) {
        if (!from.is_register(to.id())) as_.emit(I::kIdMov, to, operand(from, 8));
    }

    a::Gp in_register(const Place& place, const a::Gp& scratch) {
        if (place.kind == Place::Register) return scalar(place.value);
        copy(scratch, place);
        return scratch;
    }

    Operand not_immediate(const Place& place, const a::Gp& scratch) {
        return place.kind == Place::Immediate ? in_register(place, scratch) : operand(place, 8);
    }

    void arithmetic(uint32_t opcode, const a::Gp& out, Place left, Place right) {
        if (opcode != I::kIdSub && (right.is_register(out.id()) || left.kind == Place::Immediate))
            std::swap(left, right);
        const Operand second = is_small(right) ? operand(right, 8) : in_register(right, a::rdx);
        if (opcode == I::kIdImul && second.isImm()) {
            if (is_power_of_two(right.value))
                return shift(I::kIdShl, 0, out, left, {Place::Immediate, Bank::Scalar, floor_log2(right.value)});
            as_.emit(opcode, out, not_immediate(left, a::rax), second);
            return;
        }
        const a::Gp work = right.is_register(out.id()) && !left.is_register(out.id()) ? a::Gp(a::rax) : out;
        copy(work, left);
        as_.emit(opcode, work, second);
        if (work != out) as_.mov(out, work);
    }

    void shift(uint32_t by_constant, uint32_t by_register, const a::Gp& out, const Place& value, const Place& count) {
        if (count.kind == Place::Immediate) {
            copy(out, value);
            as_.emit(by_constant, out, Imm(count.value & 63));
        } else if (legacy_) {
            // The count has to be in cl, which is borrowed.
            copy(a::rax, value);
            as_.mov(a::rdx, a::rcx);
            copy(a::rcx, count);
            as_.emit(by_constant, a::rax, a::cl);
            as_.mov(a::rcx, a::rdx);
            as_.mov(out, a::rax);
        } else {
            const Operand source = not_immediate(value, a::rax);
            as_.emit(by_register, out, source, in_register(count, a::rdx));
        }
    }

    void count_ones(const a::Gp& out, const Place& value) {
        if (!legacy_) {
            as_.emit(I::kIdPopcnt, out, not_immediate(value, a::rax));
            return;
        }
        // Neighbouring fields are added, into fields twice as wide.
        copy(out, value);
        for (int width = 1; width < 64; width *= 2) {
            as_.mov(a::rdx, UINT64_MAX / ((uint64_t{1} << width) + 1));
            as_.mov(a::rax, out);
            as_.shr(a::rax, width);
            as_.and_(a::rax, a::rdx);
            as_.and_(out, a::rdx);
            as_.add(out, a::rax);
        }
    }

    void count_leading_zeros(const a::Gp& out, const Place& value) {
        as_.emit(legacy_ ? I::kIdBsr : I::kIdLzcnt, out, not_immediate(value, a::rax));
        if (!legacy_) return;
        // That gave the top bit's number, and only a flag if there is none.
        as_.mov(a::eax, 64 ^ 63);
        as_.cmovz(out, a::rax);
        as_.xor_(out, 63);
    }

    void divide(const a::Gp& out, const Place& dividend, const Place& divisor) {
        copy(a::rax, dividend);
        const Operand by = not_immediate(divisor, out);
        as_.xor_(a::edx, a::edx);
        as_.emit(I::kIdDiv, a::rdx, a::rax, by);
        as_.mov(out, a::rax);
    }

    void extend(const Inst& inst, const a::Gp& out, const Operand& source) {
        const bool is_signed = inst.has(vir::kSigned);
        const uint32_t opcode = inst.bytes == 8   ? I::kIdMov
                                : inst.bytes == 4 ? (is_signed ? I::kIdMovsxd : I::kIdMov)
                                : is_signed       ? I::kIdMovsx
                                                  : I::kIdMovzx;
        as_.emit(opcode, is_signed || inst.bytes == 8 ? out : a::Gp(out.r32()), source);
    }

    void choose(const Inst& inst, const Placed& places) {
        const a::Gp out = scalar(places.out.value);
        compare(places.in[0], places.in[1]);
        const bool starts_true = places.in[2].is_register(out.id()) ||
                                 (places.in[2].kind == Place::Immediate && !places.in[3].is_register(out.id()));
        const Operand other = not_immediate(places.in[starts_true ? 3 : 2], a::rax);
        copy(out, places.in[starts_true ? 2 : 3]);
        const a::CondCode code = condition_code(inst.condition);
        as_.emit(I::cmovccFromCond(starts_true ? a::negateCond(code) : code), out, other);
    }

    void gather(const Inst& inst, const Placed& places) {
        const uint32_t opcode = inst.opcode == kGather32 ? I::kIdVpgatherdd : I::kIdVpgatherqq;
        const a::Vec out = vector(places.out.value, inst.bytes);
        const Operand all = operand(places.temporary, inst.bytes);
        // Clearing the result spares the gather from waiting for whatever was there.
        as_.emit(evex_ ? I::kIdVpxord : I::kIdVpxor, out, out, out);
        as_.emit(evex_ ? I::kIdKxnorw : I::kIdVpcmpeqd, all, all, all);
        if (evex_) as_.setExtraReg(all.as<a::KReg>());
        evex_ ? as_.emit(opcode, out, memory(inst, places, 0)) : as_.emit(opcode, out, memory(inst, places, 0), all);
    }

    void store_or_stream(const Inst& inst, const Placed& places) {
        const Stream& stream =
            streams_.emplace_back(Stream{as_.newLabel(), as_.newLabel(), as_.newLabel(),
                                         memory(inst, places, inst.bytes), vector(places.in[0].value, inst.bytes)});
        as_.emit(I::kIdCmp, not_immediate(places.in[1], a::rax), Imm(0));
        as_.jne(stream.start);
        as_.bind(stream.plain);
        as_.emit(encodable(I::kIdVmovups), stream.address, stream.value);
        as_.bind(stream.done);
    }

    void emit_streams() {
        for (const Stream& stream : std::exchange(streams_, {})) {
            as_.bind(stream.start);
            as_.lea(a::rax, stream.address);
            as_.test(a::al, stream.value.size() - 1);
            as_.jnz(stream.plain);
            as_.emit(encodable(I::kIdVmovntps), stream.address, stream.value);
            as_.jmp(stream.done);
        }
    }

    void target(const Inst& inst, const Placed& places) {
        if (inst.opcode == kGather32 || inst.opcode == kGather64) return gather(inst, places);
        if (inst.opcode == kPrefixBits) {
            as_.mov(a::rax, -1);
            as_.bzhi(scalar(places.out.value), a::rax, scalar(places.in[0].value));
            return;
        }
        if (inst.opcode == kStoreOrStream) return store_or_stream(inst, places);
        Operand operands[6];
        size_t count = 0;
        operands[count++] =
            inst.memory == vir::kMemoryResult ? memory(inst, places, inst.bytes) : operand(places.out, inst.bytes);
        for (int i = inst.has(vir::kTied) ? 1 : 0; i < 3; ++i) {
            if (inst.memory == i) operands[count++] = memory(inst, places, inst.operand_bytes[i]);
            if (inst.in[i]) operands[count++] = operand(places.in[i], inst.operand_bytes[i]);
        }
        if (inst.has(vir::kHasImmediate)) operands[count++] = Imm(inst.immediate);
        asmjit::BaseInst full(encodable(inst.opcode), inst.has(vir::kZeroMasked) ? asmjit::InstOptions::kX86_ZMask
                                                                                 : asmjit::InstOptions::kNone);
        if (inst.in[vir::kMask]) full.setExtraReg(a::k(static_cast<uint32_t>(places.in[vir::kMask].value)));
        check_features(full, operands, count, inst.bytes);
        as_.emitInst(full, operands, count);
    }

    // An instruction that is older than AVX has the same name without the v.
    uint32_t encodable(uint32_t opcode) {
        if (!legacy_) return opcode;
        uint32_t& older = older_opcodes_[opcode];
        if (older == 0) {
            asmjit::String name;
            asmjit::InstAPI::instIdToString(asmjit::Arch::kX64, opcode, name);
            older = asmjit::InstAPI::stringToInstId(asmjit::Arch::kX64, name.data() + 1, name.size() - 1);
            MH_ASSERT(older != 0);
        }
        return older;
    }

    // Against the assembler's own tables, so that a row of ours that is wrong for some processor fails on every one.
    void check_features(const asmjit::BaseInst& inst, const Operand* operands, size_t count, int bytes) {
        if (!checked_.insert(uint64_t{inst.id()} << 16 | bytes << 1 | (inst.hasExtraReg() ? 1 : 0))) return;
        asmjit::CpuFeatures needed;
        MH_ASSERT(asmjit::InstAPI::queryFeatures(asmjit::Arch::kX64, inst, operands, count, &needed) ==
                  asmjit::kErrorOk);
        // asmjit also names the VEX form of VNNI, which it does not choose unless asked to.
        needed.remove(asmjit::CpuFeatures::X86::kAVX_VNNI);
        MH_ASSERT(allowed_.hasAll(needed));
    }

    const runtime::Target target_;
    const bool evex_, legacy_;
    asmjit::Label body_, exit_;
    std::vector<Stream> streams_;
    asmjit::CpuFeatures allowed_;
    IdSet checked_;
    IdMap<uint32_t> older_opcodes_;
};

}  // namespace

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing) {
    return Encoder(module, target, wants_listing).encode(module);
}

}  // namespace mh::backend::x86
