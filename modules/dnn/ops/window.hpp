// The windows that convolutions and poolings slide over their inputs.
#pragma once

#include "operator.hpp"

namespace mh::dnn {

/// Along one spatial axis, tap `t` of output `o` reads the input at o * stride + t * dilation - before.
struct Window {
    int size = 1, stride = 1, dilation = 1;
    /// The padding. With ceil_mode, the last window may reach past it.
    int before = 0, after = 0;
    /// The extents. The output's is at least 1.
    int input = 1, output = 1;

    /// The distance from its first tap to its last, with both.
    int span() const { return (size - 1) * dilation + 1; }
    /// How far the last window reaches past the input; 0 or less if it does not.
    int overhang() const { return (output - 1) * stride + span() - before - input; }
};

/// One Window for each axis of `input` after its batch and channels, from the attributes strides, dilations, pads,
/// auto_pad and ceil_mode. `kernel` has the spatial extents alone. Throws unless they all fit.
std::vector<Window> windows_of(const Operation& operation, const Shape& input, const Shape& kernel);

}  // namespace mh::dnn
