#include "backend/x86/isa.hpp"

#include <asmjit/x86.h>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::x86 {
namespace {

namespace I = asmjit::x86::Inst;
using vir::Bank;
using vir::Inst;

// Marks an opcode that AVX2 lacks.
constexpr uint16_t kEvex = 0x4000;
constexpr uint16_t evex(uint32_t opcode) { return static_cast<uint16_t>(opcode | kEvex); }

enum Kind : uint8_t { kAnyInteger, kSigned, kUnsigned, kReal };

struct Row {
    Op op;
    Kind kind;
    uint16_t flags;
    // For lanes of 8, 16, 32 and 64 bits.
    uint16_t opcodes[4];
};

constexpr uint16_t kCommutes = vir::kCommutes;
// clang-format off
constexpr Row kRows[] = {
    {Op::Add, kAnyInteger, kCommutes, {I::kIdVpaddb, I::kIdVpaddw, I::kIdVpaddd, I::kIdVpaddq}},
    {Op::Sub, kAnyInteger, 0, {I::kIdVpsubb, I::kIdVpsubw, I::kIdVpsubd, I::kIdVpsubq}},
    {Op::Mul, kAnyInteger, kCommutes, {0, I::kIdVpmullw, I::kIdVpmulld, evex(I::kIdVpmullq)}},
    {Op::Min, kSigned, kCommutes, {I::kIdVpminsb, I::kIdVpminsw, I::kIdVpminsd, evex(I::kIdVpminsq)}},
    {Op::Max, kSigned, kCommutes, {I::kIdVpmaxsb, I::kIdVpmaxsw, I::kIdVpmaxsd, evex(I::kIdVpmaxsq)}},
    {Op::Min, kUnsigned, kCommutes, {I::kIdVpminub, I::kIdVpminuw, I::kIdVpminud, evex(I::kIdVpminuq)}},
    {Op::Max, kUnsigned, kCommutes, {I::kIdVpmaxub, I::kIdVpmaxuw, I::kIdVpmaxud, evex(I::kIdVpmaxuq)}},
    {Op::Abs, kSigned, 0, {I::kIdVpabsb, I::kIdVpabsw, I::kIdVpabsd, evex(I::kIdVpabsq)}},
    {Op::AddSat, kSigned, kCommutes, {I::kIdVpaddsb, I::kIdVpaddsw, 0, 0}},
    {Op::SubSat, kSigned, 0, {I::kIdVpsubsb, I::kIdVpsubsw, 0, 0}},
    {Op::AddSat, kUnsigned, kCommutes, {I::kIdVpaddusb, I::kIdVpaddusw, 0, 0}},
    {Op::SubSat, kUnsigned, 0, {I::kIdVpsubusb, I::kIdVpsubusw, 0, 0}},
    {Op::Average, kUnsigned, kCommutes, {I::kIdVpavgb, I::kIdVpavgw, 0, 0}},
    {Op::MulHigh, kSigned, kCommutes, {0, I::kIdVpmulhw, 0, 0}},
    {Op::MulHigh, kUnsigned, kCommutes, {0, I::kIdVpmulhuw, 0, 0}},
    {Op::MulRound, kSigned, kCommutes, {0, I::kIdVpmulhrsw, 0, 0}},
    {Op::MulWide, kSigned, kCommutes, {0, 0, 0, I::kIdVpmuldq}},
    {Op::MulWide, kUnsigned, kCommutes, {0, 0, 0, I::kIdVpmuludq}},
    {Op::Dot, kSigned, 0, {0, I::kIdVpmaddubsw, I::kIdVpmaddwd, 0}},
    {Op::DotAdd, kSigned, vir::kTied | kCommutes, {0, 0, evex(I::kIdVpdpwssd), 0}},
    {Op::DotAdd, kUnsigned, vir::kTied, {evex(I::kIdVpdpbusd), 0, 0, 0}},
    {Op::Shl, kAnyInteger, 0, {0, evex(I::kIdVpsllvw), I::kIdVpsllvd, I::kIdVpsllvq}},
    {Op::Shr, kUnsigned, 0, {0, evex(I::kIdVpsrlvw), I::kIdVpsrlvd, I::kIdVpsrlvq}},
    {Op::Shr, kSigned, 0, {0, evex(I::kIdVpsravw), I::kIdVpsravd, evex(I::kIdVpsravq)}},
    {Op::Pack, kSigned, 0, {I::kIdVpacksswb, I::kIdVpackssdw, 0, 0}},
    {Op::Pack, kUnsigned, 0, {I::kIdVpackuswb, I::kIdVpackusdw, 0, 0}},
    {Op::Eq, kAnyInteger, kCommutes, {I::kIdVpcmpeqb, I::kIdVpcmpeqw, I::kIdVpcmpeqd, I::kIdVpcmpeqq}},
    {Op::Lt, kSigned, 0, {I::kIdVpcmpgtb, I::kIdVpcmpgtw, I::kIdVpcmpgtd, I::kIdVpcmpgtq}},
    {Op::Le, kSigned, 0, {evex(I::kIdVpcmpb), evex(I::kIdVpcmpw), evex(I::kIdVpcmpd), evex(I::kIdVpcmpq)}},
    {Op::Lt, kUnsigned, 0, {evex(I::kIdVpcmpub), evex(I::kIdVpcmpuw), evex(I::kIdVpcmpud), evex(I::kIdVpcmpuq)}},
    {Op::Le, kUnsigned, 0, {evex(I::kIdVpcmpub), evex(I::kIdVpcmpuw), evex(I::kIdVpcmpud), evex(I::kIdVpcmpuq)}},
    {Op::Add, kReal, kCommutes, {0, 0, I::kIdVaddps, I::kIdVaddpd}},
    {Op::Sub, kReal, 0, {0, 0, I::kIdVsubps, I::kIdVsubpd}},
    {Op::Mul, kReal, kCommutes, {0, 0, I::kIdVmulps, I::kIdVmulpd}},
    {Op::Div, kReal, 0, {0, 0, I::kIdVdivps, I::kIdVdivpd}},
    {Op::Min, kReal, 0, {0, 0, I::kIdVminps, I::kIdVminpd}},
    {Op::Max, kReal, 0, {0, 0, I::kIdVmaxps, I::kIdVmaxpd}},
    {Op::Sqrt, kReal, 0, {0, 0, I::kIdVsqrtps, I::kIdVsqrtpd}},
};
constexpr Row kShiftsByConstant[] = {
    {Op::Shl, kAnyInteger, 0, {I::kIdVpsllw, I::kIdVpsllw, I::kIdVpslld, I::kIdVpsllq}},
    {Op::Shr, kUnsigned, 0, {I::kIdVpsrlw, I::kIdVpsrlw, I::kIdVpsrld, I::kIdVpsrlq}},
    {Op::Shr, kSigned, 0, {0, I::kIdVpsraw, I::kIdVpsrad, evex(I::kIdVpsraq)}},
};
// clang-format on

int column(int width) { return floor_log2(width) - 3; }
uint32_t by_width(int width, std::initializer_list<uint32_t> opcodes) { return opcodes.begin()[column(width)]; }

template <size_t N>
const Row* find_row(const Row (&rows)[N], Op op, Type type) {
    const Kind kind = type.is_float() ? kReal : type.is_int() ? kSigned : kUnsigned;
    for (const Row& row : rows) {
        if (row.op == op && (row.kind == kind || (row.kind == kAnyInteger && kind != kReal))) return &row;
    }
    return nullptr;
}

uint16_t opcode_of(const Row* row, Type type) { return row ? row->opcodes[column(ir::width_of(type))] : 0; }

}  // namespace

