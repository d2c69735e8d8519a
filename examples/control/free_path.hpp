// How far each pixel can go to the right before it meets a wall, up to a limit. The image's edges are mirrors.
#pragma once

#include "plane.hpp"

namespace examples::free_path {

inline auto kernel() {
    return mh::Kernel([](mh::Image walls, mh::Param<int> limit) {
        return per_pixel(walls.size(), [&](mh::Expr x, mh::Expr y) {
            mh::Local<int> n = 0;
            MH_WHILE (n < limit) {
                MH_IF (walls(x + n, y) != 0) {
                    MH_BREAK;
                }
                n += 1;
            }
            return n;
        });
    });
}

/// BORDER_REFLECT_101, for an `x` that is not negative.
inline int reflected(int x, int cols) {
    if (x < cols) return x;
    const int period = std::max(2 * cols - 2, 1);
    return std::min(x % period, period - x % period);
}

inline void plain(Gray walls, int limit, Plane<int32_t> dst) {
    for (int y = 0; y < walls.rows; ++y) {
        const uint8_t* row = &walls(0, y);
        for (int x = 0; x < walls.cols; ++x) {
            int n = 0;
            if (x + limit <= walls.cols) {
                while (n < limit && row[x + n] == 0) ++n;
            } else {
                while (n < limit && row[reflected(x + n, walls.cols)] == 0) ++n;
            }
            dst(x, y) = n;
        }
    }
}

}  // namespace examples::free_path
