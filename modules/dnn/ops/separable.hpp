// Filters that work along one axis after another, as poolings and resizing do.
#pragma once

#include "fold.hpp"

namespace mh::dnn {

/// A filter along one axis.
struct Pass {
    int axis = 0;
    /// How many elements it reads for each result.
    int taps = 1;
    /// The result at a position, from the line that it filters.
    std::function<Expr(const Expr& position, const Line& line)> at;
};

struct Separable {
    /// For explain().
    const char* kind = "";
    /// In any order, and at most one for each axis.
    std::vector<Pass> passes;
    /// What the first pass reads, from an element of the input.
    std::function<Expr(const Expr&)> start;
    /// The result, from that of the last pass.
    std::function<Expr(const Expr&, const Index&)> finish;
    /// Whether neighbouring results share enough that each pass is worth keeping for the next, a row at a time.
    bool keeps_rows = false;
    /// The other tensors that the functions read.
    Tensors tables;
};

/// It has the input's type, and lies in memory as the input does.
Tensor filtered(const Tensor& input, const Shape& shape, const Separable& filter);

}  // namespace mh::dnn
