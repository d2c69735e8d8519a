// Preparing an image as a neural network's input.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// `(image - mean) * scalefactor`, resized unless `size` is {0, 0}, as one channel that holds each plane below the
/// last. `mean` is in the order of the planes. With `crop`, the aspect ratio is kept and the centre is cut out.
MH_API Image blobFromImage(const Image& image, const Scalar& scalefactor = 1, const Size& size = {0, 0},
                           const Scalar& mean = 0, bool swapRB = false, bool crop = false, int ddepth = DEPTH_32F,
                           SourceLocation where = SourceLocation::here());

}  // namespace mh
