#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "image/rows.hpp"
#include "image/throws.hpp"

namespace mh::test {
namespace {

using testing::Each;
using testing::ElementsAre;

Image offset(const Image& src, const Param<int>& amount) { return src + amount; }

TEST(Kernel, TracesOncePerDepthAndChannelCountAndNeverPerSizeOrScalar) {
    int traces = 0;
    const Kernel kernel([&](Image src, Param<int> amount) {
        ++traces;
        return src + amount;
    });
    for (int size = 1; size <= 20; ++size) {
        EXPECT_THAT(elements_of<uint8_t>(kernel(Buffer<uint8_t>(size, 21 - size), size)), Each(size));
    }
    EXPECT_EQ(traces, 1);
    EXPECT_EQ(kernel.compile_count(), 1);
    for (int round = 0; round < 2; ++round) {
        kernel(Buffer<float>(3, 3), 1);
        kernel(Buffer<uint8_t>::make_interleaved(3, 3, 2), 1);
    }
    EXPECT_EQ(traces, 3);
    EXPECT_EQ(kernel.compile_count(), 3);
}

TEST(Kernel, ThreadsRacingOnTheFirstCallEachGetTheirOwnResult) {
    const Kernel kernel(offset);
    std::atomic<int> waiting{8}, wrong{0};
    const auto work = [&](int id) {
        const Buffer<int> src = row_of(std::vector<int>(id + 1, 1000 * id));
        for (--waiting; waiting > 0;) std::this_thread::yield();
        for (int call = 0; call < 1000; ++call) {
            if (elements_of<int>(kernel(src, call)) != std::vector<int>(id + 1, 1000 * id + call)) ++wrong;
        }
    };
    std::thread threads[8];
    for (int id = 0; id < 8; ++id) threads[id] = std::thread(work, id);
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(kernel.compile_count(), 1);
}

TEST(Kernel, ReturnsSeveralImagesOfAnySizesIncludingItsInputAndRepeats) {
    const Kernel kernel([](Param<int> width, Image src) {
        const Image doubled = src * 2;
        return std::tuple(doubled, src, doubled,
                          per_pixel({width, 1}, [&](Expr x, Expr y) { return doubled(x + 1, y); }));
    });
    const auto [doubled, same, repeated, shifted] = kernel(4, row_of<int>({1, 2, 3}));
    EXPECT_THAT(elements_of<int>(doubled), ElementsAre(2, 4, 6));
    EXPECT_THAT(elements_of<int>(same), ElementsAre(1, 2, 3));
    EXPECT_THAT(elements_of<int>(repeated), ElementsAre(2, 4, 6));
    EXPECT_THAT(elements_of<int>(shifted), ElementsAre(4, 6, 4, 2));
}

TEST(Kernel, OutputsMaySwapTheInputs) {
    Buffer<int> a = row_of<int>({1, 2}), b = row_of<int>({3, 4});
    Kernel([](Image first, Image second) { return std::tuple(second, first); }).into(a, b)(a, b);
    EXPECT_THAT(elements_of<int>(a), ElementsAre(3, 4));
    EXPECT_THAT(elements_of<int>(b), ElementsAre(1, 2));
}

TEST(Kernel, NeedsNoImage) {
    const Kernel ramp([](Param<int> width) {
        return per_pixel({width, 2}, [](Expr x, Expr y) { return x + 10 * y; });
    });
    EXPECT_THAT(elements_of<int>(ramp(2)), ElementsAre(0, 1, 10, 11));
    EXPECT_THAT(elements_of<int>(Kernel([] {
                    return per_pixel({1, 1}, [](Expr, Expr) { return 7; });
                })()),
                ElementsAre(7));
}

TEST(Kernel, SeesCapturedParamsAndBuffersAsTheyAreAtEachCall) {
    Param<int> bias(1);
    const Buffer<int> table(256);
    const Kernel kernel(
        [&](Image src) { return per_pixel(src.size(), [&](Expr x, Expr y) { return table(src(x, y)) + bias; }); });
    EXPECT_THAT(elements_of<int>(kernel(row_of<uint8_t>({0, 255}))), ElementsAre(1, 1));
    bias.set(5);
    table(255) = 100;
    EXPECT_THAT(elements_of<int>(kernel(row_of<uint8_t>({0, 255}))), ElementsAre(5, 105));
}

TEST(Kernel, TakesAndFillsBuffersOfAnyLayout) {
    const Kernel kernel([](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) { return src(x + 1, y) + Pixel{0, 100}; });
    });
    Buffer<int> planar(3, 2, 2);
    planar.fill([](int x, int y, int c) { return x + 10 * y + 50 * c; });
    const std::vector<int> expected = {1, 151, 2, 152, 1, 151, 11, 161, 12, 162, 11, 161};
    EXPECT_EQ(elements_of<int>(kernel(planar)), expected);
    EXPECT_EQ(elements_of<int>(kernel(planar.translated(0, 7))), expected);
    const Buffer<int> by_columns = Buffer<int>(2, 3, 2).transposed(0, 1);
    kernel.into(by_columns)(planar);
    EXPECT_EQ(elements_of<int>(by_columns), expected);
    const RawDimension mirrored[] = {{0, 3, -1}, {0, 1, 3}};
    EXPECT_THAT(elements_of<int>(kernel(Buffer<int>(&planar(2, 0, 0), 2, mirrored))),
                ElementsAre(1, 101, 0, 100, 1, 101));
}

