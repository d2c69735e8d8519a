// Kernels on mh::Buffer.
#pragma once

#include "minihalide/array.hpp"
#include "minihalide/buffer.hpp"

namespace mh {

namespace detail {
MH_API ImageView view_of_buffer(const BufferBase& buffer);
MH_API Buffer<> allocate_image_buffer(const ImageShape& shape, bool has_channel_dimension, SourceLocation where);
}  // namespace detail

/// A Buffer over (x, y) or (x, y, channel), in any layout. The image starts at its mins.
template <typename T, int Dims>
struct ArrayTraits<Buffer<T, Dims>> {
    using Result = Buffer<>;
    using Held = NothingHeld;

    static ImageView view(const Buffer<T, Dims>& buffer, Held = {}) { return detail::view_of_buffer(buffer); }

    /// Only an undefined Buffer is allocated: the copies of any other would not follow it to new memory.
    static bool can_replace(const Buffer<T, Dims>& buffer, const ImageShape& shape) {
        if constexpr (!std::is_void_v<T>) {
            if (depth_of(type_of<T>()) != shape.depth) return false;
        }
        return !buffer.defined() && (Dims == AnyDims || Dims == 3 || (Dims == 2 && shape.channels == 1));
    }

    /// Over (x, y) for one channel; else over (x, y, channel), with the channels innermost in memory.
    static Buffer<> allocate(const ImageShape& shape, SourceLocation where) {
        return detail::allocate_image_buffer(shape, Dims == 3 || shape.channels > 1, where);
    }
};

}  // namespace mh
