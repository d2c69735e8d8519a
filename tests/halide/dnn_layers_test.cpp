// The calls that OpenCV's DNN module makes of Halide, with its kinds of schedule, against plain loops.
#include <Halide.h>

#include "api/helpers.hpp"
#include "support/guarded_array.hpp"
#include "support/targets.hpp"

namespace {

using namespace Halide;
using mh::test::elements_of;
using testing::ElementsAre;

/// Small whole numbers, so that sums are exact in any order.
Buffer<float> blob(const std::vector<int>& sizes, int seed) {
    Buffer<float> buffer(sizes);
    uint32_t state = seed;
    buffer.for_each_value([&](float& value) { value = static_cast<float>((state = state * 1664525 + 1) >> 28) - 8; });
    buffer.set_host_dirty();
    return buffer;
}

struct Layers : testing::Test {
    /// As the backend does: bounds after the schedule, NoAsserts only when compiling, and a Realization to run.
    void expect_layer(Func top, const std::vector<int>& sizes,
                      const std::function<float(int, int, int, int)>& formula) {
        top.bound(x, 0, sizes[0]).bound(y, 0, sizes[1]).bound(c, 0, sizes[2]).bound(n, 0, sizes[3]);
        Buffer<float> expected(sizes);
        expected.fill(formula);
        for (const std::string& target : mh::test::targets()) {
            std::vector<Buffer<>> outputs{Buffer<float>(sizes)};
            top.compile_jit(Target(target).with_feature(Target::NoAsserts));
            top.realize(Realization(outputs));
            EXPECT_EQ(elements_of<float>(outputs[0]), elements_of(expected)) << target;
        }
    }

    void in_stripes(Func top, int lanes) {
        top.reorder(x, c, y).split(y, yo, yi, 2).fuse(yo, n, tile).parallel(tile).unroll(yi).vectorize(x, lanes);
    }

