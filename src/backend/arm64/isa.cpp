#include "backend/arm64/isa.hpp"

#include <asmjit/core.h>
// Debian's package has no <asmjit/a64.h>.
#include <asmjit/arm/a64globals.h>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::backend::arm64 {
namespace {

using I = asmjit::a64::Inst;
using vir::Bank;
using vir::Inst;

struct Row {
    Op op;
    // For unsigned, signed and float lanes.
    uint16_t opcodes[3];
    int widest = 64;
    bool swaps = false;
};

constexpr Row kRows[] = {
    {Op::Add, {I::kIdAdd_v, I::kIdAdd_v, I::kIdFadd_v}},
    {Op::Sub, {I::kIdSub_v, I::kIdSub_v, I::kIdFsub_v}},
    {Op::Mul, {I::kIdMul_v, I::kIdMul_v, I::kIdFmul_v}, 32},
    {Op::Div, {0, 0, I::kIdFdiv_v}},
    {Op::Min, {I::kIdUmin_v, I::kIdSmin_v}, 32},
    {Op::Max, {I::kIdUmax_v, I::kIdSmax_v}, 32},
    {Op::Abs, {0, I::kIdAbs_v, I::kIdFabs_v}},
    {Op::Absd, {I::kIdUabd_v, I::kIdSabd_v}, 32},
    {Op::AddSat, {I::kIdUqadd_v, I::kIdSqadd_v}},
    {Op::SubSat, {I::kIdUqsub_v, I::kIdSqsub_v}},
    {Op::Average, {I::kIdUrhadd_v, I::kIdSrhadd_v}, 32},
    {Op::MulRound, {0, I::kIdSqrdmulh_v}, 16},
    {Op::Shl, {I::kIdUshl_v, I::kIdUshl_v}},
    {Op::Shr, {I::kIdUshl_v, I::kIdSshl_v}},
    {Op::Eq, {I::kIdCmeq_v, I::kIdCmeq_v, I::kIdFcmeq_v}},
    {Op::Lt, {I::kIdCmhi_v, I::kIdCmgt_v, I::kIdFcmgt_v}, 64, true},
    {Op::Le, {I::kIdCmhs_v, I::kIdCmge_v, I::kIdFcmge_v}, 64, true},
    {Op::Sqrt, {0, 0, I::kIdFsqrt_v}},
    {Op::Round, {0, 0, I::kIdFrintn_v}},
    {Op::Floor, {0, 0, I::kIdFrintm_v}},
    {Op::Ceil, {0, 0, I::kIdFrintp_v}},
    {Op::Trunc, {0, 0, I::kIdFrintz_v}},
};
constexpr Row kShiftsByConstant[] = {
    {Op::Shl, {I::kIdShl_v, I::kIdShl_v}},
    {Op::Shr, {I::kIdUshr_v, I::kIdSshr_v}},
    {Op::MulRound, {I::kIdUrshr_v, I::kIdSrshr_v}},
};

// For unsigned and signed operands, each for the low and the high half.
constexpr uint16_t kExtend[] = {I::kIdUxtl_v, I::kIdUxtl2_v, I::kIdSxtl_v, I::kIdSxtl2_v};
constexpr uint16_t kMultiply[] = {I::kIdUmull_v, I::kIdUmull2_v, I::kIdSmull_v, I::kIdSmull2_v};
constexpr uint16_t kShiftLeft[] = {I::kIdUshll_v, I::kIdUshll2_v, I::kIdSshll_v, I::kIdSshll2_v};
// These add, or subtract.
constexpr uint16_t kOfBoth[2][4] = {{I::kIdUaddl_v, I::kIdUaddl2_v, I::kIdSaddl_v, I::kIdSaddl2_v},
                                    {I::kIdUsubl_v, I::kIdUsubl2_v, I::kIdSsubl_v, I::kIdSsubl2_v}};
constexpr uint16_t kOfSecond[2][4] = {{I::kIdUaddw_v, I::kIdUaddw2_v, I::kIdSaddw_v, I::kIdSaddw2_v},
                                      {I::kIdUsubw_v, I::kIdUsubw2_v, I::kIdSsubw_v, I::kIdSsubw2_v}};
constexpr uint16_t kOfProduct[2][4] = {{I::kIdUmlal_v, I::kIdUmlal2_v, I::kIdSmlal_v, I::kIdSmlal2_v},
                                       {I::kIdUmlsl_v, I::kIdUmlsl2_v, I::kIdSmlsl_v, I::kIdSmlsl2_v}};

// A shift right and a narrowing in one: the first opcode fills the low half, and the second the high one.
struct Narrowing {
    uint16_t shift;
    // Truncating, and saturating to unsigned and to signed.
    uint16_t opcodes[3][2];
};
constexpr Narrowing kNarrowings[] = {
    {0, {{}, {I::kIdSqxtun_v, I::kIdSqxtun2_v}, {I::kIdSqxtn_v, I::kIdSqxtn2_v}}},
    {I::kIdUshr_v, {{I::kIdShrn_v, I::kIdShrn2_v}, {I::kIdUqshrn_v, I::kIdUqshrn2_v}}},
    {I::kIdUrshr_v, {{I::kIdRshrn_v, I::kIdRshrn2_v}}},
    {I::kIdSshr_v,
     {{I::kIdShrn_v, I::kIdShrn2_v}, {I::kIdSqshrun_v, I::kIdSqshrun2_v}, {I::kIdSqshrn_v, I::kIdSqshrn2_v}}},
    {I::kIdSrshr_v,
     {{I::kIdRshrn_v, I::kIdRshrn2_v}, {I::kIdSqrshrun_v, I::kIdSqrshrun2_v}, {I::kIdSqrshrn_v, I::kIdSqrshrn2_v}}},
};

template <size_t N>
const Row* find_row(const Row (&rows)[N], Op op) {
    const Row* row = std::find_if(rows, rows + N, [&](const Row& each) { return each.op == op; });
    return row == rows + N ? nullptr : row;
}

uint16_t opcode_of(const Row* row, Type type) {
    return !row                        ? 0
           : type.is_float()           ? row->opcodes[2]
           : type.bits() > row->widest ? 0
                                       : row->opcodes[type.is_int() ? 1 : 0];
}

int place_in(const uint16_t (&opcodes)[4], uint16_t opcode) {
    return static_cast<int>(std::find(opcodes, opcodes + 4, opcode) - opcodes);
}

View whole(int bytes) { return {View::Whole, bytes}; }
View half_of(int half, int bytes) { return {half == 1 ? View::Whole : View::Low, bytes}; }
bool is_of(const Inst& inst, uint32_t opcode, int bytes) {
    return inst.opcode == opcode && inst.result_view == whole(bytes).code();
}

}  // namespace

