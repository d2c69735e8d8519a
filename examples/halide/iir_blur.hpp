// A blur of any radius at one cost: a first-order recursive filter, run in each of the four directions.
#pragma once

#include "example.hpp"

namespace examples::iir_blur {

using namespace Halide;

/// Filters down and up each column and then transposes, so that both passes are vectorized across their scans.
inline Func smoothed_and_transposed(const Func& f, const Expr& height, const Expr& alpha) {
    Var x("x"), y("y"), c("c");
    Func scan, result;
    RDom down(1, height - 1);
    Expr up = height - 1 - down;
    scan(x, y, c) = undef<float>();
    scan(x, 0, c) = f(x, 0, c);
    scan(x, down, c) = lerp(scan(x, down - 1, c), f(x, down, c), alpha);
    scan(x, up, c) = lerp(scan(x, up + 1, c), scan(x, up, c), alpha);
    result(x, y, c) = scan(y, x, c);

    // A strip is several vectors wide, which hides the latency of each step.
    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    Var xo("xo"), yo("yo"), strip("strip");
    result.compute_root().split(y, strip, y, 4 * lanes).tile(x, y, xo, yo, x, y, lanes, lanes);
    result.vectorize(x).parallel(strip).parallel(c);
    scan.compute_at(result, strip);
    scan.update(0).vectorize(x, lanes);
    for (int pass : {1, 2}) scan.update(pass).reorder(x, down).vectorize(x, lanes).unroll(x);
    return result;
}

/// Blurs a planar image. Each step takes `weight` of the new pixel, so 1 changes nothing.
inline Instance instance(const Buffer<float>& image, float weight) {
    ImageParam input(Float(32), 3, "input");
    input.set(image);
    Param<float> alpha("alpha");
    alpha.set(weight);
    Func output = smoothed_and_transposed(smoothed_and_transposed(input, input.height(), alpha), input.width(), alpha);
    return realizing(output, {Buffer<float>(image.width(), image.height(), image.channels())});
}

inline const bool kAdded = add({"iir_blur", [] { return instance(noise<float>({1920, 1080, 3}), 0.1f); }, 1e-5});

}  // namespace examples::iir_blur