    Var x{"x"}, y{"y"}, c{"c"}, n{"n"}, xo{"xo"}, xi{"xi"}, yo{"yo"}, yi{"yi"}, co{"co"}, ci{"ci"}, tile{"tile"};
    const Target unchecked = get_host_target().with_feature(Target::NoAsserts);
};

struct Convolution {
    int kernel, stride, groups, lanes;
    bool is_tiled;
};
struct Convolutions : Layers, testing::WithParamInterface<Convolution> {};

TEST_P(Convolutions, MatchPlainLoops) {
    const Convolution layer = GetParam();
    const int width = 19, height = 5, inputs = 6 / layer.groups, outputs = 18 / layer.groups, pad = layer.kernel / 2;
    const Buffer<float> input = blob({width * layer.stride, height * layer.stride, 6, 2}, 1);
    const Buffer<float> weights = blob({layer.kernel, layer.kernel, inputs, 18}, 2), bias = blob({18}, 3);

    Func padded, top;
    padded(x, y, c, n) = BoundaryConditions::constant_exterior(input, 0)(x, y, c, n);
    const RDom r(0, layer.kernel, 0, layer.kernel, 0, inputs);
    Expr channel = r.z;
    for (int group = 1; group < layer.groups; ++group)
        channel = select(c < outputs * group, channel, inputs * group + r.z);
    const Expr tap = padded(x * layer.stride - pad + r.x, y * layer.stride - pad + r.y, channel, n);
    top(x, y, c, n) = max(sum(tap * weights(r.x, r.y, r.z, c)) + bias(c), 0);
    if (layer.is_tiled) {
        top.split(x, xo, xi, layer.lanes).split(c, co, ci, 16).fuse(xo, y, tile).fuse(co, tile, tile);
        top.reorder(xi, ci, tile).parallel(tile).vectorize(xi);
    } else {
        in_stripes(top, layer.lanes);
    }
    padded.compute_at(top, std::string(layer.is_tiled ? "tile" : "yi"));

    expect_layer(top, {width, height, 18, 2}, [&](int column, int row, int output, int image) {
        float total = bias(output);
        weights.sliced(3, output).for_each_element([&](int i, int j, int k) {
            const int u = column * layer.stride - pad + i, v = row * layer.stride - pad + j;
            if (u < 0 || v < 0 || u >= input.width() || v >= input.height()) return;
            total += input(u, v, output / outputs * inputs + k, image) * weights(i, j, k, output);
        });
        return std::max(total, 0.f);
    });
}

INSTANTIATE_TEST_SUITE_P(Shapes, Convolutions,
                         testing::Values(Convolution{3, 1, 1, 16, false}, Convolution{1, 1, 1, 16, false},
                                         Convolution{3, 2, 3, 13, false}, Convolution{1, 2, 1, 7, true},
                                         Convolution{3, 1, 6, 8, true}));

TEST_F(Layers, DeconvolutionScattersItsInput) {
    const Buffer<float> input = blob({5, 4, 2, 1}, 1), weights = blob({3, 3, 3, 2}, 2);
    Func dilated, top;
    const RDom points(0, 5, 0, 4), r(0, 3, 0, 3, 0, 2);
    dilated(x, y, c, n) = 0.f;
    dilated(points.x * 2, points.y * 2, c, n) = input(points.x, points.y, c, n);
    dilated.compute_root();
    const Func padded = BoundaryConditions::constant_exterior(dilated, 0, 0, 9, 0, 7, 0, 2, 0, 1);
    top(x, y, c, n) = sum(padded(x - r.x, y - r.y, r.z, n) * weights(r.x, r.y, c, r.z));
    in_stripes(top, 11);

    Buffer<float> expected(11, 9, 3, 1);
    input.for_each_element([&](int u, int v, int k, int) {
        weights.sliced(3, k).for_each_element([&](int i, int j, int o) {
            expected(2 * u + i, 2 * v + j, o, 0) += input(u, v, k, 0) * weights(i, j, o, k);
        });
    });
    expect_layer(top, {11, 9, 3, 1}, [&](int u, int v, int o, int) { return expected(u, v, o, 0); });
}

TEST_F(Layers, ConcatReadsNothingOutsideItsInputs) {
    for (const mh::test::Guard guard : {mh::test::Guard::Before, mh::test::Guard::After}) {
        std::vector<mh::test::GuardedArray> arrays;
        std::vector<Buffer<float>> parts;
        for (const int channels : {2, 3, 1}) {
            parts.emplace_back(arrays.emplace_back(Float(32), mh::test::dense({17, 3, channels, 1}), guard).buffer());
            parts.back().copy_from(blob({17, 3, channels, 1}, channels));
        }
        Func top;
        const Expr first_two = select(c < 2, parts[0](x, y, c, n), parts[1](x, y, c - 2, n));
        top(x, y, c, n) = select(c < 5, first_two, parts[2](x, y, c - 5, n));
        in_stripes(top, 16);
        expect_layer(top, {17, 3, 6, 1}, [&](int u, int v, int k, int) {
            return k < 2 ? parts[0](u, v, k, 0) : k < 5 ? parts[1](u, v, k - 2, 0) : parts[2](u, v, 0, 0);
        });
        EXPECT_ERROR("is read from", top.realize({17, 3, 6, 1}, get_host_target()));
    }
}

TEST_F(Layers, MaxPoolingStoresItsIndicesOnlyIfGivenABuffer) {
    const Buffer<float> input = blob({18, 4, 9, 1}, 1);
    const RDom r(0, 2, 0, 2);
    const Tuple best = argmax(input(min(2 * x + r.x, 17), min(2 * y + r.y, 3), c, n));
    Func top;
    top(x, y, c, n) = {best[2], cast<float>((2 * y + best[1]) * 18 + 2 * x + best[0])};
    top.split(c, co, ci, 8).fuse(x, y, tile).fuse(co, tile, tile).fuse(n, tile, tile).parallel(tile).vectorize(ci);
    const auto greatest = [&](int u, int v, int k, int) {
        return std::max({input(2 * u, 2 * v, k, 0), input(2 * u + 1, 2 * v, k, 0), input(2 * u, 2 * v + 1, k, 0),
                         input(2 * u + 1, 2 * v + 1, k, 0)});
    };
    expect_layer(top, {9, 2, 9, 1}, greatest);

    Buffer<float> values(9, 2, 9, 1), indices(9, 2, 9, 1);
    top.realize({values, indices});
    values.for_each_element([&](int u, int v, int k, int) {
        const int index = static_cast<int>(indices(u, v, k, 0));
        EXPECT_EQ(values(u, v, k, 0), greatest(u, v, k, 0));
        EXPECT_EQ(values(u, v, k, 0), input(index % 18, index / 18, k, 0));
    });
    EXPECT_ERROR("writes 2 Buffers", top.realize(values, get_host_target()));
}

TEST_F(Layers, AnActivationInPlaceIsAppliedOnce) {
    Buffer<float> data = blob({19, 3, 2, 1}, 1);
    Buffer<float> expected = data.copy();
    expected.for_each_value([](float& value) { value = 2 * value + 1; });
    Func top;
    top(x, y, c, n) = 2 * data(x, y, c, n) + 1;
    in_stripes(top, 16);
    top.bound(x, 0, 19).bound(y, 0, 3).bound(c, 0, 2).bound(n, 0, 1).compile_jit(unchecked);
    top.realize(Buffer<float>(data.data(), std::vector<int>{19, 3, 2, 1}));
    EXPECT_EQ(elements_of(data), elements_of(expected));
}

TEST_F(Layers, WithoutAssertsAReadOutsideTakesTheNearestElement) {
    ImageParam input(Int(32), 1);
    Param<bool> choice(true);
    Func f;
    f(x) = input(x - 1);
    f.specialize(choice).vectorize(x, 4);
    Buffer<int> ramp = mh::test::buffer_of<int>({1, 2, 3}), out(5);
    f.compile_to_callable({input, choice}, unchecked)(ramp, true, out);
    EXPECT_THAT(elements_of(out), ElementsAre(1, 1, 2, 3, 3));
    input.set(Buffer<int>(0));
    EXPECT_ERROR("is empty", f.realize(out, unchecked));
}

TEST_F(Layers, ABoundPipelineFollowsItsBuffersShapes) {
    Buffer<int> ramp = mh::test::buffer_of<int>({1, 2, 3, 4});
    Func f;
    f(x) = ramp(x);
    f.bound(x, 0, 2);
    const Callable call = f.compile_to_callable({});
    Buffer<int> out(2);
    call(out);
    EXPECT_THAT(elements_of(out), ElementsAre(1, 2));
    ramp.set_min(-2);
    call(out);
    EXPECT_THAT(elements_of(out), ElementsAre(3, 4));
    ramp.set_min(-3);
    EXPECT_ERROR("holds only -3 to 0", f.realize(out));
}

}  // namespace