bool Isa::has(Op op, Type type, bool by_constant) const {
    if (op == Op::And || op == Op::Or || op == Op::Xor || op == Op::AndNot || op == Op::Cast || type.is_float())
        return true;
    if (op == Op::Gather) return type.bits() == 8;
    if (op == Op::MulHigh) return type.bits() == 16;
    if (op == Op::MulWide) return true;
    if (op == Op::DotAdd) return type == Int(8) && target_.has(runtime::kDotProduct);
    return opcode_of(by_constant ? find_row(kShiftsByConstant, op) : find_row(kRows, op), type) != 0;
}

Inst Isa::make(uint32_t opcode, View result, std::initializer_list<Operand> operands, uint16_t flags) {
    Inst inst;
    inst.opcode = static_cast<uint16_t>(opcode);
    inst.flags = flags;
    inst.bytes = 16;
    inst.result_view = result.code();
    int count = 0;
    for (const auto [reg, view] : operands) {
        if (!reg) continue;
        inst.operand_bytes[count] = view.code();
        inst.in[count++] = reg;
    }
    return inst;
}

Inst Isa::with_immediate(Inst inst, int64_t immediate, bool is_operand) {
    if (is_operand) inst.flags |= vir::kHasImmediate;
    inst.immediate = immediate;
    return inst;
}

Reg Isa::plain(uint32_t opcode, int bytes, Reg a, Reg b, Reg c, uint16_t flags) {
    return vector(make(opcode, whole(bytes), {{a, whole(bytes)}, {b, whole(bytes)}, {c, whole(bytes)}}, flags));
}

Inst Isa::origin(Reg reg) const {
    const Inst* inst = code_.definition(reg);
    const auto changes = [&](Reg operand) { return code_.info(operand).is_mutable; };
    return inst && inst->code == vir::Code::Target && std::none_of(inst->in, inst->in + 3, changes) ? *inst : Inst();
}

