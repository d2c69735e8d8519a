#include <atomic>
#include <thread>

#include "api/helpers.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y");

TEST(Realize, RunsTheHandScheduledBlur) {
    Buffer<uint16_t> gray(70, 45);
    gray.fill([](int i, int j) { return (i * 7919 + j * 104729) % 20000; });
    Func in = BoundaryConditions::repeat_edge(gray), blur_x, blur_y;
    const Var yo, yi;
    blur_x(x, y) = (in(x - 1, y) + in(x, y) + in(x + 1, y)) / 3;
    blur_y(x, y) = (blur_x(x, y - 1) + blur_x(x, y) + blur_x(x, y + 1)) / 3;
    blur_y.split(y, yo, yi, 32).parallel(yo).vectorize(x, 32);
    blur_x.store_at(blur_y, yo).compute_at(blur_y, yi).vectorize(x, 32);

    const auto across = [&](int i, int j) {
        return (gray(std::max(i - 1, 0), j) + gray(i, j) + gray(std::min(i + 1, 69), j)) / 3;
    };
    Buffer<uint16_t> expected(70, 45);
    expected.fill([&](int i, int j) {
        return (across(i, std::max(j - 1, 0)) + across(i, j) + across(i, std::min(j + 1, 44))) / 3;
    });
    EXPECT_EQ(elements_of<uint16_t>(blur_y.realize({70, 45})), elements_of(expected));
}

TEST(Realize, WritesNothingOutsideANarrowBuffer) {
    Func f;
    f(x) = x + 1;
    f.vectorize(x, 8);
    for (int width = 0; width <= 17; ++width) {
        Buffer<int> whole(40), expected(40);
        whole.set_min(-10);
        expected.fill([&](int i) { return i >= 10 && i < 10 + width ? i - 9 : 0; });
        f.realize(whole.cropped(0, 0, width));
        EXPECT_EQ(elements_of(whole), elements_of(expected)) << width;
    }
}

TEST(Realize, WritesAnyLayoutAndInPlace) {
    Func f, shifted;
    f(x, y) = 10 * y + x;
    const Buffer<int> grid(2, 3);
    f.realize(grid.transposed(0, 1));
    EXPECT_THAT(elements_of(grid), ElementsAre(0, 10, 1, 11, 2, 12));
    shifted(x, y) = BoundaryConditions::repeat_image(grid)(x, y - 1);
    shifted.realize(grid);
    EXPECT_THAT(elements_of(grid), ElementsAre(2, 12, 0, 10, 1, 11));
}

TEST(Realize, KeepsBuffersAliveAndSeesTheirContents) {
    Func f;
    int* element = nullptr;
    {
        const Buffer<int> table = buffer_of<int>({1, 2});
        f(x) = table(x);
        element = table.data();
    }
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(1, 2));
    *element = 7;
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(7, 2));
}

TEST(Realize, FillsSeveralOutputsOfDifferentSizes) {
    Func shared, pair, single;
    shared(x) = x * x;
    pair(x) = {shared(x), cast<float>(x)};
    single(x, y) = shared(x + y);
    const Buffer<int> squares(3), grid(2, 2);
    const Buffer<float> reals(3);
    Pipeline({pair, single}).realize({squares, reals, grid});
    EXPECT_THAT(elements_of(squares), ElementsAre(0, 1, 4));
    EXPECT_THAT(elements_of(reals), ElementsAre(0, 1, 2));
    EXPECT_THAT(elements_of(grid), ElementsAre(0, 1, 1, 4));
    EXPECT_THAT(elements_of<float>(pair.realize({2})[1]), ElementsAre(0, 1));
}

TEST(Realize, NoticesANewScheduleOnAProducer) {
    const ImageParam unbound(Int(32), 1, "unbound");
    Func producer, f;
    producer(x) = x;
    f(x) = producer(x) + 1;
    producer.compute_root();
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(1, 2));
    // No result shows a schedule, but an argument that only the schedule needs does.
    producer.parallel(x, unbound.width());
    EXPECT_ERROR("'unbound' has no Buffer", row_of(f, 0, 2));
}

TEST(Realize, CompilesAndExplainsBeforeAnyInputIsBound) {
    ImageParam input(Int(32), 1);
    Func twice, f;
    twice(x) = 2 * input(x);
    f(x) = twice(x) + twice(x + 1);
    f.auto_schedule().compile_jit();
    EXPECT_NE(f.explain(), "");
    input.set(buffer_of<int>({1, 2, 4}));
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(6, 12));
}

TEST(Realize, TakesMoreArgumentsThanFitOnTheStack) {
    Expr sum = 0;
    for (int i = 1; i <= 200; ++i) sum += opaque(i);
    EXPECT_EQ(value_of<int>(sum), 20100);
}

TEST(Realize, ServesManyThreadsRacingOnTheFirstCall) {
    Func f;
    f(x) = 3 * x;
    std::atomic<int> wrong{0};
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int t = 0; t < 8; ++t) {
        threads.emplace_back([&, t] {
            for (int i = 0; i < 200; ++i) wrong += row_of(f, 1000 * t + i, 2)[1] != 3 * (1000 * t + i + 1);
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(wrong, 0);
}

TEST(Realize, MistakesAreNamedAndWriteNothing) {
    Buffer<int> input(2, "input"), output(3, "output");
    Func f, pair, none;
    f(x) = input(x) + 1;
    pair(x) = {x, x};
    EXPECT_ERROR_HERE("has no definition, so it cannot be realized", none.realize({1}));
    EXPECT_ERROR_HERE("has 1 dimensions, but realize is given 2 sizes", f.realize({1, 1}));
    EXPECT_ERROR_HERE("cannot be negative", f.realize({-1}));
    EXPECT_ERROR_HERE("needs a Buffer of int32 in 1 dimensions", f.realize(Buffer<float>(1)));
    EXPECT_ERROR_HERE("holds int32 in 2", f.realize(Buffer<int>(1, 1)));
    EXPECT_ERROR_HERE("is undefined", f.realize(Buffer<int>()));
    EXPECT_ERROR("holds only 0 to 1", f.realize(output));
    EXPECT_ERROR_HERE("writes 2 Buffers, but is given 1", pair.realize(output));
    EXPECT_ERROR_HERE("must have the same coordinates", pair.realize({output, input}));
    EXPECT_ERROR_HERE("listed twice", Pipeline({f, f}));
    EXPECT_ERROR_HERE("at least one output", Pipeline(std::vector<Func>{}));
    EXPECT_ERROR_HERE("Pipeline is undefined", Pipeline().realize());
    EXPECT_ERROR("the Realization has 2", output = pair.realize({1}));
    EXPECT_ERROR("has no Buffer 2", pair.realize({1})[2]);
    EXPECT_THAT(elements_of(output), ElementsAre(0, 0, 0));
    input.slice(0, 0);
    EXPECT_ERROR_HERE("is read in 1 dimensions, but now has 0", f.realize({1}));
}

TEST(Target, IsChosenByName) {
    const Target oracle("oracle");
    EXPECT_EQ(oracle.to_string(), "oracle");
    EXPECT_NE(oracle, Target("interpreter"));
    EXPECT_EQ(Target(get_jit_target_from_environment().to_string()), get_jit_target_from_environment());
    EXPECT_EQ(oracle.natural_vector_size<float>(), 4);
    EXPECT_EQ(Buffer<int>(Func(opaque(4)).realize({}, oracle))(), 4);
    EXPECT_ERROR_HERE("avx3", Target("avx3"));
}

}  // namespace
}  // namespace mh::test
