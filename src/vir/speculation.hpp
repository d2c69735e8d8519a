// Coordinates that depend on data nearly always lie inside the image. A vector of those needs no border rule, and its
// neighbouring taps are at fixed distances from each other.
#pragma once

#include "arith/narrow.hpp"

namespace mh::vir {

struct Speculation {
    /// Right only for a vector in which `fails` holds in no lane. That is null if there is nothing to gain.
    std::vector<ir::Write> writes;
    ir::Expr fails;
    IdMap<arith::Room> roomy;
};

/// `row` is as in ir::VectorFacts.
Speculation assume_inside(const std::vector<ir::Write>& writes, ir::Expr lane, ir::Expr row,
                          const std::vector<ir::BufferInfo>& buffers);

}  // namespace mh::vir
