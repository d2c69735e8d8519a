// Values that get their meaning from the definition that they stand in.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// No value: a definition stores nothing where its value or a coordinate depends on this.
MH_API Expr undef(Type type, SourceLocation where = SourceLocation::here());
template <typename T>
Expr undef(SourceLocation where = SourceLocation::here()) {
    return undef(type_of<T>(), where);
}

/// Random bits, or a float in [0, 1). Each is a hash of the variables of its definition, of an optional int32 seed,
/// and of which call and which definition it is, so no schedule changes it and every run repeats it.
MH_API Expr random_uint(const Expr& seed = {}, SourceLocation where = SourceLocation::here());
MH_API Expr random_int(const Expr& seed = {}, SourceLocation where = SourceLocation::here());
MH_API Expr random_float(const Expr& seed = {}, SourceLocation where = SourceLocation::here());

}  // namespace mh
