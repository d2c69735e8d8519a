// The depthwise convolution, the tiled copy and the three small pipelines of examples/halide, against plain loops.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "../../examples/halide/convolution.hpp"
#include "../../examples/halide/depthwise.hpp"
#include "../../examples/halide/four_outputs.hpp"
#include "../../examples/halide/tiled_copy.hpp"
#include "../../examples/halide/yuv420.hpp"

namespace examples {
namespace {

using Halide::Buffer;

std::vector<Buffer<>> outputs_of(const Instance& instance) {
    instance.compile();
    instance.run();
    return instance.outputs;
}

int depthwise_at(const depthwise::Layer& layer, int multiplier, int d, int x, int y, int b) {
    int64_t total = layer.bias(d);
    for (int j = 0; j < layer.filter.dim(2).extent(); ++j) {
        for (int i = 0; i < layer.filter.dim(1).extent(); ++i) {
            const int column = x * layer.stride + i - layer.pad_width, row = y * layer.stride + j - layer.pad_height;
            if (column < 0 || column >= layer.input.dim(1).extent() || row < 0 || row >= layer.input.dim(2).extent())
                continue;
            total += int64_t{layer.filter(d, i, j) + layer.filter_offset} *
                     (layer.input(d / multiplier, column, row, b) + layer.input_offset);
        }
    }
    total = (total * layer.output_multiplier + (1 << 30)) >> 31;
    total = (total + ((1 << layer.output_shift) >> 1)) >> layer.output_shift;
    return static_cast<int>(std::clamp<int64_t>(total + layer.output_offset, layer.output_min, layer.output_max));
}

TEST(SmallExamples, DepthwiseConvolutionForEachMultiplierStrideAndPadding) {
    struct Shape {
        int depth, filter_width, filter_height, stride, pad_width, pad_height;
    };
    // The first two take the specializations.
    for (const Shape shape :
         {Shape{64, 3, 3, 1, 1, 1}, {64, 3, 3, 2, 0, 1}, {7, 3, 3, 3, 2, 0}, {22, 5, 2, 1, 2, 3}, {3, 1, 1, 2, 0, 0}}) {
        for (const int multiplier : {1, 2, 3}) {
            SCOPED_TRACE(testing::Message()
                         << "depth " << shape.depth << " x " << multiplier << ", stride " << shape.stride);
            depthwise::Layer layer =
                depthwise::random_layer({shape.depth, 6, 11, 2}, multiplier, shape.filter_width, shape.filter_height);
            layer.stride = shape.stride;
            layer.pad_width = shape.pad_width;
            layer.pad_height = shape.pad_height;
            const Buffer<uint8_t> output = outputs_of(depthwise::instance(layer))[0];
            int wrong = 0;
            output.for_each_element([&](int d, int x, int y, int b) {
                wrong += output(d, x, y, b) != depthwise_at(layer, multiplier, d, x, y, b);
            });
            EXPECT_EQ(wrong, 0);
        }
    }
}

TEST(SmallExamples, TiledCopyUnderEachSchedule) {
    using tiled_copy::Schedule;
    for (const Buffer<uint8_t>& input : {tiled_copy::random_image(512, 128), tiled_copy::random_image(391, 71)}) {
        for (const Schedule plan :
             {Schedule::Plain, Schedule::Folded, Schedule::Async, Schedule::Halves, Schedule::Everything}) {
            const Buffer<uint8_t> output = outputs_of(tiled_copy::instance(input, plan))[0];
            int wrong = 0;
            input.for_each_element([&](int x, int y, int c) { wrong += output(x, y, c) != input(x, y, c) * 2 % 256; });
            EXPECT_EQ(wrong, 0) << "schedule " << static_cast<int>(plan) << ", width " << input.width();
        }
    }
}

TEST(SmallExamples, ConvolutionRepeatsTheEdges) {
    const Buffer<float> image = noise<float>({53, 19, 3}), weights = noise<float>({3, 3}, 2);
    const Buffer<float> output = outputs_of(convolution::instance(image, weights))[0];
    int wrong = 0;
    image.for_each_element([&](int x, int y, int c) {
        float total = 0;
        for (int j = 0; j < 3; ++j) {
            for (int i = 0; i < 3; ++i)
                total += weights(i, j) * image(std::clamp(x + i - 1, 0, 52), std::clamp(y + j - 1, 0, 18), c);
        }
        wrong += !(std::abs(output(x, y, c) - total) < 1e-5f);
    });
    EXPECT_EQ(wrong, 0);
}

TEST(SmallExamples, Yuv420HasChromaOfHalfTheSize) {
    const Buffer<uint8_t> rgb = noise<uint8_t>({166, 22, 3});
    const std::vector<Buffer<>> planes = outputs_of(yuv420::instance(rgb));
    const Buffer<uint8_t> luma = planes[0], u = planes[1], v = planes[2];
    int wrong = 0;
    luma.for_each_element([&](int x, int y) {
        wrong += luma(x, y) != ((66 * rgb(x, y, 0) + 129 * rgb(x, y, 1) + 25 * rgb(x, y, 2) + 128) >> 8) + 16;
    });
    u.for_each_element([&](int x, int y) {
        const auto mean = [&](int c) {
            return (rgb(2 * x, 2 * y, c) + rgb(2 * x + 1, 2 * y, c) + rgb(2 * x, 2 * y + 1, c) +
                    rgb(2 * x + 1, 2 * y + 1, c) + 2) /
                   4;
        };
        wrong += u(x, y) != ((-38 * mean(0) - 74 * mean(1) + 112 * mean(2) + 128) >> 8) + 128;
        wrong += v(x, y) != ((112 * mean(0) - 94 * mean(1) - 18 * mean(2) + 128) >> 8) + 128;
    });
    EXPECT_EQ(wrong, 0);
}

TEST(SmallExamples, FourOutputsComeFromOnePass) {
    const Buffer<uint8_t> image = noise<uint8_t>({203, 9});
    const Instance instance = four_outputs::instance(image);
    const std::vector<Buffer<>> outputs = outputs_of(instance);
    const Buffer<uint8_t> brighter = outputs[0], darker = outputs[1], negative = outputs[2], mask = outputs[3];
    int wrong = 0;
    image.for_each_element([&](int x, int y) {
        const int value = image(x, y);
        wrong += brighter(x, y) != std::min(value + 40, 255) || darker(x, y) != value / 2 ||
                 negative(x, y) != 255 - value || mask(x, y) != (value > 127 ? 255 : 0);
    });
    EXPECT_EQ(wrong, 0);

    // Outermost loops are indented once.
    const std::string text = instance.pipeline.explain(), nest = text.substr(text.find("Loop nest:"));
    EXPECT_THAT(nest, testing::HasSubstr("\n  parallel "));
    EXPECT_EQ(nest.find("\n  parallel "), nest.rfind("\n  parallel ")) << nest;
}

}  // namespace
}  // namespace examples
