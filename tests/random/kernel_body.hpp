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
};

/// With `like_first_input`, the first result has that input's shape, so that it can be written over it.
RandomBody random_body(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar,
                       bool like_first_input);

}  // namespace mh::test
