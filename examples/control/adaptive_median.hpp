// The adaptive median filter, for salt and pepper noise. A window grows until its median is neither its lowest nor its
// highest value, and that median then replaces the pixel only if the pixel is one of those two.
#pragma once

#include "plane.hpp"

namespace examples::adaptive_median {

constexpr int kLargestRadius = 3;

/// The median of a window, by bisecting the range of its values.
inline mh::Pixel median_of(const std::vector<mh::Pixel>& window, const mh::Pixel& lowest, const mh::Pixel& highest) {
    mh::Local<uint8_t> low = lowest, high = highest;
    MH_WHILE (low < high) {
        const mh::Pixel middle = (low + high) / 2;
        mh::Pixel at_most = 0;
        for (const mh::Pixel& value : window) at_most += value <= middle;
        MH_IF (at_most > static_cast<int>(window.size() / 2)) {
            high = middle;
        }
        MH_ELSE { low = middle + 1; }
    }
    return low;
}

inline auto kernel() {
    return mh::Kernel([](mh::Image noisy) {
        const mh::Image src = noisy.border(mh::BORDER_REPLICATE);
        return per_pixel(src.size(), [&](mh::Expr x, mh::Expr y) {
            const mh::Pixel own = src(x, y);
            mh::Pixel median;
            // Plain C++ loops are unrolled as they are traced.
            for (int radius = 1; radius <= kLargestRadius; ++radius) {
                std::vector<mh::Pixel> window;
                mh::Pixel lowest = own, highest = own;
                for (int j = -radius; j <= radius; ++j) {
                    for (int i = -radius; i <= radius; ++i) {
                        window.push_back(src(x + i, y + j));
                        lowest = min(lowest, window.back());
                        highest = max(highest, window.back());
                    }
                }
                median = median_of(window, lowest, highest);
                MH_IF (lowest < median && median < highest) {
                    MH_RETURN(select(lowest < own && own < highest, own, median));
                }
            }
            return median;
        });
    });
}

/// The radius is a constant here too, so that the compiler can unroll and vectorize the loops over the window.
template <int kRadius>
uint8_t plain_pixel(Gray src, int x, int y) {
    constexpr int kSide = 2 * kRadius + 1;
    const uint8_t own = src(x, y);
    uint8_t window[kSide * kSide], lowest = own, highest = own;
    for (int j = 0; j < kSide; ++j) {
        for (int i = 0; i < kSide; ++i) {
            const uint8_t value = window[j * kSide + i] = src(x + i - kRadius, y + j - kRadius);
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
        }
    }
    int low = lowest, high = highest;
    while (low < high) {
        const int middle = (low + high) / 2;
        int at_most = 0;
        for (const uint8_t value : window) at_most += value <= middle;
        const bool is_below = at_most > kSide * kSide / 2;
        high = is_below ? middle : high;
        low = is_below ? low : middle + 1;
    }
    const auto median = static_cast<uint8_t>(low);
    if (lowest < median && median < highest) return lowest < own && own < highest ? own : median;
    if constexpr (kRadius < kLargestRadius) return plain_pixel<kRadius + 1>(src, x, y);
    return median;
}

inline void plain(Gray noisy, Plane<uint8_t> dst) {
    std::vector<uint8_t> storage;
    const Gray src = padded(noisy, kLargestRadius, storage);
    for (int y = 0; y < src.rows; ++y) {
        for (int x = 0; x < src.cols; ++x) dst(x, y) = plain_pixel<1>(src, x, y);
    }
}

}  // namespace examples::adaptive_median
