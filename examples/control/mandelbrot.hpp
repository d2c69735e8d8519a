// How many steps each point of the plane takes to leave the circle of radius 2, up to a limit.
#pragma once

#include "plane.hpp"

namespace examples::mandelbrot {

/// The top left pixel is the point (-2, -1), and pixels are `step` apart.
inline auto kernel() {
    return mh::Kernel([](mh::Param<int> cols, mh::Param<int> rows, mh::Param<float> step, mh::Param<int> limit) {
        return mh::per_pixel({cols, rows}, [&](mh::Expr x, mh::Expr y) {
            // Pixels round each float operation on its own, as the plain version does.
            const mh::Pixel real = mh::Pixel(x) * step - 2, imaginary = mh::Pixel(y) * step - 1;
            mh::Local<float> a = 0.0f, b = 0.0f;
            mh::Local<int> n = 0;
            MH_WHILE (n < limit && a * a + b * b < 4) {
                const mh::Pixel next_a = a * a - b * b + real;
                b = 2 * a * b + imaginary;
                a = next_a;
                n += 1;
            }
            return mh::cast<uint16_t>(n);
        });
    });
}

inline void plain(int cols, int rows, float step, int limit, Plane<uint16_t> dst) {
    for (int y = 0; y < rows; ++y) {
        for (int x = 0; x < cols; ++x) {
            const float real = static_cast<float>(x) * step - 2, imaginary = static_cast<float>(y) * step - 1;
            float a = 0, b = 0;
            int n = 0;
            while (n < limit && a * a + b * b < 4) {
                const float next_a = a * a - b * b + real;
                b = 2 * a * b + imaginary;
                a = next_a;
                n += 1;
            }
            dst(x, y) = static_cast<uint16_t>(n);
        }
    }
}

}  // namespace examples::mandelbrot
