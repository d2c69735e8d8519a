// From the language's int32, which wraps, to indices, which do not.
#pragma once

#include "ir/builder.hpp"
#include "support/id_map.hpp"

namespace mh::ir {

/// Affine arithmetic is taken not to overflow, which calls check (see Footprint::assumed). All else keeps wrapping.
class Coordinates {
public:
    Expr operator()(Expr e);
    /// Of a comparison of indices or int32s: what is not negative where it holds, or is 0 for an equality.
    Expr slack_of(Expr comparison);
    /// Whether an overflow in arithmetic on this int32 would be a mistake that can be foreseen.
    bool is_tame(Expr e);

private:
    Expr convert(Expr e);

    IdMap<Expr> converted_;
    IdMap<bool> tame_;
};

}  // namespace mh::ir