TEST(Kernel, RowsMayLieGibibytesApart) {
    constexpr int kStep = 3 << 29;
    constexpr size_t kBytes = size_t{2} * kStep + 2;
    void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    const RawDimension shape[] = {{0, 2, 1}, {0, 3, kStep}};
    Buffer<uint8_t> sparse(static_cast<uint8_t*>(memory), 2, shape);
    const Kernel add(offset);
    Buffer<uint8_t> dense(2, 3);
    add.into(sparse)(dense.fill([](int x, int y) { return x + 10 * y; }), 1);
    EXPECT_THAT(elements_of<uint8_t>(add(sparse, 100)), ElementsAre(101, 102, 111, 112, 121, 122));
    munmap(memory, kBytes);
}

TEST(Kernel, AllocatesOnlyAnUndefinedBuffer) {
    const Kernel add(offset);
    const Buffer<int> src = row_of<int>({1, 2});
    Buffer<int> undefined, small(1, 1);
    Buffer<float> floats;
    add.into(undefined)(src, 1);
    EXPECT_THAT(elements_of<int>(undefined), ElementsAre(2, 3));
    EXPECT_TRUE(throws([&] { add.into(small)(src, 1); }, "result 1 is 2x1 CV_32SC1, but its output is 1x1 CV_32SC1"));
    EXPECT_TRUE(throws([&] { add.into(floats)(src, 1); }, "cannot be reallocated"));
    EXPECT_EQ(small(0, 0), 0);
}

template <typename T>
auto make_echo() {
    return Kernel([](Param<T> value) { return per_pixel({1, 1}, [&](Expr, Expr) { return value; }); });
}

TEST(Kernel, AnIntegerParamTakesOnlyWhatItHoldsExactly) {
    EXPECT_THAT(elements_of<int8_t>(make_echo<int8_t>()(-128.0)), ElementsAre(-128));
    EXPECT_THAT(elements_of<uint64_t>(make_echo<uint64_t>()(UINT64_MAX)), ElementsAre(UINT64_MAX));
    EXPECT_THAT(elements_of<float>(make_echo<float>()(3)), ElementsAre(3));
    EXPECT_TRUE(throws([] { make_echo<int8_t>()(0.5); }, "argument 1 is 0.5, which a Param of type int8 cannot hold"));
    EXPECT_TRUE(throws([] { make_echo<int8_t>()(128); }, "cannot hold"));
    EXPECT_TRUE(throws([] { make_echo<uint64_t>()(-1); }, "cannot hold"));
    EXPECT_TRUE(throws([] { make_echo<int64_t>()(UINT64_MAX); }, "cannot hold"));
}

TEST(Kernel, BadArgumentsAreErrorsThatNameTheCall) {
    const Kernel add(offset);
    const Buffer<int> image(2, 2);
    EXPECT_TRUE(throws([&] { add(Buffer<int>(), 1); }, std::to_string(__LINE__) + ": argument 1 is an empty image"));
    EXPECT_TRUE(throws([&] { add(Buffer<int>(0, 2), 1); }, "argument 1 is an empty image"));
    EXPECT_TRUE(throws([&] { add(Buffer<int>(5), 1); }, "argument 1 has 1 dimension(s)"));
    EXPECT_TRUE(throws([&] { add(image, image); }, "argument 2 must be a number, but is an image"));
    EXPECT_TRUE(throws([&] { add.explain(1, 1); }, "argument 1 must be an image, but is a number"));
    EXPECT_TRUE(throws([&] { add.on("abacus"); }, "abacus"));
}

TEST(Kernel, AnUnknownTargetInTheEnvironmentIsAnError) {
    const char* usual = std::getenv("MH_TARGET");
    const std::string saved = usual ? usual : "";
    const Kernel add(offset);
    Buffer<int> row = row_of<int>({1});
    setenv("MH_TARGET", "abacus", 1);
    EXPECT_TRUE(throws([&] { add.into(row)(row, 1); }, "MH_TARGET"));
    setenv("MH_TARGET", saved.c_str(), 1);
    add.into(row)(row, 1);
    EXPECT_EQ(row(0, 0), 2);
}

TEST(Kernel, AnArgumentHasNoValueInsideTheBodyAndNoMeaningOutsideIt) {
    const Kernel peeking([](Image src, Param<int> amount) { return src + amount.get(); });
    EXPECT_TRUE(throws([&] { peeking(Buffer<int>(1, 1), 1); }, "is a Kernel's argument"));
    Image kept;
    Kernel([&](Image src) { return kept = src; })(Buffer<int>(1, 1));
    const Kernel stale([&](Image) { return kept; });
    EXPECT_TRUE(throws([&] { stale(Buffer<int>(1, 1)); }, "kept from another run"));
}

}  // namespace
}  // namespace mh::test
