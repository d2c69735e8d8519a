// Planar RGB to YUV 4:2:0 with the 8-bit BT.601 coefficients: three outputs, of two sizes.
#pragma once

#include "example.hpp"

namespace examples::yuv420 {

enum class Schedule : uint8_t { Cpu, Gpu, None };

/// The width and the height must be even.
inline Instance instance(const Halide::Buffer<uint8_t>& image, Schedule schedule = Schedule::Cpu) {
    using namespace Halide;
    ImageParam rgb(UInt(8), 3, "rgb");
    rgb.set(image);

    Var x("x"), y("y"), c("c");
    Func wide("wide"), mean("mean"), luma("luma"), u("u"), v("v");
    wide(x, y, c) = cast<uint16_t>(rgb(x, y, c));
    luma(x, y) = cast<uint8_t>(((66 * wide(x, y, 0) + 129 * wide(x, y, 1) + 25 * wide(x, y, 2) + 128) >> 8) + 16);

    mean(x, y, c) = cast<int16_t>((wide(2 * x, 2 * y, c) + wide(2 * x + 1, 2 * y, c) + wide(2 * x, 2 * y + 1, c) +
                                   wide(2 * x + 1, 2 * y + 1, c) + 2) >>
                                  2);
    const auto chroma = [&](int red, int green, int blue) {
        return cast<uint8_t>(((red * mean(x, y, 0) + green * mean(x, y, 1) + blue * mean(x, y, 2) + 128) >> 8) + 128);
    };
    u(x, y) = chroma(-38, -74, 112);
    v(x, y) = chroma(112, -94, -18);

    if (schedule == Schedule::Cpu) {
        const int lanes = get_jit_target_from_environment().natural_vector_size<uint8_t>();
        for (Func plane : {luma, u, v}) plane.vectorize(x, lanes).parallel(y, 8);
    } else if (schedule == Schedule::Gpu) {
        // One launch: each block makes a tile of luma, and the chroma of the same pixels.
        Var xi("xi"), yi("yi");
        luma.gpu_tile(x, y, xi, yi, 32, 16, TailStrategy::GuardWithIf);
        for (Func plane : {u, v}) plane.gpu_tile(x, y, xi, yi, 16, 8, TailStrategy::GuardWithIf).compute_with(luma, x);
    }

    const int width = image.width(), height = image.height();
    return realizing(Pipeline({luma, u, v}), {Buffer<uint8_t>(width, height), Buffer<uint8_t>(width / 2, height / 2),
                                              Buffer<uint8_t>(width / 2, height / 2)});
}

inline const bool kAdded = add({"yuv420", [] { return instance(noise<uint8_t>({1920, 1080, 3})); }});

}  // namespace examples::yuv420
