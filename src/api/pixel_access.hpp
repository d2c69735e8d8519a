// The inside of a Pixel.
#pragma once

#include "graph/expr.hpp"
#include "minihalide/pixel.hpp"

namespace mh::detail {

struct PixelAccess {
    /// The variable that stands for the channel's index. A Pixel of one channel never mentions it.
    static const graph::Expr& channel_variable();

    /// The formula for every channel. Throws if the Pixel is undefined.
    static const Expr& formula(const Pixel& pixel, SourceLocation where);
    static Pixel make(Expr formula, int channels);
};

}  // namespace mh::detail
