// The steps on vectors, as ops on lanes that fill one register in their natural order.
#pragma once

#include "simd/tape.hpp"
#include "vir/splitter.hpp"

namespace mh::simd {

using ir::Expr;
using vir::Reg;

/// The op that a step up to MulEven stands for.
Op op_of(Step step);

class Vectors {
public:
    Vectors(ir::Builder& builder, vir::Builder& code, vir::Isa& isa, vir::Scalars& scalars, bool fuses);

    /// Names a register, of lanes or of a number.
    Expr lanes_in(Type type, Reg reg);
    Expr number_in(Type type, Reg reg);
    /// The register, in which a mask is lanes like any other.
    Reg reg(Expr e, int half = 0) { return isa_.as_vector(splitter_.get(e, half), arith::width_of(e), size_); }

    /// Stores a register to new room in the frame.
    vir::Address park(Reg value) { return splitter_.park(value); }

    /// Emits a step from Add to AnyLane. `from` is the type of its first operand.
    Expr emit(const Line& line, Type type, Type from, const std::vector<Expr>& in);
    Expr zero(Type type) { return lanes_.constant(0, type.bits()); }
    /// The low or the high half, at twice the width.
    Expr expand(Type from, Expr a, int half);
    /// The mask of the lanes before `count`, or of all if that is null.
    Expr first_lanes(Type type, Expr count);
    /// Lane i is lane `place(i)` of the sources in a row, or zero if there is none.
    Reg shuffle(Type type, const std::vector<Reg>& sources, const std::function<int64_t(int)>& place);

private:
    Expr compute(const Line& line, Type type, Type from, const std::vector<Expr>& in);
    Expr spread(Type type, Expr a);
    Expr zip(Type type, Expr a, Expr b, int half);
    Expr narrow(Type type, Type from, Expr wide);
    Expr pack(Type type, Type from, Expr a, Expr b);
    Expr multiply(Step step, Type type, Expr a, Expr b);
    Expr multiply_pairs(Op op, Type type, Reg first, Reg second);
    Expr shift(const Line& line, Type type, Expr a);
    Expr convert(Op op, Type type, Type from, Expr a);
    Expr table(Type type, const std::vector<int64_t>& words);
    Expr any(Expr a);

    ir::Builder& builder_;
    vir::Builder& code_;
    vir::Isa& isa_;
    vir::Scalars& scalars_;
    const int size_;
    const bool fuses_;
    arith::LaneBuilder lanes_;
    // With bytes in order, registers 0 and 1 of each width are the halves of the blocks of register 0 of half that.
    const vir::VectorBody body_;
    const vir::LaneOrder order_;
    vir::Splitter splitter_;
};

}  // namespace mh::simd
