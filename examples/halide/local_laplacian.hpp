// Local contrast by the fast local Laplacian filter of Aubry, Paris, Hasinoff, Kautz and Durand.
#pragma once

#include "example.hpp"

namespace examples::local_laplacian {

using namespace Halide;

/// How many intensities the image is remapped around, and the entries of the remapping table between two of them.
constexpr int kIntensities = 8, kSteps = 256;

/// Half the size in the first two dimensions, by the filter 1 3 3 1.
inline Func halved(const Func& f) {
    Var x("x"), y("y");
    Func rows, result;
    rows(x, y, _) = f(x, 2 * y - 1, _) + 3 * (f(x, 2 * y, _) + f(x, 2 * y + 1, _)) + f(x, 2 * y + 2, _);
    result(x, y, _) =
        (rows(2 * x - 1, y, _) + 3 * (rows(2 * x, y, _) + rows(2 * x + 1, y, _)) + rows(2 * x + 2, y, _)) / 64;
    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    result.compute_root().parallel(y, 8, TailStrategy::GuardWithIf).vectorize(x, lanes);
    rows.compute_at(result, y).vectorize(x, lanes);
    return result;
}

/// Twice the size in the first two dimensions, bilinearly.
inline Func doubled(const Func& f) {
    Var x("x"), y("y");
    Func columns, result;
    columns(x, y, _) = lerp(f((x - 1) / 2, y, _), f((x + 1) / 2, y, _), 0.75f - 0.5f * (x % 2));
    result(x, y, _) = lerp(columns(x, (y - 1) / 2, _), columns(x, (y + 1) / 2, _), 0.75f - 0.5f * (y % 2));
    return result;
}

/// Adds `amount` times the fine detail of a planar RGB image's luma, over pyramids of `depth` levels.
inline Instance instance(const Buffer<uint16_t>& image, float amount, int depth) {
    ImageParam input(UInt(16), 3, "input");
    input.set(image);
    Param<float> boost("boost");
    boost.set(amount);
    Var x("x"), y("y"), c("c"), k("k");
    Func padded = BoundaryConditions::repeat_edge(input);

    Func luma("luma"), detail("detail");
    const auto channel = [&](int index) { return cast<int>(padded(x, y, index)); };
    luma(x, y) = cast<uint16_t>((77 * channel(0) + 150 * channel(1) + 29 * channel(2)) >> 8);
    Expr distance = cast<float>(x) / kSteps;
    detail(x) = boost * distance / (kIntensities - 1) * exp(-distance * distance / 2);

    // The Gaussian pyramids of the luma, and of its remapping around each intensity k.
    std::vector<Func> gray(depth), remapped(depth), collapsed(depth);
    gray[0](x, y) = cast<float>(luma(x, y)) / 65536;
    Expr step = cast<int>(luma(x, y)) * (kIntensities - 1) / (65536 / kSteps);
    remapped[0](x, y, k) = gray[0](x, y) + detail(step - kSteps * k);
    for (int level = 1; level < depth; ++level) {
        gray[level] = halved(gray[level - 1]);
        remapped[level] = halved(remapped[level - 1]);
    }

    // Each Laplacian coefficient comes from the two remappings nearest to the gray level at that place and scale.
    for (int level = depth - 1; level >= 0; --level) {
        const bool is_top = level == depth - 1;
        Func laplacian;
        Expr coefficient = remapped[level](x, y, k);
        laplacian(x, y, k) = is_top ? coefficient : coefficient - doubled(remapped[level + 1])(x, y, k);
        Expr position = gray[level](x, y) * (kIntensities - 1);
        Expr below = clamp(cast<int>(position), 0, kIntensities - 2);
        Expr blend = lerp(laplacian(x, y, below), laplacian(x, y, below + 1), position - below);
        collapsed[level](x, y) = is_top ? blend : blend + doubled(collapsed[level + 1])(x, y);
    }

    Func output("output");
    Expr change = (collapsed[0](x, y) - gray[0](x, y)) * 65536;
    output(x, y, c) = cast<uint16_t>(clamp(input(x, y, c) + change, 0.0f, 65535.0f));

    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    Var strip("strip");
    output.bound(c, 0, 3).reorder(c, x, y).unroll(c).split(y, strip, y, 64).parallel(strip).vectorize(x, lanes);
    detail.compute_root().vectorize(x, lanes);
    luma.compute_root().parallel(y, 32).vectorize(x, 2 * lanes);
    collapsed[0].compute_at(output, y).vectorize(x, lanes);
    for (int level = 1; level < depth; ++level) {
        if (level < 3) {
            collapsed[level].store_at(output, strip).compute_at(output, y).vectorize(x, lanes);
        } else {
            collapsed[level].compute_root().vectorize(x, lanes, TailStrategy::GuardWithIf);
        }
    }
    return realizing(output, {Buffer<uint16_t>(image.width(), image.height(), 3)});
}

inline const bool kAdded = add({"local_laplacian", [] { return instance(noise<uint16_t>({1920, 1080, 3}), 1, 6); }, 1});

}  // namespace examples::local_laplacian
