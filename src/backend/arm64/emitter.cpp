#include "backend/arm64/emitter.hpp"

#include <asmjit/core.h>
// Debian's package has no <asmjit/a64.h>.
#include <asmjit/arm/a64assembler.h>
#include <asmjit/arm/a64utils.h>

#include "backend/arm64/isa.hpp"
#include "backend/encoder.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::arm64 {
namespace {

namespace a = asmjit::a64;
using asmjit::Imm;
using asmjit::Operand;
using I = a::Inst;
using vir::Bank;
using vir::Code;
using vir::Condition;
using vir::Inst;

// These are never allocated, and neither is x18, which some systems keep for themselves.
constexpr a::GpX kLeft = a::x15, kRight = a::x16, kFar = a::x17, kPool = a::x28;
// The frame record, x19 to x28, and the low halves of v8 to v15.
constexpr int kSavedBytes = 160;
constexpr int kPage = 4096;
// How far a conditional branch reaches.
constexpr size_t kMostCodeBytes = 1 << 20;

a::CondCode condition_code(Condition condition, bool holds = true) {
    constexpr a::CondCode kCodes[] = {a::CondCode::kEQ, a::CondCode::kNE, a::CondCode::kLT,
                                      a::CondCode::kLE, a::CondCode::kLO, a::CondCode::kLS};
    return holds ? kCodes[static_cast<int>(condition)] : a::negateCond(kCodes[static_cast<int>(condition)]);
}

a::GpX scalar(const Place& place) { return a::x(static_cast<uint32_t>(place.value)); }

Operand register_as(int64_t number, View view, int64_t element = 0) {
    const a::VecV v = a::v(static_cast<uint32_t>(number));
    const int size = floor_log2(view.bytes);
    const auto pick = [&](std::initializer_list<Operand> sizes) { return sizes.begin()[size]; };
    const auto index = static_cast<uint32_t>(element);
    switch (view.kind) {
        case View::Whole: return pick({v.b16(), v.h8(), v.s4(), v.d2()});
        case View::Low: return pick({v.b8(), v.h4(), v.s2()});
        case View::First: return pick({v.b(), v.h(), v.s(), v.d(), v.q()});
        case View::Element: return pick({v.b(index), v.h(index), v.s(index), v.d(index)});
        case View::Quad: return v.b4(0);
        default: return view.bytes == 8 ? Operand(a::x(v.id())) : Operand(a::w(v.id()));
    }
}

class Encoder final : public AsmjitEncoder<a::Assembler> {
public:
    Encoder(const vir::Module& module, const runtime::Target& target, bool wants_listing)
        : AsmjitEncoder(asmjit::Arch::kAArch64, module, wants_listing), target_(target) {}

    uint32_t registers(Bank bank) const override {
        const bool few = target_.has(runtime::kFewRegisters);
        return bank == Bank::Scalar ? (few ? 0x80007 : 0x0FF87FFF)
               : bank == Bank::Mask ? 0
               : few                ? 0xF0000100
                                    : 0xFFFFFFFF;
    }

    void begin_function() override {
        as_.bind(body_ = as_.newLabel());
        exit_ = as_.newLabel();
        vectors_used_ = 0;
    }

    // The frame's size is only known now, so the entry comes after the body and jumps back to it.
    void end_function(int frame_bytes, uint32_t scalars_used) override {
        if (as_.offset() > kMostCodeBytes - kPage)
            fail({}, "The pipeline needs more than ", kMostCodeBytes, " bytes of code. Unroll or inline less.");
        const auto each_saved = [&](uint32_t of_scalars, uint32_t of_vectors) {
            for (uint32_t i = 0; i < 10; i += 2) {
                if (i == 8 || (scalars_used >> (19 + i) & 3) != 0)
                    as_.emit(of_scalars, a::x(19 + i), a::x(20 + i), a::ptr(a::sp, static_cast<int>(16 + 8 * i)));
                if (i < 8 && (vectors_used_ >> (8 + i) & 3) != 0)
                    as_.emit(of_vectors, a::d(8 + i), a::d(9 + i), a::ptr(a::sp, static_cast<int>(96 + 8 * i)));
            }
        };
        as_.bind(exit_);
        as_.mov(a::sp, a::x29);
        each_saved(I::kIdLdp, I::kIdLdp_v);
        as_.ldp(a::x29, a::x30, a::ptr_post(a::sp, kSavedBytes));
        as_.ret(a::x30);

        as_.bind(entries_[functions_done_++]);
        as_.stp(a::x29, a::x30, a::ptr_pre(a::sp, -kSavedBytes));
        as_.mov(a::x29, a::sp);
        each_saved(I::kIdStp, I::kIdStp_v);
        // Each page is touched in turn, so that an overflow meets the stack's guard page.
        for (; frame_bytes > kPage; frame_bytes -= kPage) {
            as_.sub(a::sp, a::sp, kPage);
            as_.str(a::x0, a::ptr(a::sp));
        }
        as_.sub(kLeft, a::sp, frame_bytes);
        as_.and_(a::sp, kLeft, ~uint64_t{63});
        for (uint32_t i = 0; i < 3; ++i) as_.str(a::x(i), a::ptr(a::sp, static_cast<int>(8 * i)));
        as_.adr(kPool, pool_);
        as_.b(body_);
    }

