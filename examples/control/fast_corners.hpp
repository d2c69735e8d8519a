// FAST corners: 255 where nine pixels in a row, on a ring of sixteen, are all brighter or all darker than its centre.
#pragma once

#include "plane.hpp"

namespace examples::fast_corners {

constexpr int kRadius = 3;
constexpr int kRingX[16] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
constexpr int kRingY[16] = {-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3};

/// Whether a circle of sixteen bits has nine ones in a row.
template <typename Bits>
auto has_arc(const Bits& ring) {
    const Bits twice = ring | ring << 16, two = twice & twice >> 1, four = two & two >> 2;
    return (four & four >> 4 & twice >> 8) != 0;
}

inline auto kernel() {
    return mh::Kernel([](mh::Image gray, mh::Param<uint8_t> threshold) {
        const mh::Image src = gray.border(mh::BORDER_REPLICATE);
        return per_pixel(src.size(), [&](mh::Expr x, mh::Expr y) {
            const auto ring = [&](int i) { return src(x + kRingX[i], y + kRingY[i]); };
            const auto is_alike = [&](int i) { return absd(ring(i), src(x, y)) <= threshold; };
            // An arc of nine holds one of any two opposite pixels.
            for (int i = 0; i < 8; i += 2) {
                MH_IF (is_alike(i) && is_alike(i + 8)) {
                    MH_RETURN(uint8_t{0});
                }
            }
            mh::Pixel brighter = 0U, darker = 0U;
            for (int i = 0; i < 16; ++i) {
                brighter |= (ring(i) > src(x, y) + threshold) << i;
                darker |= (ring(i) < src(x, y) - threshold) << i;
            }
            return mh::cast<uint8_t>(select(has_arc(brighter) || has_arc(darker), 255, 0));
        });
    });
}

inline bool is_corner(Gray src, int x, int y, int threshold) {
    const int centre = src(x, y);
    const auto ring = [&](int i) { return src(x + kRingX[i], y + kRingY[i]); };
    const auto is_alike = [&](int i) { return std::abs(ring(i) - centre) <= threshold; };
    for (int i = 0; i < 8; i += 2) {
        if (is_alike(i) && is_alike(i + 8)) return false;
    }
    unsigned brighter = 0, darker = 0;
    for (int i = 0; i < 16; ++i) {
        brighter |= (ring(i) > centre + threshold) << i;
        darker |= (ring(i) < centre - threshold) << i;
    }
    return has_arc(brighter) || has_arc(darker);
}

inline void plain(Gray gray, int threshold, Plane<uint8_t> dst) {
    std::vector<uint8_t> storage;
    const Gray src = padded(gray, kRadius, storage);
    for (int y = 0; y < src.rows; ++y) {
        for (int x = 0; x < src.cols; ++x) dst(x, y) = is_corner(src, x, y, threshold) ? 255 : 0;
    }
}

}  // namespace examples::fast_corners
