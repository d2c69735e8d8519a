// The body of a random Kernel.
#pragma once

#include "minihalide/image.hpp"
#include "random/values.hpp"

namespace mh::test {

/// An Image, with the size that it will have when the kernel is called.
struct KnownImage {
    std::string name;
    Image image;
    int width, height;
};

struct RandomBody {
    std::vector<KnownImage> results;
    std::string text;
    /// Null, or the same in plain C++. Each image is its words over (x, y, channel).
    std::function<std::vector<Words>(const std::vector<Words>& inputs)> plain;
};

/// With `like_first_input`, the first result has that input's shape, so that it can be written over it.
RandomBody random_body(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar,
                       bool like_first_input);
/// The same of per_pixel stages with control flow, and of procedures.
RandomBody random_flow_body(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar,
                            bool like_first_input);

}  // namespace mh::test
