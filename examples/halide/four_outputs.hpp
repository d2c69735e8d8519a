// Four versions of one grey image, made in a single pass over it.
#pragma once

#include "example.hpp"

namespace examples::four_outputs {

inline Instance instance(const Halide::Buffer<uint8_t>& image) {
    using namespace Halide;
    ImageParam input(UInt(8), 2, "input");
    input.set(image);

    Var x("x"), y("y");
    Func brighter("brighter"), darker("darker"), negative("negative"), mask("mask");
    brighter(x, y) = min(input(x, y), 215) + 40;
    darker(x, y) = input(x, y) / 2;
    negative(x, y) = 255 - input(x, y);
    mask(x, y) = select(input(x, y) > 127, cast<uint8_t>(255), cast<uint8_t>(0));

    // Loops can be fused only where they have the same shape.
    const int lanes = get_jit_target_from_environment().natural_vector_size<uint8_t>();
    std::vector<Func> funcs = {brighter, darker, negative, mask};
    std::vector<Buffer<>> outputs;
    for (Func& func : funcs) {
        func.vectorize(x, lanes, TailStrategy::GuardWithIf).parallel(y);
        outputs.emplace_back(Buffer<uint8_t>(image.width(), image.height()));
    }
    for (Func func : {darker, negative, mask}) func.compute_with(brighter, x);
    return realizing(Pipeline(funcs), outputs);
}

inline const bool kAdded = add({"four_outputs", [] { return instance(noise<uint8_t>({1920, 1080})); }});

}  // namespace examples::four_outputs
