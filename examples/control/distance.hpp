// The chamfer distance to the nearest pixel that is not zero, in two passes: a straight step costs 3, a diagonal one 4.
#pragma once

#include "plane.hpp"

namespace examples::distance {

/// The distance where there is no such pixel.
constexpr int kFar = 1 << 30;

inline auto kernel() {
    return mh::Kernel([](mh::Image marks) {
        const mh::Expr cols = marks.cols(), rows = marks.rows();
        mh::Image dst = mh::Image::zeros(marks.size(), mh::DEPTH_32S).border(mh::BORDER_CONSTANT, kFar);
        // The best way through the four neighbours that a scan in this direction has passed.
        const auto through_neighbours = [&](const mh::Expr& x, const mh::Expr& y, int step) {
            const mh::Pixel diagonal = min(dst(x - 1, y - step), dst(x + 1, y - step)) + 4;
            return min(min(diagonal, dst(x, y - step) + 3), dst(x - step, y) + 3);
        };
        MH_FOR (y, 0, rows) {
            MH_FOR (x, 0, cols) {
                dst(x, y) = min(select(marks(x, y) != 0, 0, kFar), through_neighbours(x, y, 1));
            }
        }
        MH_FOR (j, 0, rows) {
            MH_FOR (i, 0, cols) {
                const mh::Expr x = cols - 1 - i, y = rows - 1 - j;
                dst(x, y) = min(dst(x, y), through_neighbours(x, y, -1));
            }
        }
        return dst;
    });
}

/// One pass, in the direction of kStep. `bound(x, y)` is what is known of a pixel already.
template <int kStep, typename Bound>
void plain_pass(Plane<int32_t> dst, Bound bound) {
    const int first_x = kStep > 0 ? 0 : dst.cols - 1, first_y = kStep > 0 ? 0 : dst.rows - 1;
    const std::vector<int32_t> outside(dst.cols, kFar);
    const int32_t* passed = outside.data();
    for (int j = 0, y = first_y; j < dst.rows; ++j, y += kStep) {
        int previous = kFar, behind = kFar, level = passed[first_x];
        for (int i = 0, x = first_x; i < dst.cols; ++i, x += kStep) {
            const int ahead = i + 1 < dst.cols ? passed[x + kStep] : kFar;
            const int others = std::min(bound(x, y), std::min(std::min(behind, ahead) + 4, level + 3));
            dst(x, y) = previous = std::min(others, previous + 3);
            behind = level;
            level = ahead;
        }
        passed = &dst(0, y);
    }
}

inline void plain(Gray marks, Plane<int32_t> dst) {
    plain_pass<1>(dst, [=](int x, int y) { return marks(x, y) != 0 ? 0 : kFar; });
    plain_pass<-1>(dst, [=](int x, int y) { return dst(x, y); });
}

}  // namespace examples::distance
