// From a Bayer sensor to RGB: hot pixels, demosaicking, a colour matrix and a tone curve.
#pragma once

#include "example.hpp"

namespace examples::camera {

using namespace Halide;

/// The sensor's pixels on each side that are read but not developed, and its largest value.
constexpr int kMargin = 8, kWhite = 1023;
/// From the sensor's colours to the display's, in 256ths. A row is an output channel.
constexpr int kMatrix[3][3] = {{420, -120, -44}, {-70, 390, -64}, {-10, -150, 416}};

/// Develops 10-bit samples, in rows of green and red alternating with rows of blue and green, into planar RGB of an
/// even size.
inline Instance instance(const Buffer<uint16_t>& samples, float display_gamma) {
    ImageParam input(UInt(16), 2, "input");
    input.set(samples);
    Param<float> gamma("gamma");
    gamma.set(display_gamma);
    Var x("x"), y("y"), c("c");

    // No sample may be brighter than all four of the nearest of its colour.
    Func raw("raw"), cleaned("cleaned");
    raw(x, y) = cast<int16_t>(input(x + kMargin, y + kMargin));
    cleaned(x, y) = min(raw(x, y), max(max(raw(x - 2, y), raw(x + 2, y)), max(raw(x, y - 2), raw(x, y + 2))));

    // From here to the interleaving, (x, y) is a 2x2 block, and (i, j) a pixel's offset from its corner.
    Func planes("planes"), green("green");
    planes(x, y, c) = mux(c, {cleaned(2 * x, 2 * y), cleaned(2 * x + 1, 2 * y), cleaned(2 * x, 2 * y + 1),
                              cleaned(2 * x + 1, 2 * y + 1)});
    const auto sample = [&](int i, int j) -> Expr { return planes(x + (i >> 1), y + (j >> 1), (i & 1) + 2 * (j & 1)); };
    const auto mean = [](const Expr& a, const Expr& b) { return (a + b + 1) >> 1; };

    // Green is interpolated along the direction in which it changes least: at red for c = 0, and at blue for c = 1.
    const auto green_between = [&](int i, int j) {
        Expr left = sample(i - 1, j), right = sample(i + 1, j), above = sample(i, j - 1), below = sample(i, j + 1);
        return select(absd(left, right) < absd(above, below), mean(left, right), mean(above, below));
    };
    green(x, y, c) = select(c == 0, green_between(1, 0), green_between(0, 1));
    const auto green_at = [&](int i, int j) -> Expr {
        return (i & 1) == (j & 1) ? sample(i, j) : Expr(green(x + (i >> 1), y + (j >> 1), j & 1));
    };

    // Red and blue follow green, plus their mean difference from it at the nearest samples, which are (di, dj) away.
    const auto colour_at = [&](int i, int j, int di, int dj) {
        const auto difference = [&](int u, int v) { return sample(i + u, j + v) - green_at(i + u, j + v); };
        if (di == 0 && dj == 0) return sample(i, j);
        Expr one = mean(difference(-di, -dj), difference(di, dj));
        return green_at(i, j) + (di && dj ? mean(one, mean(difference(-1, 1), difference(1, -1))) : one);
    };
    const auto interleaved = [&](const auto& at) {
        Func blocks;
        blocks(x, y) = Tuple(at(0, 0), at(1, 0), at(0, 1), at(1, 1));
        const auto pixel = [&](int index) -> Expr { return blocks(x / 2, y / 2)[index]; };
        return select(y % 2 == 0, select(x % 2 == 0, pixel(0), pixel(1)), select(x % 2 == 0, pixel(2), pixel(3)));
    };
    Func rgb("rgb");
    rgb(x, y) = Tuple(interleaved([&](int i, int j) { return colour_at(i, j, 1 - i, j); }), interleaved(green_at),
                      interleaved([&](int i, int j) { return colour_at(i, j, i, 1 - j); }));

    Func curve("curve"), output("output");
    curve(x) = cast<uint8_t>(255 * pow(cast<float>(x) / kWhite, 1 / gamma) + 0.5f);
    const auto corrected = [&](int row) {
        Expr total = 128;
        for (int column = 0; column < 3; ++column) total += kMatrix[row][column] * cast<int>(rgb(x, y)[column]);
        return total >> 8;
    };
    output(x, y, c) = curve(clamp(mux(c, {corrected(0), corrected(1), corrected(2)}), 0, kWhite));

    // Even bounds and unrolling by two in x and y leave nothing of the selects that interleave.
    const int lanes = get_jit_target_from_environment().natural_vector_size<int16_t>();
    const int width = samples.width() - 2 * kMargin, height = samples.height() - 2 * kMargin;
    Var strip("strip"), xi("xi"), yi("yi");
    output.bound(x, 0, width).bound(y, 0, height).bound(c, 0, 3);
    output.tile(x, y, xi, yi, 2 * lanes, 2).reorder(c, xi, yi, x, y).vectorize(xi, lanes).unroll(c);
    output.split(y, strip, y, 16).parallel(strip);
    rgb.compute_at(output, x).tile(x, y, xi, yi, 2, 2, TailStrategy::RoundUp).unroll(xi).unroll(yi).vectorize(x, lanes);
    for (Func stage : {planes, green}) {
        stage.store_at(output, strip).compute_at(output, y).reorder(c, x, y).unroll(c).vectorize(x, lanes);
    }
    cleaned.store_at(output, strip).compute_at(output, y).vectorize(x, lanes);
    curve.compute_root();
    return realizing(output, {Buffer<uint8_t>(width, height, 3)});
}

inline const bool kAdded =
    add({"camera",
         [] {
             return instance(noise<uint16_t>({2560 + 2 * kMargin, 1920 + 2 * kMargin}, 1, 10), 2.2f);
         },
         1});

}  // namespace examples::camera