bool Isa::is_splat(Reg reg, int bytes, uint64_t& word) const {
    const vir::RegInfo& info = code_.info(reg);
    if (!info.is_constant || info.bank != Bank::Vector ||
        std::memcmp(code_.data(reg), code_.data(reg) + bytes, 16 - bytes) != 0)
        return false;
    word = 0;
    std::memcpy(&word, code_.data(reg), bytes);
    return true;
}

bool Isa::is_zero(Reg reg) const {
    uint64_t word = 0;
    return is_splat(reg, 8, word) && word == 0;
}

bool Isa::is_broadcast(Reg reg, int bytes, Reg& lane) const {
    const Inst inst = origin(reg);
    lane = inst.in[0];
    return is_of(inst, I::kIdDup_v, bytes) && View::of(inst.operand_bytes[0]).kind == View::Element &&
           inst.immediate == 0;
}

Isa::Narrow Isa::narrow(Reg reg, int bytes) {
    const int width = 4 * bytes;
    if (uint64_t word = 0; bytes > 1 && is_splat(reg, bytes, word)) {
        const int64_t value = extend(static_cast<int64_t>(word), 2 * width, true);
        const bool is_signed = value == extend(value, width, true), is_unsigned = word >> width == 0;
        return {is_signed || is_unsigned ? splat(code_, width, 16, value) : 0, is_signed, is_unsigned};
    }
    const Inst inst = origin(reg);
    const int kind = place_in(kExtend, inst.opcode);
    if (kind == 4 || inst.result_view != whole(bytes).code()) return {};
    // What was extended by zeros twice is a small number either way.
    const Inst before = origin(inst.in[0]);
    const bool is_small = place_in(kExtend, before.opcode) < 2 && before.result_view == whole(bytes / 2).code();
    return {inst.in[0], kind >= 2 || is_small, kind < 2 || is_small, kind % 2};
}

Reg Isa::widening(const uint16_t (&opcodes)[4], int bytes, Reg sum, Reg a, Reg b) {
    const Narrow x = narrow(a, bytes), y = x.reg ? narrow(b, bytes) : Narrow{};
    const bool is_unsigned = x.is_unsigned && y.is_unsigned;
    if (!y.reg || (!is_unsigned && !(x.is_signed && y.is_signed)) || x.half + y.half == -2 || (x.half ^ y.half) == 1)
        return 0;
    const int half = std::max(x.half, y.half);
    const View view = half_of(half, bytes / 2);
    return vector(make(opcodes[(is_unsigned ? 0 : 2) + half], whole(bytes),
                       {{sum, whole(bytes)}, {x.reg, view}, {y.reg, view}}, sum ? vir::kTied : 0));
}

// Gives 0 unless the term's own instruction can add as well.
Reg Isa::accumulate(bool subtracts, int bytes, Reg sum, Reg term) {
    const Inst inst = origin(term);
    if (inst.result_view != whole(bytes).code() || code_.depth(term) < code_.depth(sum)) return 0;
    const int sign = subtracts ? 1 : 0;
    const auto with = [&](uint32_t opcode, Reg second) {
        const View view = View::of(inst.operand_bytes[0]);
        return make(opcode, whole(bytes), {{sum, whole(bytes)}, {inst.in[0], view}, {second, view}}, vir::kTied);
    };
    if (const int kind = place_in(kMultiply, inst.opcode); kind < 4)
        return vector(with(kOfProduct[sign][kind], inst.in[1]));
    if (const int kind = place_in(kShiftLeft, inst.opcode); kind < 4 && inst.immediate < 4 * bytes - 1)
        return vector(with(kOfProduct[sign][kind], splat(code_, 4 * bytes, 16, int64_t{1} << inst.immediate)));
    const uint32_t multiplies = subtracts ? I::kIdMls_v : I::kIdMla_v;
    if (inst.opcode == I::kIdMul_v) return vector(with(multiplies, inst.in[1]));
    if (inst.opcode == I::kIdShl_v && bytes < 8)
        return vector(with(multiplies, splat(code_, 8 * bytes, 16, int64_t{1} << inst.immediate)));
    constexpr uint16_t kShifts[] = {I::kIdUshr_v, I::kIdSshr_v, I::kIdUrshr_v, I::kIdSrshr_v},
                       kAdding[] = {I::kIdUsra_v, I::kIdSsra_v, I::kIdUrsra_v, I::kIdSrsra_v};
    const int kind = place_in(kShifts, inst.opcode);
    return kind < 4 && !subtracts ? vector(with_immediate(with(kAdding[kind], 0), inst.immediate)) : 0;
}