bool Isa::has(Op op, Type type, bool by_constant) const {
    if (op == Op::And || op == Op::Or || op == Op::Xor || op == Op::AndNot || type.is_float()) return true;
    if (op == Op::Gather) return permutes_bytes() || type.bits() == 8;
    if (op == Op::Cast) return evex_ || type.bits() == 32;
    if (op == Op::DotAdd && !target_.has(runtime::kVnni)) return false;
    const uint16_t opcode =
        opcode_of(by_constant ? find_row(kShiftsByConstant, op, type) : find_row(kRows, op, type), type);
    return opcode != 0 && (evex_ || (opcode & kEvex) == 0);
}

Inst Isa::make(uint32_t opcode, int size, std::initializer_list<Reg> operands, uint16_t flags) const {
    Inst inst;
    inst.opcode = static_cast<uint16_t>(opcode & ~kEvex);
    inst.flags = flags;
    inst.bytes = static_cast<uint8_t>(size);
    int count = 0;
    for (const Reg reg : operands) {
        if (!reg) continue;
        const vir::RegInfo& info = code_.info(reg);
        inst.operand_bytes[count] = static_cast<uint8_t>(info.bank == Bank::Vector ? size : 8);
        // Memory holds no more of a value than its register did.
        inst.flexible = info.bank == Bank::Vector && info.bytes >= size ? 1 << count : 0;
        inst.in[count++] = reg;
    }
    if (count > 1 && code_.info(inst.in[count - 2]).bytes < size) inst.flags &= ~vir::kCommutes;
    return inst;
}

