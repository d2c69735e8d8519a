// Ops on vectors of any number of lanes, each of which a target has as an instruction.
//
// A node's type gives its lane width, and its signedness where the op cares; operands only have to match in width.
// Comparisons have the type of their operands, and give masks: lanes of all ones or all zeros. Beside the scalar ops:
//
//   Broadcast  (scalar) The low bits of a scalar in every lane; a mask if that is a bool.
//   Table      One constant per lane. What a register has beyond the lanes is 0.
//   Load       (base, offset, token, table, last) Lane i is the element at offset + table[i]. In a loop's tail, `last`
//              is the table's entry for the last lane that is active.
//   Gather     (base, indices, token, safe base, safe indices) Lane i is at base + indices[i] * `value` bytes. The safe
//              pair reads the same for the active lanes, and something harmless for the others.
//              With kHasRoom, it is (base, indices, token, the distance in bytes to prefetch at).
//              With kOfFour, it is (base, indices, token, base, active lanes), and its Results are four words in a row.
//              Of bytes, it is (base, indices, token, pitch, byte), and looks that byte up in a table of `value`
//              entries of `pitch` bytes.
//   Fma        `value` says which of its terms are negated.
//   Shl, Shr   With one operand, by the constant `value`. Counts of the width or more shift everything out.
//   Cast       Between integer and float, or floats; `value` is 1 if the operand is a float.
//   RoundToInt To the nearest int32, ties to even.
//   Zip        (low, high) Lanes of twice the width.
//   Extend     To twice the width, by sign.
//   Truncate   To half the width. `value` says if the result is known to hold all of it.
//   Pack       A signed value to half the width, saturating.
//   AddSat, SubSat, Average (rounding up), MulHigh
//   MulRound   (a * b + 2^14) >> 15, of int16. With one operand, a shift right by `value` that rounds, and never wraps.
//   MulWide    The 64-bit product of the low halves.
//   Dot        The sum of the products of the low halves and of the high halves. The halves are signed, but for the
//              first operand's when they are bytes; the sum must then fit. With kOfBytes, it does that to each half.
//   DotAdd     (sum, a, b) sum + Dot(a, b); with kOfBytes, the products are of all four bytes, and a target
//              has that as DotAdd of uint8. With kOfSignedBytes, or as DotAdd of int8, the first are signed too.
//   AndNot     ~a & b. For this, And, Or and Xor, `value` is 1 if both are masks.
//   Var        (scalar variable) What a Loop carries; `value` is 1 for a mask.
//   Loop       A value that is the same in all lanes is carried as a scalar. Its condition is a scalar, or
//              the And of a mask and a Broadcast, and it ends when that has no lane.
//   Guard      Its condition is a mask, or a scalar bool.
//   Sum        (lanes) Each lane plus all those before it.
//   Lanewise   (result, then pairs of a variable and its lanes) A scalar expression, one lane at a time.
#pragma once

#include "ir/builder.hpp"

namespace mh::arith {

using ir::Expr;

constexpr int kNegatesProduct = 1, kNegatesAddend = 2, kOfBytes = 2, kOfSignedBytes = 4;
/// Added to the `value` of a Gather that fills its registers and needs no safe pair,
/// if kGatherReach bytes may be read after each element.
constexpr int kHasRoom = 16, kCrossesRows = 32, kOfFour = 64, kGatherReach = 160;
constexpr int kFitsSigned = 1, kFitsUnsigned = 2;

class Support {
public:
    virtual ~Support() = default;
    /// Shl and Shr are asked about with counts per lane, and with `by_constant`.
    virtual bool has(Op op, Type type, bool by_constant = false) const = 0;
    /// Whether floats out of an integer's range convert to its nearest limit, and NaN to 0.
    virtual bool converts_with_saturation() const { return false; }
};

inline int width_of(Expr lanes) { return ir::width_of(lanes->type); }

inline bool is_zero(Expr lanes) { return lanes->op == Op::Broadcast && is_const(lanes[0], 0); }

/// Makes lane ops, from simpler ones where the target lacks them.
class LaneBuilder {
public:
    LaneBuilder(ir::Builder& builder, const Support& support) : builder_(builder), support_(support) {}

    bool has(Op op, Type type, bool by_constant = false) const { return support_.has(op, type, by_constant); }
    const Support& support() const { return support_; }
    Expr node(Op op, Type type, ir::Exprs args, int64_t value = 0) { return builder_.opaque(op, type, args, value); }

    Expr broadcast(Expr scalar, int width);
    Expr constant(int64_t word, int width) { return broadcast(builder_.constant(UInt(width), word), width); }
    Expr binary(Op op, Type type, Expr a, Expr b);
    /// Of an op that does not care about signs.
    Expr binary(Op op, Expr a, Expr b) { return binary(op, Int(width_of(a)), a, b); }
    Expr shift(Op op, Type type, Expr a, int count);
    Expr invert(Expr mask);
    Expr zip(Expr low, Expr high);
    /// Widening needs the value to lie in `range`. Narrowing keeps the low bits, faster if it is known to.
    Expr resize(Expr value, int width, const ir::Range& range);
    Expr resize_mask(Expr mask, int width);

private:
    Expr expand(Op op, Type type, Expr a, Expr b);

    ir::Builder& builder_;
    const Support& support_;
};

}  // namespace mh::arith