Reg Isa::add(bool subtracts, int bytes, Reg a, Reg b) {
    if (a == b && !subtracts) return shift(Op::Shl, UInt(8 * bytes), 16, a, 1);
    if (const Reg both = widening(kOfBoth[subtracts ? 1 : 0], bytes, 0, a, b)) return both;
    for (int turn = 0; turn < (subtracts ? 1 : 2); ++turn, std::swap(a, b)) {
        if (const Narrow second = narrow(b, bytes); second.half >= 0) {
            return vector(make(kOfSecond[subtracts ? 1 : 0][(second.is_unsigned ? 0 : 2) + second.half], whole(bytes),
                               {{a, whole(bytes)}, {second.reg, half_of(second.half, bytes / 2)}}));
        }
        if (const Reg sum = code_.info(a).is_constant ? 0 : accumulate(subtracts, bytes, a, b)) return sum;
    }
    if (subtracts) std::swap(a, b);
    return plain(subtracts ? I::kIdSub_v : I::kIdAdd_v, bytes, a, b);
}

Reg Isa::multiply_high(Type type, Reg a, Reg b) {
    const auto product = [&](int half) {
        return vector(
            make(kMultiply[(type.is_int() ? 2 : 0) + half], whole(4), {{a, half_of(half, 2)}, {b, half_of(half, 2)}}));
    };
    const Reg low = product(0);
    return plain(I::kIdUzp2_v, 2, low, product(1));
}

Reg Isa::select(Reg mask, Reg a, Reg b) {
    uint64_t word = 0;
    if (is_zero(b)) return is_splat(a, 1, word) && word == 0xFF ? mask : plain(I::kIdAnd_v, 1, mask, a);
    return is_zero(a) ? plain(I::kIdBic_v, 1, b, mask) : plain(kSelect, 1, mask, a, b);
}

// Ours give the second operand for a NaN, and for two zeros. So does fminnm, unless that is a zero or the NaN signals.
Reg Isa::extreme(Op op, int bytes, Reg a, Reg b) {
    constexpr uint16_t kQuieting[] = {I::kIdFadd_v, I::kIdFsub_v,   I::kIdFmul_v,   I::kIdFdiv_v,   I::kIdFmla_v,
                                      I::kIdFmls_v, I::kIdFminnm_v, I::kIdFmaxnm_v, I::kIdFrintn_v, I::kIdScvtf_v};
    const Inst* made = code_.definition(a);
    uint64_t word = 0;
    if (is_splat(b, bytes, word) && made && made->result_view == whole(bytes).code() &&
        std::count(std::begin(kQuieting), std::end(kQuieting), made->opcode) > 0) {
        const double value = bytes == 4 ? bit_cast<float>(static_cast<uint32_t>(word)) : bit_cast<double>(word);
        if (value < 0 || value > 0 || (word == 0 && op == Op::Max))
            return plain(op == Op::Min ? I::kIdFminnm_v : I::kIdFmaxnm_v, bytes, a, b);
    }
    return select(op == Op::Min ? plain(I::kIdFcmgt_v, bytes, b, a) : plain(I::kIdFcmgt_v, bytes, a, b), a, b);
}

Reg Isa::multiply_add(Type type, int /*size*/, Reg a, Reg b, Reg c, int negated) {
    const int bytes = type.bytes();
    if ((negated & arith::kNegatesAddend) != 0) c = plain(I::kIdFneg_v, bytes, c);
    const uint32_t opcode = (negated & arith::kNegatesProduct) != 0 ? I::kIdFmls_v : I::kIdFmla_v;
    Reg lane = 0;
    if (is_broadcast(a, bytes, lane)) std::swap(a, b);
    if (!is_broadcast(b, bytes, lane)) return plain(opcode, bytes, c, a, b, vir::kTied);
    return vector(
        make(opcode, whole(bytes), {{c, whole(bytes)}, {a, whole(bytes)}, {lane, {View::Element, bytes}}}, vir::kTied));
}

