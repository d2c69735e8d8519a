// Histogram equalisation of a colour image's luma.
#pragma once

#include "example.hpp"

namespace examples::equalize {

using namespace Halide;

/// Equalises a planar RGB image of fewer than 2^23 pixels. Adding the same to each channel keeps the chroma.
inline Instance instance(const Buffer<uint8_t>& image) {
    ImageParam input(UInt(8), 3, "input");
    input.set(image);
    Var x("x"), y("y"), c("c"), level("level");

    Func luma("luma");
    const auto channel = [&](int index) { return cast<uint16_t>(input(x, y, index)); };
    luma(x, y) = cast<uint8_t>((77 * channel(0) + 150 * channel(1) + 29 * channel(2) + 128) >> 8);

    // Rows are counted apart, so that they can be counted in parallel.
    Func row_counts("row_counts"), counts("counts"), at_most("at_most"), curve("curve"), output("output");
    RDom column(0, input.width()), row(0, input.height()), scan(1, 255);
    row_counts(level, y) = 0;
    row_counts(luma(column, y), y) += 1;
    counts(level) += row_counts(level, row);
    at_most(level) = counts(level);
    at_most(scan) += at_most(scan - 1);
    curve(level) = cast<uint8_t>(at_most(level) * 255 / (input.width() * input.height()));
    Expr change = cast<int16_t>(curve(luma(x, y))) - luma(x, y);
    output(x, y, c) = saturating_cast<uint8_t>(input(x, y, c) + change);

    const int lanes = get_jit_target_from_environment().natural_vector_size<uint8_t>();
    output.bound(c, 0, 3).reorder(c, x, y).unroll(c).parallel(y, 8).vectorize(x, lanes);
    luma.compute_root().parallel(y, 8).vectorize(x, lanes);
    row_counts.compute_root().parallel(y, 8).vectorize(level, lanes / 4);
    row_counts.update().parallel(y, 8, TailStrategy::GuardWithIf);
    counts.compute_root().vectorize(level, lanes / 4);
    counts.update().reorder(level, row).vectorize(level, lanes / 4);
    at_most.compute_root();
    curve.compute_root();
    return realizing(output, {Buffer<uint8_t>(image.width(), image.height(), 3)});
}

inline const bool kAdded = add({"equalize", [] { return instance(noise<uint8_t>({1920, 1080, 3})); }});

}  // namespace examples::equalize
