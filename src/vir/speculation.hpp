// Coordinates that depend on data nearly always lie inside the image. A vector of those needs no border rule, and its
// neighbouring taps are at fixed distances from each other.
#pragma once

#include "ir/stmt.hpp"
#include "support/id_map.hpp"

namespace mh::vir {

struct Speculation {
    /// Right only for a vector in which `fails` holds in no lane. That is null if there is nothing to gain.
    std::vector<ir::Write> writes;
    ir::Expr fails;
    /// Its loads after which arith::kGatherReach bytes may be read, each with how many elements further on it is
    /// likely to read in the next row, or 0.
    IdMap<ir::Expr> roomy;
};

/// `row` is as in ir::VectorFacts.
Speculation assume_inside(const std::vector<ir::Write>& writes, ir::Expr lane, ir::Expr row,
                          const std::vector<ir::BufferInfo>& buffers);

}  // namespace mh::vir
