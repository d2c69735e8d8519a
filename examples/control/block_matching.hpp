// Stereo disparity: the shift at which the block around each pixel has the least sum of absolute differences.
// A shift is given up at the first row of the block that brings its sum to the best so far.
#pragma once

#include <climits>

#include "plane.hpp"

namespace examples::block_matching {

constexpr int kRadius = 3, kShifts = 32;

inline auto kernel() {
    return mh::Kernel([](mh::Image left_view, mh::Image right_view) {
        require_same_size(left_view, right_view);
        const mh::Image left = left_view.border(mh::BORDER_REPLICATE), right = right_view.border(mh::BORDER_REPLICATE);
        return per_pixel(left.size(), [&](mh::Expr x, mh::Expr y) {
            mh::Local<uint16_t> best_sum = UINT16_MAX;
            mh::Local<uint8_t> best_shift = 0;
            MH_FOR (shift, 0, kShifts) {
                mh::Local<uint16_t> sum = 0;
                MH_FOR (j, -kRadius, kRadius + 1) {
                    mh::Pixel row = 0;
                    for (int i = -kRadius; i <= kRadius; ++i)
                        row += absd(left(x + i, y + j), right(x + i - shift, y + j));
                    sum += row;
                    MH_IF (sum >= best_sum) {
                        MH_BREAK;
                    }
                }
                MH_IF (sum < best_sum) {
                    best_sum = sum;
                    best_shift = shift;
                }
            }
            return best_shift;
        });
    });
}

inline void plain(Gray left_view, Gray right_view, Plane<uint8_t> dst) {
    std::vector<uint8_t> left_storage, right_storage;
    const Gray left = padded(left_view, kRadius, left_storage);
    const Gray right = padded(right_view, kRadius + kShifts, right_storage);
    for (int y = 0; y < left.rows; ++y) {
        for (int x = 0; x < left.cols; ++x) {
            int best_sum = INT_MAX, best_shift = 0;
            for (int shift = 0; shift < kShifts; ++shift) {
                int sum = 0;
                for (int j = -kRadius; j <= kRadius && sum < best_sum; ++j) {
                    const uint8_t *a = &left(x, y + j), *b = &right(x - shift, y + j);
                    for (int i = -kRadius; i <= kRadius; ++i) sum += std::abs(a[i] - b[i]);
                }
                if (sum < best_sum) {
                    best_sum = sum;
                    best_shift = shift;
                }
            }
            dst(x, y) = static_cast<uint8_t>(best_shift);
        }
    }
}

}  // namespace examples::block_matching
