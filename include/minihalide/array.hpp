// How a Kernel sees the arrays that it is called with. A specialisation of ArrayTraits adds a kind of array.
#pragma once

#include <cstdint>

#include "minihalide/depth.hpp"

namespace mh {

/// What must match for an array to hold an image.
struct ImageShape {
    int width = 0, height = 0, channels = 0, depth = 0;

    bool operator==(const ImageShape& other) const {
        return width == other.width && height == other.height && channels == other.channels && depth == other.depth;
    }
};

/// Pixels in memory that someone else owns. As constructed, it is an empty image.
struct ImageView {
    /// The first channel of the pixel (0, 0).
    const void* data = nullptr;
    ImageShape shape;
    /// In bytes, of any sign.
    int64_t channel_step = 0, pixel_step = 0, row_step = 0;
    /// For a region of interest, how many more pixels its parent has on each side.
    int left = 0, top = 0, right = 0, bottom = 0;
    /// -1, or the number of dimensions of an array that has too many or too few to be an image.
    int wrong_rank = -1;
};

/// A specialisation for the array type A has:
///
///     using Result = ...;  // what a Kernel returns when its first image is an A
///     using Held = ...;    // default-constructed and kept for the call, for whatever `view` must keep alive
///     static ImageView view(const A& array, Held& held);
///
/// and, if an A can be written to:
///
///     static bool can_replace(const A& array, const ImageShape& shape);  // by assigning a new Result to it
///     static Result allocate(const ImageShape& shape, SourceLocation where);
template <typename A, typename = void>
struct ArrayTraits {};

/// The Held of an array that is its own memory.
struct NothingHeld {};

}  // namespace mh
