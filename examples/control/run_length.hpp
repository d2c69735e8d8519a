// The length, so far, of the run of equal pixels that each pixel of a row belongs to.
#pragma once

#include "plane.hpp"

namespace examples::run_length {

inline auto kernel() {
    return mh::Kernel([](mh::Image src) {
        mh::Image dst = mh::Image::zeros(src.size(), mh::DEPTH_32S);
        MH_PARALLEL_FOR (y, 0, src.rows()) {
            MH_FOR (x, 0, src.cols()) {
                dst(x, y) = select(x > 0 && src(x, y) == src(x - 1, y), dst(x - 1, y) + 1, 1);
            }
        }
        return dst;
    });
}

inline void plain(Gray src, Plane<int32_t> dst) {
    for (int y = 0; y < src.rows; ++y) {
        int length = dst(0, y) = 1;
        // A mask, because a branch would be mispredicted at the end of each run.
        for (int x = 1; x < src.cols; ++x) dst(x, y) = length = (length & -(src(x, y) == src(x - 1, y))) + 1;
    }
}

}  // namespace examples::run_length
