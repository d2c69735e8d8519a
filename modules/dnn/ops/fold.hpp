// Sums and extremes as formulas, and the types that they are computed in.
#pragma once

#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "operator.hpp"

namespace mh::dnn {

enum class Fold : uint8_t { Sum, Product, Min, Max };

/// A value for each int32 position along one axis.
using Line = std::function<Expr(const Expr&)>;

/// What changes nothing when it is folded in.
Expr neutral(Fold fold, Type type);
Expr combine(Fold fold, const Expr& a, const Expr& b);
/// The fold of term(0) to term(count - 1), of which there is at least one. `ways` terms are written out together, which
/// hides the latency of each. A long sum is one of shorter sums, so that its error grows slowly.
Expr folded(Fold fold, int count, const Line& term, int ways = 1);
/// The `power`-th root of a float.
Expr root_of(const Expr& value, int power);

/// The type to compute in: float32 for the floats of 16 bits, and uint8 for bool.
Type working_type(Type type);
/// The value in its working_type.
Expr working(const Expr& value);
/// Throws unless the first input has floats, and at least this many axes.
const Tensor& float_input(const Operation& operation, int least_rank = 0);

/// On a device, computes it whole, with a thread for each element. The automatic schedule would give a thread several,
/// each with its own copy of the folds' loops.
void launch_by_element(Func func);

/// The index with another coordinate for one axis.
Index with(Index index, int axis, const Expr& coordinate);
/// The first axis in this order whose extent is not 1, or else -1.
int innermost_of(const Order& order, const Shape& shape);

}  // namespace mh::dnn
