// A quantized depthwise convolution, as a Generator. Tensors are uint8, indexed (depth, x, y, batch).
#pragma once

#include "calling.hpp"

namespace examples::depthwise {

class Convolution : public Halide::Generator<Convolution> {
public:
    /// How many output channels each input channel feeds.
    GeneratorParam<int> depth_multiplier{"depth_multiplier", 1, 1, 3};

    Input<Buffer<uint8_t, 4>> input{"input"};
    /// Indexed (output depth, x, y).
    Input<Buffer<uint8_t, 3>> filter{"filter"};
    Input<Buffer<int32_t, 1>> bias{"bias"};
    /// Added to each element of the input and of the filter, to give its real value.
    Input<int16_t> input_offset{"input_offset", 0, -255, 0};
    Input<int16_t> filter_offset{"filter_offset", 0, -255, 0};
    Input<int> stride{"stride", 1, 1, 8};
    Input<int> pad_width{"pad_width"};
    Input<int> pad_height{"pad_height"};
    /// Sums are scaled by multiplier / 2^31 and then by 1 / 2^shift, rounding each time.
    Input<int> output_multiplier{"output_multiplier"};
    Input<int> output_shift{"output_shift", 0, 0, 31};
    Input<int> output_offset{"output_offset", 0, 0, 255};
    Input<uint8_t> output_min{"output_min"};
    Input<uint8_t> output_max{"output_max"};

    Output<Buffer<uint8_t, 4>> output{"output"};

    void generate() {
        // The padding has the real value zero. Depth and batch have no edges.
        const Halide::Range open, columns(0, input.dim(1).extent()), rows(0, input.dim(2).extent());
        Func padded = Halide::BoundaryConditions::constant_exterior(input, cast<uint8_t>(-input_offset),
                                                                    {open, columns, rows, open});
        real_input(d, x, y, b) =
            cast<int16_t>(padded(d / depth_multiplier, x - pad_width, y - pad_height, b)) + input_offset;
        Func real_filter("real_filter");
        real_filter(d, x, y) = cast<int16_t>(filter(d, x, y)) + filter_offset;

        taps = RDom(0, filter.dim(1).extent(), 0, filter.dim(2).extent());
        total(d, x, y, b) = bias(d);
        total(d, x, y, b) += cast<int>(real_filter(d, taps.x, taps.y)) *
                             cast<int>(real_input(d, x * stride + taps.x, y * stride + taps.y, b));

        Expr scaled = Halide::rounding_mul_shift_right(total(d, x, y, b), output_multiplier, 31);
        scaled = Halide::rounding_shift_right(scaled, cast<uint32_t>(output_shift)) + output_offset;
        output(d, x, y, b) = clamp(Halide::ConciseCasts::u8_sat(scaled), output_min, output_max);
    }

    void schedule() {
        const int lanes = natural_vector_size<uint8_t>();
        Var strip("strip");
        output.split(y, strip, y, min(output.dim(2).extent(), 4))
            .parallel(strip)
            .vectorize(d, lanes, TailStrategy::RoundUp);
        real_input.compute_at(output, strip).vectorize(d, lanes, TailStrategy::RoundUp);
        total.compute_at(output, d).vectorize(d);
        total.update().reorder(d, taps.x, taps.y).vectorize(d);

#ifdef MINIHALIDE
        // Spellings that current Halide has dropped.
        if (get_target().features_any_of({Target::HVX_64, Target::HVX_128})) output.hexagon();
        output.prefetch(input, strip, 1);
#else
        output.prefetch(input, strip, strip, 1);
#endif

        const Expr is_3x3 = filter.dim(1).extent() == 3 && filter.dim(2).extent() == 3;
        for (const int common_stride : {1, 2}) output.specialize(is_3x3 && stride == common_stride);
    }

private:
    Var d{"d"}, x{"x"}, y{"y"}, b{"b"};
    RDom taps;
    Func real_input{"real_input"}, total{"total"};
};

/// The arguments of one layer of a network.
struct Layer {
    Halide::Buffer<uint8_t> input, filter;
    Halide::Buffer<int32_t> bias;
    int stride = 1, pad_width = 1, pad_height = 1;
    int16_t input_offset = -120, filter_offset = -131;
    int output_multiplier = 1518500250, output_shift = 7, output_offset = 110;
    uint8_t output_min = 3, output_max = 250;
};

/// A layer of random values, for an input of these four sizes.
inline Layer random_layer(const std::vector<int>& sizes, int depth_multiplier, int filter_width, int filter_height) {
    const int depth = sizes[0] * depth_multiplier;
    return {noise<uint8_t>(sizes), noise<uint8_t>({depth, filter_width, filter_height}, 2),
            noise<int32_t>({depth}, 3, 12)};
}

/// Halide needs an output depth that is a multiple of its vectors.
inline Instance instance(const Layer& layer) {
    const auto generator = new_generator<Convolution>();
    generator->depth_multiplier.set(layer.filter.dim(0).extent() / layer.input.dim(0).extent());
    const auto steps = [&](int dimension, int pad) {
        return (layer.input.dim(dimension).extent() + 2 * pad - layer.filter.dim(dimension).extent()) / layer.stride +
               1;
    };
    Halide::Buffer<uint8_t> output(layer.filter.dim(0).extent(), steps(1, layer.pad_width), steps(2, layer.pad_height),
                                   layer.input.dim(3).extent());
    return calling(generator, output, layer.input, layer.filter, layer.bias, layer.input_offset, layer.filter_offset,
                   layer.stride, layer.pad_width, layer.pad_height, layer.output_multiplier, layer.output_shift,
                   layer.output_offset, layer.output_min, layer.output_max);
}

inline const bool kAdded = add({"depthwise",
                                [] {
                                    return instance(random_layer({128, 112, 112, 1}, 1, 3, 3));
                                }}) &&
                           add({"depthwise_doubling", [] {
                                    return instance(random_layer({64, 112, 112, 1}, 2, 3, 3));
                                }});

}  // namespace examples::depthwise