    void move(const Place& to, const Place& from, int /*bytes*/) override {
        const bool is_scalar = to.bank == Bank::Scalar;
        const View view = is_scalar ? View{View::General, 8} : View{View::First, 16};
        if (to.kind != Place::Register) {
            as_.emit(is_scalar ? I::kIdStr : I::kIdStr_v, operand(from, view), at(a::sp, to.value, view.bytes));
        } else if (from.kind == Place::Immediate) {
            as_.mov(scalar(to), from.value);
        } else if (from.kind == Place::Register) {
            const View all = is_scalar ? view : View{View::Whole, 1};
            as_.emit(is_scalar ? I::kIdMov : I::kIdMov_v, operand(to, all), operand(from, all));
        } else {
            const a::Mem source = at(from.kind == Place::Pool ? kPool : a::sp, from.value, view.bytes);
            as_.emit(is_scalar ? I::kIdLdr : I::kIdLdr_v, operand(to, view), source);
        }
    }

    void bind(Label label, bool /*is_hot_loop*/) override { as_.bind(asmjit::Label(label)); }

    void compare(const Place& left, const Place& right) override {
        const a::GpX first = in_register(left, kLeft);
        const bool is_small = right.kind == Place::Immediate && right.value >= 0 && right.value < kPage;
        as_.emit(I::kIdCmp, first, is_small ? Operand(Imm(right.value)) : in_register(right, kRight));
    }

    void jump(Label label) override { as_.b(asmjit::Label(label)); }
    void jump(Condition condition, bool holds, Label label) override {
        as_.b(condition_code(condition, holds), asmjit::Label(label));
    }

    void emit(const Inst& inst, const Placed& places) override {
        const a::GpX out = scalar(places.out);
        const Place &left = places.in[0], &right = places.in[1];
        switch (inst.code) {
            case Code::Target: return target(inst, places);
            case Code::Return:
                copy(a::x0, left);
                as_.b(exit_);
                return;
            case Code::Call:
                for (uint32_t i = 0; places.in[i].kind != Place::None; ++i) copy(a::x(i), places.in[i]);
                as_.mov(kLeft, inst.immediate);
                as_.blr(kLeft);
                as_.mov(out, a::x0);
                return;
            case Code::Function: as_.adr(out, entries_[inst.immediate]); return;
            case Code::Popcount: return count_bits(out, left);
            case Code::Clz: as_.clz(out, in_register(left, kLeft)); return;
            case Code::Extend:
                as_.emit(inst.has(vir::kSigned) ? I::kIdSbfm : I::kIdUbfm, out, in_register(left, kLeft), Imm(0),
                         Imm(8 * inst.bytes - 1));
                return;
            case Code::Load: return load(inst, places);
            case Code::Store: {
                constexpr uint32_t kOpcodes[] = {I::kIdStrb, I::kIdStrh, I::kIdStr, I::kIdStr};
                const a::GpX value = in_register(left, kLeft);
                as_.emit(kOpcodes[floor_log2(inst.bytes)], inst.bytes == 8 ? Operand(value) : value.w(),
                         memory(inst, places, inst.bytes));
                return;
            }
            case Code::Address: return void(add_to(out, with_index(inst, places, out), inst.displacement));
            case Code::Prefetch: return prefetch(inst, places);
            case Code::Compare:
                compare(left, right);
                as_.cset(out, Imm(condition_code(inst.condition)));
                return;
            case Code::Choose: {
                compare(left, right);
                const a::GpX chosen = in_register(places.in[2], kLeft);
                as_.csel(out, chosen, in_register(places.in[3], kRight), Imm(condition_code(inst.condition)));
                return;
            }
            default: return arithmetic(inst.code, out, left, right);
        }
    }

private:
    Operand operand(const Place& place, View view, int64_t element = 0) {
        if (place.bank == Bank::Vector) vectors_used_ |= 1U << place.value;
        return register_as(place.value, view, element);
    }

