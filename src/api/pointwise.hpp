// Finding the kernels to which an image is only a list of pixels.
#pragma once

#include "graph/function.hpp"

namespace mh::api {

/// The buffer of an image argument, and the size of the region that was passed.
struct ImageArgument {
    const graph::Parameter *buffer, *width, *height;
};

/// For each argument, whether every result reads it only at its own (x, y); the others, such as tables, are read at
/// places that depend on neither. Nothing at all unless that is so, and no value depends on the place or on the size of
/// the former. Then images of one size can take any other shape together, and their parents do not matter.
/// `functions` are the pipeline's, each after its callees.
std::vector<uint8_t> pointwise_arguments(const graph::Pipeline& pipeline,
                                         const std::vector<graph::FunctionPtr>& functions,
                                         const std::vector<ImageArgument>& arguments);

}  // namespace mh::api
