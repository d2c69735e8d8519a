// Weights in blocks of a tile's channels, so that a tile reads them in the order in which they lie.
#pragma once

#include "tensor.hpp"

namespace mh::dnn {

class Panels {
public:
    /// `axes` are those of the channels, and then of the steps of a sum, the fastest last. That one is filled up with
    /// zeros to a multiple of `run`, and so many of its steps lie together for each channel. `key` is
    /// Planner::packed's.
    Panels(const Tensor& weights, const std::vector<int>& axes, int block, int run, const std::string& key);

    Expr operator()(const Expr& channel, const Index& step) const;
    /// For each channel, the sum of its weights times `-zero`.
    Tensor correction(int zero) const;
    const Tensor& tensor() const { return packed_; }

private:
    Tensor packed_;
    int channels_, block_, run_;
};

}  // namespace mh::dnn