Reg Isa::vector(Inst inst) {
    // Before AVX, the first of two operands is also the result.
    if (legacy_ && (inst.in[1] || inst.memory == 1)) inst.flags |= vir::kTied;
    return code_.emit(inst, Bank::Vector);
}

Inst Isa::with_immediate(Inst inst, int64_t immediate) {
    inst.flags |= vir::kHasImmediate;
    inst.immediate = immediate;
    return inst;
}

Inst Isa::with_mask(Inst inst, Reg mask, bool zeroes) {
    inst.in[vir::kMask] = mask;
    if (zeroes) inst.flags |= vir::kZeroMasked;
    return inst;
}

bool Isa::is_splat(Reg reg, uint8_t byte) const {
    const vir::RegInfo& info = code_.info(reg);
    return info.is_constant && info.bank == Bank::Vector &&
           std::count(code_.data(reg), code_.data(reg) + info.bytes, byte) == info.bytes;
}

Reg Isa::as_vector(Reg value, int width, int size) {
    if (!value || !is_mask(value)) return value;
    return vector(
        make(by_width(width, {I::kIdVpmovm2b, I::kIdVpmovm2w, I::kIdVpmovm2d, I::kIdVpmovm2q}), size, {value}));
}

Reg Isa::as_mask(Reg value, int width, int size) {
    if (!evex_ || is_mask(value)) return value;
    if (is_splat(value, 0) || is_splat(value, 0xFF)) return mask_constant(is_splat(value, 0) ? 0 : ~uint64_t{0});
    Inst inst = make(by_width(width, {I::kIdVpmovb2m, I::kIdVpmovw2m, I::kIdVpmovd2m, I::kIdVpmovq2m}), size, {value});
    inst.flexible = 0;
    return mask(inst);
}

Reg Isa::logic(Op op, Type type, int size, Reg a, Reg b) {
    const int width = ir::width_of(type), which = op == Op::And ? 0 : op == Op::Or ? 1 : op == Op::Xor ? 2 : 3;
    if (is_mask(a) && is_mask(b)) {
        if (op == Op::Xor && code_.info(b).is_constant && code_.data(b)[0] == 0xFF &&
            std::count(code_.data(b), code_.data(b) + 8, 0xFF) == 8)
            return mask(make(I::kIdKnotq, 8, {a}));
        constexpr uint32_t kOpcodes[] = {I::kIdKandq, I::kIdKorq, I::kIdKxorq, I::kIdKandnq};
        return mask(make(kOpcodes[which], 8, {a, b}));
    }
    if (is_mask(b) && op != Op::AndNot) std::swap(a, b);
    if (is_mask(a) && op == Op::Xor && is_splat(b, 0xFF)) return mask(make(I::kIdKnotq, 8, {a}));
    if (is_mask(a) && op == Op::And) return select(type, size, a, b, splat(code_, 8, size, 0));
    constexpr uint32_t kOpcodes[2][4] = {{I::kIdVpand, I::kIdVpor, I::kIdVpxor, I::kIdVpandn},
                                         {I::kIdVpandd, I::kIdVpord, I::kIdVpxord, I::kIdVpandnd}};
    const Reg left = as_vector(a, width, size);
    return vector(make(kOpcodes[evex_ ? 1 : 0][which], size, {left, as_vector(b, width, size)},
                       op == Op::AndNot ? 0 : kCommutes));
}

