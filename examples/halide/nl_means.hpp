// Denoising by the non-local means of Buades, Coll and Morel: pixels are averaged with those whose patches look alike.
#pragma once

#include "example.hpp"

namespace examples::nl_means {

using namespace Halide;

/// The radius of a patch, and of the window that is searched.
constexpr int kPatch = 3, kSearch = 3;

/// Denoises a planar RGB image. Patches that differ by `sigma` a pixel have 1/e of the weight of equal ones.
inline Instance instance(const Buffer<float>& image, float sigma) {
    constexpr int kSide = 2 * kPatch + 1;
    ImageParam input(Float(32), 3, "input");
    input.set(image);
    Param<float> falloff("falloff");
    falloff.set(-1 / (sigma * sigma * kSide * kSide));
    Var x("x"), y("y"), c("c"), dx("dx"), dy("dy");
    Func padded("padded");
    padded(x, y, c) = BoundaryConditions::repeat_edge(input)(x, y, c);

    // For one offset, the distances between all patches are a box filter of the distances between pixels.
    Func pixel_distance("pixel_distance"), column_distance("column_distance"), weight("weight");
    const auto squared = [&](int channel) { return pow(padded(x, y, channel) - padded(x + dx, y + dy, channel), 2); };
    const auto across_patch = [](const auto& at) {
        Expr total = at(-kPatch);
        for (int d = 1 - kPatch; d <= kPatch; ++d) total += at(d);
        return total;
    };
    pixel_distance(x, y, dx, dy) = squared(0) + squared(1) + squared(2);
    column_distance(x, y, dx, dy) = across_patch([&](int d) -> Expr { return pixel_distance(x, y + d, dx, dy); });
    weight(x, y, dx, dy) =
        exp(falloff * across_patch([&](int d) -> Expr { return column_distance(x + d, y, dx, dy); }));

    // Channel 3 sums the weights.
    Func total("total"), output("output");
    RDom offset(-kSearch, 2 * kSearch + 1, -kSearch, 2 * kSearch + 1);
    Expr neighbour = select(c == 3, 1.0f, padded(x + offset.x, y + offset.y, min(c, 2)));
    total(x, y, c) += weight(x, y, offset.x, offset.y) * neighbour;
    output(x, y, c) = total(x, y, c) / total(x, y, 3);

    const int lanes = get_jit_target_from_environment().natural_vector_size<float>();
    Var xo("xo"), yo("yo");
    output.bound(c, 0, 3).reorder(c, x, y).tile(x, y, xo, yo, x, y, 64, 32).parallel(yo).vectorize(x, lanes).unroll(c);
    padded.compute_at(output, yo).vectorize(x, lanes);
    total.compute_at(output, xo).bound(c, 0, 4).vectorize(x, lanes);
    total.update().reorder(c, x, y, offset.x, offset.y).unroll(c).vectorize(x, lanes);
    pixel_distance.compute_at(total, offset.x).vectorize(x, lanes);
    column_distance.compute_at(total, y).vectorize(x, lanes);
    weight.compute_at(total, x).vectorize(x, lanes);
    return realizing(output, {Buffer<float>(image.width(), image.height(), 3)});
}

inline const bool kAdded = add({"nl_means", [] { return instance(noise<float>({1280, 720, 3}), 0.4f); }, 1e-4});

}  // namespace examples::nl_means
