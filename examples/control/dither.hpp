// Floyd-Steinberg dithering to black and white. Each pixel takes 7/16 of the rounding error of the pixel on its left,
// and 1/16, 5/16 and 3/16 of those of the three above it.
#pragma once

#include "plane.hpp"

namespace examples::dither {

inline auto kernel() {
    return mh::Kernel([](mh::Image src) {
        mh::Image dst = mh::Image::zeros(src.size(), mh::DEPTH_8U);
        // This row's and the one above, by turns, with a zero at each end.
        mh::Image errors = mh::Image::zeros({src.cols() + 2, 2}, mh::DEPTH_32S);
        MH_FOR (y, 0, src.rows()) {
            const mh::Expr here = y % 2, above = 1 - here;
            mh::Local<int> error = 0;
            MH_FOR (x, 0, src.cols()) {
                const mh::Pixel from_above = errors(x, above) + 5 * errors(x + 1, above) + 3 * errors(x + 2, above);
                const mh::Pixel wanted = src(x, y) + ((7 * error + from_above + 8) >> 4);
                const mh::Pixel shown = select(wanted > 127, 255, 0);
                dst(x, y) = shown;
                error = wanted - shown;
                errors(x + 1, here) = error;
            }
        }
        return dst;
    });
}

inline void plain(Gray src, Plane<uint8_t> dst) {
    std::vector<int> this_row(src.cols + 2), row_above(src.cols + 2);
    int *here = this_row.data(), *above = row_above.data();
    for (int y = 0; y < src.rows; ++y, std::swap(here, above)) {
        int error = 0;
        for (int x = 0; x < src.cols; ++x) {
            const int from_above = above[x] + 5 * above[x + 1] + 3 * above[x + 2];
            const int wanted = src(x, y) + ((7 * error + from_above + 8) >> 4);
            // The sign as a mask: a comparison becomes a branch, which is often mispredicted.
            const int shown = ((127 - wanted) >> 31) & 255;
            dst(x, y) = static_cast<uint8_t>(shown);
            here[x + 1] = error = wanted - shown;
        }
    }
}

}  // namespace examples::dither