Reg Isa::compare(Op op, Type type, int size, Reg a, Reg b) {
    if (legacy_ && op == Op::Lt && type == Int(64)) return less_in_halves(a, b);
    const int predicate = op == Op::Eq ? 0 : op == Op::Lt ? 1 : 2;
    Inst inst;
    if (type.is_float()) {
        inst = with_immediate(make(type.bits() == 32 ? I::kIdVcmpps : I::kIdVcmppd, size, {a, b}), predicate);
    } else {
        const Row* row = find_row(kRows, op, type);
        const uint16_t opcode = opcode_of(row, type);
        inst = opcode & kEvex ? with_immediate(make(opcode, size, {a, b}), predicate)
                              : make(opcode, size, {b, a}, row->flags);
    }
    return evex_ ? mask(inst) : vector(inst);
}

Reg Isa::select(Type type, int size, Reg condition, Reg a, Reg b) {
    const int width = ir::width_of(type);
    if (is_splat(b, 0) && is_splat(a, 0xFF)) return condition;
    if (!is_mask(condition) && (is_splat(a, 0) || is_splat(b, 0)))
        return is_splat(b, 0) ? logic(Op::And, type, size, condition, a) : logic(Op::AndNot, type, size, condition, b);
    if (legacy_) {
        // The old blends want their mask in xmm0.
        const Reg chosen = logic(Op::And, type, size, a, condition);
        return logic(Op::Or, type, size, chosen, logic(Op::AndNot, type, size, condition, b));
    }
    if (evex_ && !is_mask(condition))
        return vector(with_immediate(make(I::kIdVpternlogd, size, {b, a, condition}, vir::kTied), 0xD8));
    if (evex_ && is_splat(b, 0)) {
        return vector(with_mask(
            make(by_width(width, {I::kIdVmovdqu8, I::kIdVmovdqu16, I::kIdVmovdqu32, I::kIdVmovdqu64}), size, {a}),
            condition, true));
    }
    if (evex_)
        return vector(with_mask(
            make(by_width(width, {I::kIdVpblendmb, I::kIdVpblendmw, I::kIdVpblendmd, I::kIdVpblendmq}), size, {b, a}),
            condition, false));
    Inst inst = make(type.is_float() ? I::kIdVblendvps : I::kIdVpblendvb, size, {b, a, condition});
    inst.flexible = code_.info(a).bytes >= size ? 2 : 0;
    return vector(inst);
}

// The operand that is overwritten should be one that is not needed again, as one from outside the loop would be.
Reg Isa::multiply_add(Type type, int size, Reg a, Reg b, Reg c, int negated) {
    if (legacy_) {
        const Reg sign = splat(code_, type.bits(), size, INT64_MIN >> (64 - type.bits()));
        if (negated & arith::kNegatesProduct) b = logic(Op::Xor, type, size, b, sign);
        if (negated & arith::kNegatesAddend) c = logic(Op::Xor, type, size, c, sign);
        return type.bits() == 32 ? multiply_add_floats(a, b, c) : multiply_add_doubles(a, b, c);
    }
    // By what is negated; then the forms that overwrite the addend and a factor; then float and double.
    constexpr uint16_t kOpcodes[4][2][2] = {
        {{I::kIdVfmadd231ps, I::kIdVfmadd231pd}, {I::kIdVfmadd213ps, I::kIdVfmadd213pd}},
        {{I::kIdVfnmadd231ps, I::kIdVfnmadd231pd}, {I::kIdVfnmadd213ps, I::kIdVfnmadd213pd}},
        {{I::kIdVfmsub231ps, I::kIdVfmsub231pd}, {I::kIdVfmsub213ps, I::kIdVfmsub213pd}},
        {{I::kIdVfnmsub231ps, I::kIdVfnmsub231pd}, {I::kIdVfnmsub213ps, I::kIdVfnmsub213pd}},
    };
    const int precision = type.bits() == 32 ? 0 : 1;
    const auto is_lasting = [&](Reg reg) {
        return code_.info(reg).is_constant ||
               code_.depth(reg) < std::max({code_.depth(a), code_.depth(b), code_.depth(c)});
    };
    if (!is_lasting(c) || code_.info(c).is_mutable)
        return vector(make(kOpcodes[negated][0][precision], size, {c, a, b}, vir::kTied | kCommutes));
    if (is_lasting(a) || (!is_lasting(b) && b > a)) std::swap(a, b);
    return vector(make(kOpcodes[negated][1][precision], size, {a, b, c}, vir::kTied));
}