Reg Isa::lanes(Op op, Type type, int size, Reg a, Reg b, Reg c) {
    const int bytes = type.bytes();
    switch (op) {
        case Op::And: return plain(I::kIdAnd_v, 1, a, b);
        case Op::Or: return plain(I::kIdOrr_v, 1, a, b);
        case Op::Xor: return plain(I::kIdEor_v, 1, a, b);
        case Op::AndNot: return plain(I::kIdBic_v, 1, b, a);
        case Op::Select: return select(a, b, c);
        case Op::Fma: return multiply_add(type, size, a, b, c, 0);
        case Op::MulHigh: return multiply_high(type, a, b);
        case Op::MulWide: {
            const auto low = [&](Reg reg) {
                return Operand{vector(make(I::kIdXtn_v, {View::Low, 4}, {{reg, whole(8)}})), {View::Low, 4}};
            };
            const Narrow x = narrow(a, 8), y = narrow(b, 8);
            const bool is_narrow = type.is_int() ? x.is_signed && y.is_signed && !(x.is_unsigned && y.is_unsigned)
                                                 : x.is_unsigned && y.is_unsigned;
            if (const Reg product = is_narrow ? widening(kMultiply, 8, 0, a, b) : 0) return product;
            const Operand first = low(a);
            return vector(make(kMultiply[type.is_int() ? 2 : 0], whole(8), {first, low(b)}));
        }
        case Op::DotAdd: {
            Reg lane = 0;
            if (is_broadcast(b, 4, lane)) std::swap(b, c);
            const Operand second = is_broadcast(c, 4, lane) ? Operand{lane, {View::Quad, 1}} : Operand{c, whole(1)};
            return vector(make(I::kIdSdot_v, whole(4), {{a, whole(4)}, {b, whole(1)}, second}, vir::kTied));
        }
        default: break;
    }
    if (type.is_float() && (op == Op::Min || op == Op::Max)) return extreme(op, bytes, a, b);
    if (!type.is_float() && (op == Op::Add || op == Op::Sub)) return add(op == Op::Sub, bytes, a, b);
    if (const Reg product = op == Op::Mul && !type.is_float() ? widening(kMultiply, bytes, 0, a, b) : 0) return product;
    if (op == Op::Shr) b = plain(I::kIdNeg_v, bytes, b);
    const Row* row = find_row(kRows, op);
    MH_ASSERT(opcode_of(row, type) != 0);
    return row->swaps ? plain(opcode_of(row, type), bytes, b, a) : plain(opcode_of(row, type), bytes, a, b);
}

Reg Isa::shift(Op op, Type type, int /*size*/, Reg a, int count) {
    const int bytes = type.bytes();
    if (const Narrow x = op == Op::Shl && count < 4 * bytes ? narrow(a, bytes) : Narrow{}; x.half >= 0) {
        return vector(with_immediate(
            make(kShiftLeft[(x.is_unsigned ? 0 : 2) + x.half], whole(bytes), {{x.reg, half_of(x.half, bytes / 2)}}),
            count));
    }
    if (count == 0) return a;
    return vector(with_immediate(
        make(opcode_of(find_row(kShiftsByConstant, op), type), whole(bytes), {{a, whole(bytes)}}), count));
}

Reg Isa::zip(int width, int /*size*/, Reg low, Reg high, int half) {
    const int bytes = width / 8;
    const Inst* made = code_.definition(high);
    const bool is_sign = made && is_of(*made, I::kIdSshr_v, bytes) && made->in[0] == low &&
                         made->immediate == width - 1 && !code_.info(low).is_mutable;
    if (bytes == 8 || (!is_sign && !is_zero(high)))
        return plain(half == 1 ? I::kIdZip2_v : I::kIdZip1_v, bytes, low, high);
    return vector(make(kExtend[(is_sign ? 2 : 0) + half], whole(2 * bytes), {{low, half_of(half, bytes)}}));
}

