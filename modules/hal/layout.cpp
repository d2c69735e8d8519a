// The hooks of core that move elements.
#include "request.hpp"

namespace mh::hal {
namespace {

// OpenCV passes more channels than these in small blocks.
constexpr int kMostPlanes = 4;

struct Planes {
    ImageView views[kMostPlanes];
    int count;

    Planes(Call call, const void* pointers, int length, int channels) : count(std::clamp(channels, 0, kMostPlanes)) {
        for (int c = 0; c < count; ++c) {
            const void* plane = nullptr;
            std::memcpy(&plane, static_cast<const char*>(pointers) + c * sizeof plane, sizeof plane);
            views[c] = view_of(plane, 0, length, 1, {call.depth, 1});
        }
    }
};

// A type of so many bytes, or else one that is declined.
PixelType type_of_size(size_t bytes) {
    for (const auto& [size, depth] : {std::pair(8U, DEPTH_64F), {4, DEPTH_32S}, {2, DEPTH_16U}, {1, DEPTH_8U}}) {
        if (bytes % size == 0 && bytes / size <= kMostPlanes) return {depth, static_cast<int>(bytes / size)};
    }
    return {-1, 1};
}

// OpenCV reverses rows as fast as we do, and also pixels that it can move as one number.
bool mirrors_faster(const void* src, const void* dst, PixelType pixel) { return src != dst && pixel.channels % 2 == 1; }

}  // namespace

int split(Call call, const void* src, const void* planes, int length, int channels) {
    const Planes results(call, planes, length, channels);
    return serve(call, only_if(results.count == channels), {{results.views, results.count}, true}, MH_FORMULA(split),
                 view_of(src, 0, length, 1, {call.depth, channels}));
}

int merge(Call call, const void* planes, void* dst, int length, int channels) {
    const Planes sources(call, planes, length, channels);
    return serve(call, only_if(sources.count == channels && channels > 0),
                 elementwise_into(view_of(dst, 0, length, 1, {call.depth, channels})), MH_FORMULA(merge),
                 Views{sources.views, sources.count});
}

int lut(Call call, const void* src, size_t src_step, size_t src_type, const void* table, size_t entry_size,
        size_t table_channels, void* dst, size_t dst_step, int width, int height) {
    const PixelType type = unpack(call, static_cast<int>(src_type));
    const int depth = type_of_size(entry_size).depth;
    return serve(call, if_faster(entry_size == 1, only_if(type.depth <= DEPTH_8S)),
                 into(MH_RESULT({depth, type.channels})), MH_FORMULA(LUT), MH_SOURCE(type),
                 view_of(table, 0, 256, 1, {depth, static_cast<int>(table_channels)}));
}

int flip(Call call, int type, const void* src, size_t src_step, int width, int height, void* dst, size_t dst_step,
         int mode) {
    const PixelType pixel = unpack(call, type);
    return serve(call, if_faster(mode != 0 && mirrors_faster(src, dst, pixel), Match::Exact), into(MH_RESULT(pixel)),
                 MH_FORMULA(flip), MH_SOURCE(pixel), std::clamp(mode, -1, 1));
}

int rotate90(Call call, int type, const void* src, size_t src_step, int width, int height, void* dst, size_t dst_step,
             int angle) {
    const PixelType pixel = unpack(call, type);
    const WindowSize size = angle == 180 ? WindowSize(width, height) : WindowSize(height, width);
    return serve(call,
                 if_faster(angle == 180 && mirrors_faster(src, dst, pixel),
                           only_if(angle == 90 || angle == 180 || angle == 270)),
                 into(view_of(dst, dst_step, size.width, size.height, pixel)), MH_FORMULA(rotate), MH_SOURCE(pixel),
                 angle / 90 - 1);
}

int transpose2d(MH_MAPPING, int pixel_size) {
    const PixelType pixel = type_of_size(pixel_size);
    const WindowSize size(height, width);
    return serve(call, Match::Exact, into(view_of(dst, dst_step, size.width, size.height, pixel)),
                 MH_FORMULA(transpose), MH_SOURCE(pixel));
}

}  // namespace mh::hal