Reg Isa::lanes(Op op, Type type, int size, Reg a, Reg b, Reg c) {
    const int width = ir::width_of(type);
    if (op == Op::And || op == Op::Or || op == Op::Xor || op == Op::AndNot) return logic(op, type, size, a, b);
    b = as_vector(b, width, size);
    c = as_vector(c, width, size);
    if (op == Op::Select) return select(type, size, a, b, c);
    a = as_vector(a, width, size);
    if (ir::is_comparison(op)) return compare(op, type, size, a, b);
    if (op == Op::Fma) return multiply_add(type, size, a, b, c, 0);
    if (op == Op::Abs && type.is_float())
        return logic(Op::And, type, size, a, splat(code_, width, size, INT64_MAX >> (64 - width)));
    if (op == Op::Round || op == Op::Floor || op == Op::Ceil || op == Op::Trunc) {
        const uint32_t opcode = evex_ ? (width == 32 ? I::kIdVrndscaleps : I::kIdVrndscalepd)
                                      : (width == 32 ? I::kIdVroundps : I::kIdVroundpd);
        constexpr int kQuiet = 8;
        return vector(with_immediate(make(opcode, size, {a}), kQuiet | (op == Op::Round   ? 0
                                                                        : op == Op::Floor ? 1
                                                                        : op == Op::Ceil  ? 2
                                                                                          : 3)));
    }
    const Row* row = find_row(kRows, op, type);
    MH_ASSERT(has(op, type, false));
    if (legacy_ && (op == Op::Shl || op == Op::Shr))
        return shift_lane_by_lane(opcode_of(find_row(kShiftsByConstant, op, type), type), type.bytes(), a, b);
    return vector(make(opcode_of(row, type), size, {a, b, c}, row->flags));
}

Reg Isa::shift(Op op, Type type, int size, Reg a, int count) {
    Inst inst = with_immediate(make(opcode_of(find_row(kShiftsByConstant, op, type), type), size, {a}), count);
    if (!evex_) inst.flexible = 0;
    if (legacy_) inst.flags |= vir::kTied;
    if (type.bits() > 8) return vector(inst);
    // Bytes are shifted as words, and lose what came in from their neighbours.
    return logic(Op::And, type, size, vector(inst),
                 splat(code_, 8, size, op == Op::Shl ? 0xFF << count : 0xFF >> count));
}

Reg Isa::zip(int width, int size, Reg low, Reg high, int half) {
    const uint32_t opcode = half ? by_width(width, {I::kIdVpunpckhbw, I::kIdVpunpckhwd, I::kIdVpunpckhdq})
                                 : by_width(width, {I::kIdVpunpcklbw, I::kIdVpunpcklwd, I::kIdVpunpckldq});
    return vector(make(opcode, size, {low, high}));
}

Reg Isa::pack(Op op, Type type, int size, Reg a, Reg b) {
    const int width = type.bits();
    if (op == Op::Truncate && width == 32) return vector(with_immediate(make(I::kIdVshufps, size, {a, b}), 0x88));
    if (op == Op::Truncate && evex_ && (width == 16 || target_.has(runtime::kVbmi))) {
        ByteMap map(size);
        const int element = width / 8;
        for (int at = 0; at < size; ++at)
            map[at] = at % 16 / 8 * size + at / 16 * 16 + at % 8 / element * 2 * element + at % element;
        return shuffle(size, {a, b}, map);
    }
    if (op == Op::Truncate) {
        const Reg low = splat(code_, 2 * width, size, (1 << width) - 1);
        a = logic(Op::And, type, size, a, low);
        b = logic(Op::And, type, size, b, low);
    }
    return vector(make(opcode_of(find_row(kRows, Op::Pack, type), type), size, {a, b}));
}

