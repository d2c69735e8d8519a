// The inside of a Pixel.
#pragma once

#include <functional>

#include "graph/expr.hpp"
#include "minihalide/pixel.hpp"

namespace mh::detail {

/// What an assignment to a temporary Pixel does.
struct Place {
    /// The channel is undefined if all are meant.
    std::function<void(const Expr& channel, const Pixel& value, SourceLocation where)> store;
};

struct PixelAccess {
    /// The variable that stands for the channel's index. A Pixel of one channel never mentions it.
    static const graph::Expr& channel_variable();

    /// The formula for every channel. Throws if the Pixel is undefined.
    static const Expr& formula(const Pixel& pixel, SourceLocation where);
    static Pixel make(Expr formula, int channels);
    static Pixel assignable(Pixel pixel, decltype(Place::store) store);

    /// The type that an image of a depth keeps in memory: its values' own, but for the bits of CV_16F.
    static Type stored_type(int depth, SourceLocation where);
    /// The depth of an image of this Pixel, and what that stores.
    static int depth(const Pixel& pixel, SourceLocation where);
    static Pixel stored(const Pixel& pixel);
    /// The Pixel that something stored at a depth stands for.
    static Pixel loaded(const Pixel& stored, int depth);
};

}  // namespace mh::detail
