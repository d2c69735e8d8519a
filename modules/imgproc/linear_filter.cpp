#include "minihalide/imgproc/linear_filter.hpp"

#include "correlation.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

int checked_taps(const Call& call, const std::string& argument, const FilterKernel& kernel) {
    const int count = static_cast<int>(kernel.values().size());
    call.check(count > 0 && count <= kMostTaps, ("the size of " + argument).c_str(), count, "from 1 to 4095");
    return count;
}

int checked_length(const Call& call, const std::string& argument, const FilterKernel& kernel) {
    if (kernel.rows() > 1 && kernel.cols() > 1) call.fail(argument + " must be one row or one column.");
    return checked_taps(call, argument, kernel);
}

// With zeros on the shorter side of the anchor.
Weights centred(Weights weights, int anchor) {
    const int excess = static_cast<int>(weights.size()) - 1 - 2 * anchor;
    weights.insert(excess > 0 ? weights.begin() : weights.end(), excess > 0 ? excess : -excess, 0);
    return weights;
}

}  // namespace

Image filter2D(const Image& src, int ddepth, const FilterKernel& kernel, Anchor anchor, const Scalar& delta,
               int borderType, SourceLocation where) {
    const Call call{"filter2D", where};
    checked_taps(call, "kernel", kernel);
    return correlate(call, src, kernel, anchor, {call, src, ddepth, 1, delta}, borderType);
}

Image sepFilter2D(const Image& src, int ddepth, const FilterKernel& kernelX, const FilterKernel& kernelY, Anchor anchor,
                  const Scalar& delta, int borderType, SourceLocation where) {
    const Call call{"sepFilter2D", where};
    const WindowSize size{checked_length(call, "kernelX", kernelX), checked_length(call, "kernelY", kernelY)};
    anchor = checked_window(call, size, anchor).anchor;
    return correlate_separably(call, src, centred(kernelX.values(), anchor.x), centred(kernelY.values(), anchor.y),
                               {call, src, ddepth, 1, delta}, borderType);
}

}  // namespace mh