Reg Isa::convert(Op op, Type to, Type from, int size, Reg a) {
    const bool from_wide = from.bits() == 64, to_wide = to.bits() == 64;
    uint32_t opcode = 0;
    if (from.is_float() && to.is_float()) {
        opcode = to_wide ? I::kIdVcvtps2pd : I::kIdVcvtpd2ps;
    } else if (to.is_float()) {
        opcode =
            from_wide ? (to_wide ? I::kIdVcvtqq2pd : I::kIdVcvtqq2ps) : (to_wide ? I::kIdVcvtdq2pd : I::kIdVcvtdq2ps);
    } else if (op == Op::RoundToInt) {
        opcode = from_wide ? I::kIdVcvtpd2dq : I::kIdVcvtps2dq;
    } else {
        opcode = to_wide ? I::kIdVcvttpd2qq : from_wide ? I::kIdVcvttpd2dq : I::kIdVcvttps2dq;
    }
    Inst inst = make(opcode, size, {a});
    if (from_wide == to_wide) return vector(inst);
    (to_wide ? inst.operand_bytes[0] : inst.bytes) = static_cast<uint8_t>(std::max(size / 2, 16));
    inst.flexible = 0;
    return vector(inst);
}

Reg Isa::any(Reg mask, int width, int size) {
    if (!evex_) {
        Inst inst = make(I::kIdVpmovmskb, size, {mask});
        inst.bytes = 4;
        inst.flexible = 0;
        return code_.emit(inst, Bank::Scalar);
    }
    const int count = 8 * size / width;
    Inst inst = make(by_width(std::max(count, 8), {I::kIdKmovb, I::kIdKmovw, I::kIdKmovd, I::kIdKmovq}),
                     count == 64 ? 8 : 4, {as_mask(mask, width, size)});
    const Reg bits = code_.emit(inst, Bank::Scalar);
    return count >= 8 ? bits : code_.scalar(vir::Code::And, bits, (int64_t{1} << count) - 1);
}

Reg Isa::broadcast(int width, int size, Reg value) {
    const bool is_scalar = code_.info(value).bank == Bank::Scalar;
    if (is_scalar && !evex_) value = to_real(Op::Reinterpret, Float(64), value);
    if (legacy_) {
        ByteMap map(size);
        for (int at = 0; at < size; ++at) map[at] = at % (width / 8);
        return shuffle(size, {value}, map);
    }
    Inst inst = make(by_width(width, {I::kIdVpbroadcastb, I::kIdVpbroadcastw, I::kIdVpbroadcastd, I::kIdVpbroadcastq}),
                     size, {value});
    inst.operand_bytes[0] = !(is_scalar && evex_) ? 16 : width == 64 ? 8 : 4;
    inst.flexible = 0;
    return vector(inst);
}

Reg Isa::to_real(Op op, Type type, Reg scalar) {
    if (op == Op::Reinterpret) return vector(make(I::kIdVmovq, 16, {scalar}));
    return vector(make(type.bits() == 32 ? I::kIdVcvtsi2ss : I::kIdVcvtsi2sd, 16, {splat(code_, 8, 16, 0), scalar}));
}

Reg Isa::from_real(Op op, Type to, Type from, Reg real) {
    Inst inst = make(op == Op::Reinterpret ? I::kIdVmovq
                     : from.bits() == 32   ? I::kIdVcvttss2si
                                           : I::kIdVcvttsd2si,
                     16, {real});
    inst.bytes = op == Op::Reinterpret ? 8 : static_cast<uint8_t>(to.bytes());
    inst.flexible = 0;
    return code_.emit(inst, Bank::Scalar);
}

}  // namespace mh::backend::x86
