// Updates that only combine what is there with a term, in a way that no order of the terms can change.
#pragma once

#include "ir/pipeline.hpp"

namespace mh::ir {

/// Add, Min, Max, And, Or or Xor, of integers; or Const if the stage is no such update.
Op combiner_of(const Function& function, const Stage& stage);

/// The value that leaves any other as it is.
Expr identity_of(Op op, Type type, Builder& builder);

}  // namespace mh::ir
