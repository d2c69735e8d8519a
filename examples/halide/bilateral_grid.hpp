// An edge-preserving blur of a gray image, on the bilateral grid of Chen, Paris and Durand.
#pragma once

#include "example.hpp"

namespace examples::bilateral_grid {

using namespace Halide;

/// The side of a cell in pixels, and how many cells span the intensities from 0 to 1.
constexpr int kCell = 8, kBins = 8;

/// Blurs an image of values in [0, 1].
inline Instance instance(const Buffer<float>& image) {
    ImageParam input(Float(32), 2, "input");
    input.set(image);
    Var x("x"), y("y"), z("z"), c("c");
    Func padded = BoundaryConditions::repeat_edge(input);

    // Channel 0 of a cell sums the pixels that fall in it, and channel 1 counts them.
    Func grid("grid");
    RDom cell(0, kCell, 0, kCell);
    Expr sample = clamp(padded(x * kCell + cell.x - kCell / 2, y * kCell + cell.y - kCell / 2), 0.0f, 1.0f);
    grid(x, y, z, c) = 0.0f;
    grid(x, y, cast<int>(sample * kBins + 0.5f), c) += select(c == 0, sample, 1.0f);

    const auto binomial = [](const auto& at) { return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0); };
    Func blur_z("blur_z"), blur_x("blur_x"), blur_y("blur_y");
    blur_z(x, y, z, c) = binomial([&](int d) -> Expr { return grid(x, y, z + d, c); });
    blur_x(x, y, z, c) = binomial([&](int d) -> Expr { return blur_z(x + d, y, z, c); });
    blur_y(x, y, z, c) = binomial([&](int d) -> Expr { return blur_x(x, y + d, z, c); });

    Expr depth = clamp(input(x, y), 0.0f, 1.0f) * kBins;
    Expr bin = cast<int>(depth);
    const auto along_x = [&](int dy, int dz) {
        return lerp(blur_y(x / kCell, y / kCell + dy, bin + dz, c), blur_y(x / kCell + 1, y / kCell + dy, bin + dz, c),
                    cast<float>(x % kCell) / kCell);
    };
    const auto along_y = [&](int dz) { return lerp(along_x(0, dz), along_x(1, dz), cast<float>(y % kCell) / kCell); };
    Func slice("slice"), output("output");
    slice(x, y, c) = lerp(along_y(0), along_y(1), depth - bin);
    output(x, y) = slice(x, y, 0) / slice(x, y, 1);

    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    output.parallel(y, 8).vectorize(x, lanes);
    blur_y.compute_root().reorder(c, x, y, z).parallel(z).vectorize(x, lanes).unroll(c);
    blur_x.compute_at(blur_y, z).reorder(c, x, y).vectorize(x, lanes).unroll(c);
    blur_z.compute_root().reorder(c, x, z, y).parallel(y).vectorize(x, lanes).unroll(c);
    grid.compute_at(blur_z, y).vectorize(x, lanes);
    grid.update().reorder(c, cell.x, cell.y, x, y).unroll(c);
    return realizing(output, {Buffer<float>(image.width(), image.height())});
}

inline const bool kAdded = add({"bilateral_grid", [] { return instance(noise<float>({1920, 1080})); }, 1e-5});

}  // namespace examples::bilateral_grid
