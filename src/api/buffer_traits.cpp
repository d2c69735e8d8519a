#include "minihalide/buffer_traits.hpp"

#include "support/error.hpp"

namespace mh::detail {

ImageView view_of_buffer(const BufferBase& buffer) {
    ImageView view;
    if (!buffer.defined()) return view;
    const RawBuffer& raw = *buffer.raw_buffer();
    if (raw.dimensions != 2 && raw.dimensions != 3) {
        view.wrong_rank = raw.dimensions;
        return view;
    }
    const RawDimension channel = raw.dimensions == 3 ? raw.dim[2] : RawDimension{0, 1, 1};
    const int64_t bytes = raw.type.bytes();
    view.data = raw.host;
    view.storage = raw.storage();
    view.shape = {raw.dim[0].extent, raw.dim[1].extent, channel.extent, depth_of(raw.type)};
    view.channel_step = channel.stride * bytes;
    view.pixel_step = raw.dim[0].stride * bytes;
    view.row_step = raw.dim[1].stride * bytes;
    return view;
}

Buffer<> allocate_image_buffer(const ImageShape& shape, bool has_channel_dimension, SourceLocation where) {
    if (shape.depth == DEPTH_16F) fail(where, "a Buffer cannot hold a CV_16F result. Convert it, or use a cv::Mat.");
    std::vector<int> sizes = {shape.width, shape.height};
    if (has_channel_dimension) sizes.insert(sizes.begin(), shape.channels);
    Buffer<> buffer = BufferBase::allocate(type_of_depth(shape.depth), sizes, {}, BufferBase::Fill::Nothing, where);
    if (has_channel_dimension) {
        buffer.transpose(0, 1);
        buffer.transpose(1, 2);
    }
    return buffer;
}

}  // namespace mh::detail
