// A 3x3 float convolution of each channel of a planar colour image, whose edges repeat.
#pragma once

#include "example.hpp"

namespace examples::convolution {

inline Instance instance(const Halide::Buffer<float>& image, const Halide::Buffer<float>& weights) {
    using namespace Halide;
    ImageParam input(Float(32), 3, "input"), kernel(Float(32), 2, "kernel");
    input.set(image);
    kernel.set(weights);

    Var x("x"), y("y"), c("c");
    RDom tap(0, 3, 0, 3);
    Func edged = BoundaryConditions::repeat_edge(input), total("total"), output("convolved");
    total(x, y, c) += kernel(tap.x, tap.y) * edged(x + tap.x - 1, y + tap.y - 1, c);
    output(x, y, c) = total(x, y, c);

    output.vectorize(x, get_jit_target_from_environment().natural_vector_size<float>()).parallel(y, 8);
    total.compute_at(output, x).vectorize(x).update().vectorize(x).unroll(tap.x).unroll(tap.y);
    return realizing(output, {Buffer<float>(image.width(), image.height(), image.channels())});
}

inline const bool kAdded = add({"convolution",
                                [] {
                                    return instance(noise<float>({1920, 1080, 3}), noise<float>({3, 3}, 2));
                                },
                                1e-5});

}  // namespace examples::convolution
