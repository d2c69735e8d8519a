// Weighted sums of neighbours, scaled and converted as OpenCV's linear filters do it.
#pragma once

#include "checks.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"
#include "separable.hpp"

namespace mh::imgproc {

/// What a linear filter does with each sum: times `scale`, plus `delta`, saturated to `depth`.
struct FilterResult {
    int depth;
    Scalar scale, delta;
    /// The type of the sums that cannot be integers.
    Type real;

    /// Checks the source's depth and `ddepth`, which is the source's if negative.
    FilterResult(const Call& call, const Image& src, int ddepth, const Scalar& factor, const Scalar& offset);
    /// From a sum under weights that were 2^bits times too large.
    Pixel operator()(const Pixel& sum, int bits, SourceLocation where) const;
};

/// filter2D, with a scale.
Image correlate(const Call& call, const Image& src, const FilterKernel& kernel, Anchor anchor,
                const FilterResult& result, int border_type);

/// sepFilter2D, with a scale.
Image correlate_separably(const Call& call, const Image& src, const Weights& horizontal, const Weights& vertical,
                          const FilterResult& result, int border_type);

/// Whether the sums of whole weights over this type are integers that a float holds, and so are OpenCV's float sums.
bool has_exact_sums(Type type, const Weights& horizontal, const Weights& vertical);

}  // namespace mh::imgproc