    void copy(const a::GpX& to, const Place& from) {
        if (!from.is_register(to.id())) move({Place::Register, Bank::Scalar, to.id()}, from, 8);
    }

    a::GpX in_register(const Place& place, const a::GpX& scratch) {
        if (place.kind == Place::Register) return scalar(place);
        copy(scratch, place);
        return scratch;
    }

    a::GpX add_to(const a::GpX& out, const a::GpX& base, int64_t value) {
        if (value == 0 && out == base) return out;
        if (value > -kPage * kPage && value < kPage * kPage) {
            const int64_t size = std::abs(value), low = size % kPage;
            const uint32_t opcode = value < 0 ? I::kIdSub : I::kIdAdd;
            if (size != low) as_.emit(opcode, out, base, Imm(size - low));
            if (size == low || low != 0) as_.emit(opcode, out, size == low ? base : out, Imm(low));
            return out;
        }
        // Only the scratch registers are ever a base of this, and never the stack's, whose frame is small.
        const a::GpX far = base == kFar ? kRight : kFar;
        as_.mov(far, value);
        as_.add(out, base, far);
        return out;
    }

    a::Mem at(const a::GpX& base, int64_t offset, int bytes) {
        const bool fits =
            (offset >= -256 && offset < 256) || (offset >= 0 && offset % bytes == 0 && offset / bytes < kPage);
        return fits ? a::ptr(base, static_cast<int32_t>(offset)) : a::ptr(add_to(kFar, base, offset));
    }

    a::GpX with_index(const Inst& inst, const Placed& places, const a::GpX& sum) {
        const a::GpX base = inst.has(vir::kInFrame) ? a::sp : scalar(places.in[vir::kBase]);
        if (places.in[vir::kIndex].kind == Place::None) return base;
        as_.add(sum, base, scalar(places.in[vir::kIndex]), a::lsl(floor_log2(inst.scale)));
        return sum;
    }

    a::Mem memory(const Inst& inst, const Placed& places, int bytes) {
        const Place& index = places.in[vir::kIndex];
        if (index.kind != Place::None && inst.displacement == 0 && (inst.scale == 1 || inst.scale == bytes))
            return a::ptr(scalar(places.in[vir::kBase]), scalar(index), a::lsl(floor_log2(inst.scale)));
        return at(with_index(inst, places, kFar), inst.displacement, bytes);
    }

    void load(const Inst& inst, const Placed& places) {
        constexpr uint32_t kOpcodes[2][4] = {{I::kIdLdrb, I::kIdLdrh, I::kIdLdr, I::kIdLdr},
                                             {I::kIdLdrsb, I::kIdLdrsh, I::kIdLdrsw, I::kIdLdr}};
        const bool is_signed = inst.has(vir::kSigned);
        const a::GpX out = scalar(places.out);
        as_.emit(kOpcodes[is_signed ? 1 : 0][floor_log2(inst.bytes)],
                 is_signed || inst.bytes == 8 ? Operand(out) : out.w(), memory(inst, places, inst.bytes));
    }

    // This version of asmjit has no prfm. The hint is pldl1keep or pldl2keep, and the offset counts eight bytes.
    void prefetch(const Inst& inst, const Placed& places) {
        constexpr uint32_t kByOffset = 0xF9800000, kByIndex = 0xF8A06800;
        const uint32_t hint = inst.immediate != 0 ? 2 : 0;
        const Place& index = places.in[vir::kIndex];
        if (index.kind != Place::None && inst.scale == 1 && inst.displacement == 0)
            return void(
                as_.embedUInt32(kByIndex | scalar(index).id() << 16 | scalar(places.in[vir::kBase]).id() << 5 | hint));
        const bool is_near = inst.displacement >= 0 && inst.displacement < 8 * kPage;
        const a::GpX sum = with_index(inst, places, kFar), base = is_near ? sum : add_to(kFar, sum, inst.displacement);
        as_.embedUInt32(kByOffset | (is_near ? inst.displacement / 8 : 0) << 10 | base.id() << 5 | hint);
    }