Reg Isa::pack(Op op, Type type, int /*size*/, Reg a, Reg b) {
    const int bytes = type.bytes(), kind = op == Op::Truncate ? 0 : type.is_int() ? 2 : 1;
    const Inst first = origin(a), second = origin(b);
    // A longer shift than the result is wide does the rest on the high halves.
    if (kind == 0 && first.immediate > 8 * bytes && first.immediate == second.immediate) {
        for (const Narrowing& row : kNarrowings) {
            if (row.shift != 0 && is_of(first, row.shift, 2 * bytes) && is_of(second, row.shift, 2 * bytes)) {
                const Reg high = plain(I::kIdUzp2_v, bytes, first.in[0], second.in[0]);
                return vector(
                    with_immediate(make(row.shift, whole(bytes), {{high, whole(bytes)}}), first.immediate - 8 * bytes));
            }
        }
    }
    const Narrowing* found = kNarrowings;
    for (const Narrowing& row : kNarrowings) {
        const bool fits = is_of(first, row.shift, 2 * bytes) && is_of(second, row.shift, 2 * bytes) &&
                          first.immediate == second.immediate && first.immediate <= 8 * bytes;
        if (fits && row.opcodes[kind][0] != 0) found = &row;
    }
    if (found != kNarrowings) std::tie(a, b) = std::pair(first.in[0], second.in[0]);
    if (kind == 0 && found == kNarrowings) return plain(I::kIdUzp1_v, bytes, a, b);
    if (kind == 0 && found->opcodes[0][0] == I::kIdShrn_v && first.immediate == 8 * bytes)
        return plain(I::kIdUzp2_v, bytes, a, b);
    const auto emit = [&](const Inst& inst) {
        return vector(found == kNarrowings ? inst : with_immediate(inst, first.immediate));
    };
    const Reg low = emit(make(found->opcodes[kind][0], {View::Low, bytes}, {{a, whole(2 * bytes)}}));
    return emit(make(found->opcodes[kind][1], whole(bytes), {{low, whole(bytes)}, {b, whole(2 * bytes)}}, vir::kTied));
}

Reg Isa::to_scalar(Reg reg, int bytes, int lane) {
    return code_.emit(with_immediate(make(bytes == 8 ? I::kIdUmov_v : I::kIdSmov_v, {View::General, 8},
                                          {{reg, {View::Element, bytes}}}),
                                     lane, false),
                      Bank::Scalar);
}

Reg Isa::convert(Op op, Type to, Type from, int size, Reg a) {
    const auto narrowed = [&](uint32_t opcode, Reg wide) {
        return vector(make(opcode, {View::Low, 4}, {{wide, whole(8)}}));
    };
    const auto widened = [&](uint32_t opcode) { return vector(make(opcode, whole(8), {{a, {View::Low, 4}}})); };
    if (from.is_float() && to.is_float()) return to.bits() == 64 ? widened(I::kIdFcvtl_v) : narrowed(I::kIdFcvtn_v, a);
    if (from.is_float()) {
        const Reg integers = plain(op == Op::RoundToInt ? I::kIdFcvtns_v : I::kIdFcvtzs_v, from.bytes(), a);
        return to.bits() < from.bits() ? narrowed(I::kIdXtn_v, integers) : integers;
    }
    // A table extends bytes to words in one step.
    const Narrow halves = from.bits() == 32 ? narrow(a, 4) : Narrow{};
    if (const Narrow bytes = halves.half >= 0 ? narrow(halves.reg, 2) : Narrow{};
        bytes.half >= 0 && bytes.is_unsigned) {
        ByteMap map(size, vir::kZeroByte);
        for (int lane = 0; lane < 4; ++lane) map[4 * lane] = 8 * bytes.half + 4 * halves.half + lane;
        a = shuffle(size, {bytes.reg}, map);
    }
    if (from.bits() <= to.bits())
        return plain(I::kIdScvtf_v, to.bytes(), from.bits() < to.bits() ? widened(I::kIdSxtl_v) : a);
    // By way of doubles it would round twice.
    const Reg low = to_real(Op::Cast, to, to_scalar(a, 8, 0));
    return zip(32, size, low, to_real(Op::Cast, to, to_scalar(a, 8, 1)), 0);
}

Reg Isa::any(Reg mask, int /*width*/, int /*size*/) { return to_scalar(plain(I::kIdUmaxp_v, 4, mask, mask), 8, 0); }

Reg Isa::broadcast(int width, int /*size*/, Reg value) {
    const int bytes = width / 8;
    const View from =
        code_.info(value).bank == Bank::Scalar ? View{View::General, std::max(bytes, 4)} : View{View::Element, bytes};
    return vector(make(I::kIdDup_v, whole(bytes), {{value, from}}));
}

Reg Isa::to_real(Op op, Type type, Reg scalar) {
    const bool moves = op == Op::Reinterpret;
    return vector(make(moves ? I::kIdFmov_v : I::kIdScvtf_v, {View::First, moves ? 8 : type.bytes()},
                       {{scalar, {View::General, 8}}}));
}

Reg Isa::from_real(Op op, Type /*to*/, Type from, Reg real) {
    if (op == Op::Reinterpret) return to_scalar(real, 8, 0);
    return code_.emit(make(I::kIdFcvtzs_v, {View::General, 8}, {{real, {View::First, from.bytes()}}}), Bank::Scalar);
}

}  // namespace mh::backend::arm64
