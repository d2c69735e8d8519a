// How a Kernel sees the arrays that it is called with. A specialisation of ArrayTraits adds a kind of array.
#pragma once

#include <cstdint>

#include "minihalide/depth.hpp"

namespace mh {

namespace detail {
struct Storage;
/// Given only constants, GCC clears an ImageView with a string instruction, which is a tenth of a small call.
inline Storage* no_storage() { return nullptr; }
}  // namespace detail

/// What must match for an array to hold an image.
struct ImageShape {
    int width = 0, height = 0, channels = 0, depth = 0;

    bool operator==(const ImageShape& other) const {
        return width == other.width && height == other.height && channels == other.channels && depth == other.depth;
    }
};

/// A byte on an OpenCL device: a cl_mem, the cl_command_queue that its work goes on, and an offset in it.
struct DevicePlace {
    void *memory = nullptr, *queue = nullptr;
    int64_t offset = 0;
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

    /// Says that the pixel (0, 0) is on a device. `data` is then kOnDevice plus its offset, and cannot be read.
    void set_place(const DevicePlace& place) {
        data = place.memory ? reinterpret_cast<const void*>(kOnDevice + place.offset) : nullptr;  // NOLINT
        memory = place.memory;
        queue = place.queue;
    }
    static constexpr int64_t kOnDevice = int64_t{1} << 59;
    void *memory = nullptr, *queue = nullptr;
    /// For a Buffer, what knows whether a device has newer pixels than those at `data`.
    detail::Storage* storage = detail::no_storage();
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
///     static ImageView output_view(const A& array, Held& held);  // only if it differs from `view`
template <typename A, typename = void>
struct ArrayTraits {};

/// The Held of an array that is its own memory.
struct NothingHeld {};

}  // namespace mh