    // Only vectors can count bits, so one is borrowed.
    void count_bits(const a::GpX& out, const Place& value) {
        const a::GpX bits = in_register(value, kLeft);
        as_.str(a::q0, a::ptr_pre(a::sp, -16));
        as_.fmov(a::d0, bits);
        as_.cnt(a::v0.b8(), a::v0.b8());
        as_.addv(a::b0, a::v0.b8());
        as_.fmov(out, a::d0);
        as_.ldr(a::q0, a::ptr_post(a::sp, 16));
    }

    void arithmetic(Code code, const a::GpX& out, Place left, Place right) {
        constexpr uint32_t kOpcodes[] = {I::kIdAdd, I::kIdSub, I::kIdMul, I::kIdAnd,   I::kIdOrr, I::kIdEor,
                                         I::kIdLsl, I::kIdLsr, I::kIdAsr, I::kIdUmulh, I::kIdUdiv};
        const bool shifts = code >= Code::Shl && code <= Code::Sar, is_logic = code >= Code::And && code <= Code::Xor;
        if (left.kind == Place::Immediate && !shifts && code != Code::Sub && code != Code::Divide)
            std::swap(left, right);
        const uint32_t opcode = kOpcodes[static_cast<int>(code) - static_cast<int>(Code::Add)];
        const a::GpX first = in_register(left, kLeft);
        const int64_t value = right.value;
        if (right.kind != Place::Immediate) {
            as_.emit(opcode, out, first, in_register(right, kRight));
        } else if ((code == Code::Add || code == Code::Sub) && value != INT64_MIN) {
            add_to(out, first, code == Code::Add ? value : -value);
        } else if (shifts || (code == Code::Mul && value > 0 && is_power_of_two(value))) {
            as_.emit(shifts ? opcode : I::kIdLsl, out, first, Imm(shifts ? value & 63 : floor_log2(value)));
        } else if (code == Code::Mul && value > 2 && is_power_of_two(value - 1)) {
            as_.add(out, first, first, a::lsl(floor_log2(value - 1)));
        } else {
            const bool fits = is_logic && asmjit::a64::Utils::isLogicalImm(value, 64);
            as_.emit(opcode, out, first, fits ? Operand(Imm(value)) : in_register(right, kRight));
        }
    }

    void select(const Placed& places) {
        const auto all = [&](const Place& place) { return operand(place, {View::Whole, 1}); };
        const Place &mask = places.in[0], &chosen = places.in[1], &other = places.in[2];
        if (other.is_register(places.out.value)) return void(as_.emit(I::kIdBit_v, all(other), all(chosen), all(mask)));
        if (chosen.is_register(places.out.value))
            return void(as_.emit(I::kIdBif_v, all(chosen), all(other), all(mask)));
        if (!mask.is_register(places.out.value)) move(places.out, mask, 16);
        as_.emit(I::kIdBsl_v, all(places.out), all(chosen), all(other));
    }

    void target(const Inst& inst, const Placed& places) {
        if (inst.opcode == kSelect) return select(places);
        const View result = View::of(inst.result_view);
        const bool is_store = inst.memory == vir::kMemoryResult;
        Operand operands[6];
        size_t count = 0;
        for (int i = 0; i < inst.run; ++i)
            operands[count++] =
                operand(is_store ? places.in[i] : Place{Place::Register, Bank::Vector, places.out.value + i}, result);
        if (inst.run == 0 && !is_store) operands[count++] = operand(places.out, result, inst.immediate);
        for (int i = inst.has(vir::kTied) ? 1 : 0; inst.run == 0 && i < 3 && inst.in[i]; ++i)
            operands[count++] = operand(places.in[i], View::of(inst.operand_bytes[i]),
                                        result.kind == View::Element ? 0 : inst.immediate);
        if (inst.memory != vir::kNoMemory)
            operands[count++] =
                memory(inst, places, is_store && inst.run == 0 ? View::of(inst.operand_bytes[0]).bytes : result.bytes);
        if (inst.has(vir::kHasImmediate)) operands[count++] = Imm(inst.immediate);
        as_.emitOpArray(inst.opcode, operands, count);
    }

    const runtime::Target target_;
    asmjit::Label body_, exit_;
    uint32_t vectors_used_ = 0;
};

}  // namespace

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing) {
    return Encoder(module, target, wants_listing).encode(module);
}

}  // namespace mh::backend::arm64
