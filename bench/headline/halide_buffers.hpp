// Pictures as the buffers that the pipelines of halide_pipelines.cpp take.
#pragma once

#include <HalideBuffer.h>

#include "bench/headline/side.hpp"

namespace headline {

using Buffer = Halide::Runtime::Buffer<>;

inline Buffer view(const Picture& picture, size_t offset, const std::vector<int>& extents) {
    const halide_type_t type = picture.is_float ? halide_type_of<float>() : halide_type_of<uint8_t>();
    return Buffer(type, picture.data + offset, extents);
}

inline Buffer flat(const Picture& picture) {
    return view(picture, 0, {picture.width * picture.channels, picture.height});
}

/// The inputs and then the outputs of the pipeline of that name, in the memory of `frame`.
inline std::vector<Buffer> buffers_of(const std::string& name, const Frame& frame) {
    std::vector<Buffer> buffers(frame.inputs.size());
    std::transform(frame.inputs.begin(), frame.inputs.end(), buffers.begin(), flat);
    const Picture& out = frame.output;
    const int third = out.height / 3;
    if (name == "alpha_blend") {
        buffers.push_back(view(out, 0, {3, out.width, out.height}));
    } else if (name == "preprocess") {
        for (size_t i = 0; i < 3; ++i) buffers.push_back(view(out, i * out.bytes() / 3, {out.width, third}));
    } else if (name == "i420") {
        buffers.push_back(view(out, 0, {out.width, 2, third}));
        for (size_t i = 4; i < 6; ++i) buffers.push_back(view(out, i * out.bytes() / 6, {out.width / 2, third}));
    } else {
        buffers.push_back(flat(out));
    }
    return buffers;
}

}  // namespace headline
