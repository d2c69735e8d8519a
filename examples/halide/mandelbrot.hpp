// The counts of examples/control/mandelbrot.hpp as Halide must write them: every pixel takes every step.
#pragma once

#include "example.hpp"

namespace examples::fixed_mandelbrot {

using namespace Halide;

/// The top left pixel is the point (-2, -1), and the image is 2 high.
inline Instance instance(int width, int height, int steps) {
    Param<float> step("step", 2.0f / static_cast<float>(height));
    Param<int> limit("limit", steps);
    Var x("x"), y("y"), xi("xi");

    Func orbit("orbit"), counts("counts");
    RDom t(0, limit);
    orbit(x, y) = Tuple(0.0f, 0.0f, 0);
    const Expr a = orbit(x, y)[0], b = orbit(x, y)[1], n = orbit(x, y)[2];
    // Without contraction, the counts are those of plain C++.
    orbit(x, y) = Tuple(strict_float(a * a - b * b + (x * step - 2)), strict_float(2 * a * b + (y * step - 1)),
                        select(n == t && strict_float(a * a + b * b) < 4, t + 1, n));
    counts(x, y) = cast<uint16_t>(orbit(x, y)[2]);

    // Several vectors at once hide the latency of a step.
    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    counts.split(x, x, xi, 4 * lanes).vectorize(xi, lanes).unroll(xi).parallel(y);
    orbit.compute_at(counts, x).vectorize(x, lanes).unroll(x);
    orbit.update().split(x, x, xi, lanes).reorder(xi, x, t).vectorize(xi).unroll(x);
    return realizing(counts, {Buffer<uint16_t>(width, height)});
}

inline const bool kAdded = add({"mandelbrot", [] { return instance(1280, 960, 256); }});

}  // namespace examples::fixed_mandelbrot
