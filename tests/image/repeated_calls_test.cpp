// A call like an earlier one skips the checks, and a pointwise kernel joins its rows. Neither may show.
#include <numeric>
#include <thread>

#include "image/rows.hpp"
#include "support/rng.hpp"

namespace mh::test {

/// A region of one channel of ints, anywhere in some memory.
struct Window {
    int* data;
    int width, height, row_step;
    int pixel_step = 1, margin = 0;

    int& at(int x, int y) const { return data[y * row_step + x * pixel_step]; }
};

}  // namespace mh::test

template <>
struct mh::ArrayTraits<mh::test::Window> {
    using Result = test::Window;
    using Held = NothingHeld;

    static ImageView view(const test::Window& w, Held) {
        return {w.data, {w.width, w.height, 1, DEPTH_32S}, 4, 4 * w.pixel_step, 4 * w.row_step, w.margin, 0, w.margin};
    }
    static bool can_replace(const test::Window&, const ImageShape&) { return false; }
    static test::Window allocate(const ImageShape&, SourceLocation) { return {}; }
};

namespace mh::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Formula {
    const char* name;
    std::function<Pixel(const Image& a, const Image& b, const Expr& n, const Expr& x, const Expr& y)> traced;
    std::function<int(const Window& a, const Window& b, int n, int x, int y)> exact;
};

#define FORMULA(symbolic, plain)                                                                                \
    Formula {                                                                                                   \
#symbolic, []([[maybe_unused]] auto& a, [[maybe_unused]] auto& b, [[maybe_unused]] auto& n, auto& x,    \
                      auto& y) { return symbolic; }, []([[maybe_unused]] auto& a, [[maybe_unused]] auto& b,     \
                                                        [[maybe_unused]] int n, int x, int y) { return plain; } \
    }

int clamped(const Window& w, int x, int y) {
    return w.at(std::clamp(x, -w.margin, w.width - 1 + w.margin), std::clamp(y, 0, w.height - 1));
}

// All but the first two are nearly pointwise.
const Formula kFormulas[] = {
    FORMULA(a(x, y) - b(x, y) + n, a.at(x, y) - b.at(x, y) + n),
    FORMULA(a(x, y) + b(a(x, y) & 3, 1), a.at(x, y) + clamped(b, a.at(x, y) & 3, 1)),
    FORMULA(a(x, y) + x, a.at(x, y) + x),
    FORMULA(a(x, y) + y, a.at(x, y) + y),
    FORMULA(a(x, y) + a.cols(), a.at(x, y) + a.width),
    FORMULA(a(x, y) + b(x, y) * b.rows(), a.at(x, y) + b.at(x, y) * b.height),
    FORMULA(a(x, y) + a(0, 1), a.at(x, y) + clamped(a, 0, 1)),
    FORMULA(a(x, y) + b(x, 0), a.at(x, y) + b.at(x, 0)),
    FORMULA(a(x, y) + b(x + n, y), a.at(x, y) + clamped(b, x + n, y)),
    FORMULA(a(y, x) + b(x, y), clamped(a, y, x) + b.at(x, y)),
};

// Each call differs from the last in one thing or in none, and every buffer lies in one block.
TEST(RepeatedCalls, AnyOneChangeBetweenCallsIsSeen) {
    constexpr int kWords = 3000, kMiddle = 1000;
    for (const Formula& formula : kFormulas) {
        SCOPED_TRACE(formula.name);
        const Kernel kernel([&](Image a, Image b, Param<int> n) {
            require_same_size(a, b);
            const Image first = a.border(BORDER_REPLICATE), second = b.border(BORDER_REPLICATE);
            return per_pixel(a.size(), [&](Expr x, Expr y) { return formula.traced(first, second, n, x, y); });
        });
        Rng rng(7);
        std::vector<int> memory(kWords), before, expected;
        struct Layout {
            int offset, padding = 0, pixel_step = 1, margin = 0;
        } layouts[3] = {{0}, {300}, {600}};
        int width = 8, height = 4, n = 0;
        for (int call = 0; call < 1500; ++call) {
            Layout& changed = layouts[rng.below(3)];
            const int near = layouts[rng.below(3)].offset, extent = width * height;
            switch (rng.below(12)) {
                case 0: width = 1 + rng.below(17); break;
                case 1: height = 1 + rng.below(6); break;
                case 2: n = rng.below(5) - 2; break;
                case 3: changed.padding = rng.below(3) / 2; break;
                case 4: layouts[0].pixel_step = 1 + rng.below(4) / 3; break;
                case 5: changed.margin = rng.below(3) / 2; break;
                case 6: changed.offset = near; break;
                case 7: changed.offset = (near + extent - rng.below(2)) % kMiddle; break;
                case 8: changed.offset = (near - extent + rng.below(2)) % kMiddle; break;
                case 9: changed.offset = rng.below(kMiddle); break;
                default: break;
            }
            const auto window = [&](std::vector<int>& block, int i) {
                const auto [offset, padding, pixel_step, margin] = layouts[i];
                return Window{&block[kMiddle + 2 + offset], width,      height,
                              width * pixel_step + padding, pixel_step, margin};
            };
            std::iota(memory.begin(), memory.end(), call);
            before = expected = memory;
            for (int i = 0; i < width * height; ++i) {
                const int x = i % width, y = i / width;
                window(expected, 2).at(x, y) = formula.exact(window(before, 0), window(before, 1), n, x, y);
            }
            kernel.into(window(memory, 2))(window(memory, 0), window(memory, 1), n);
            ASSERT_EQ(memory, expected) << "call " << call;
        }
    }
}

TEST(RepeatedCalls, RowsAreJoinedAtEverySize) {
    const Kernel kernel([](Image src) { return src + 1; });
    for (const auto& [width, height] : {std::pair(64, 64),
                                        {64, 65},
                                        {3, 4096},
                                        {100, 120},
                                        {2048, 6},
                                        {4097, 2},
                                        {3, 10007},
                                        {641, 481},
                                        {40960, 1},
                                        {20011, 1}}) {
        std::vector<int> src(width * height), result(src.size() + 1), expected(result);
        std::iota(src.begin(), src.end(), 0);
        std::iota(expected.begin(), expected.end() - 1, 1);
        kernel.into(Window{result.data(), width, height, width})(Window{src.data(), width, height, width});
        EXPECT_EQ(result, expected) << width << "x" << height;
    }
}

TEST(RepeatedCalls, AMistakeIsReportedHoweverManyGoodCallsCameFirst) {
    const Kernel kernel([](Image a, Image b, Param<int8_t> n) {
        require(n >= 0, {"n is ", n});
        return std::tuple(a + b, a + n);
    });
    int a[4] = {1, 2, 3, 4}, sum[4], more[4];
    const auto row = [](int* data, int width = 4) { return Window{data, width, 1, width}; };
    const auto refuses = [&](const char* words, const std::function<void()>& mistake) {
        for (int i = 0; i < 2; ++i) kernel.into(row(sum), row(more))(row(a), row(a), 1);
        sum[0] = 0;
        EXPECT_THAT(mistake, ThrowsMessage<Error>(HasSubstr(words)));
        EXPECT_THAT(sum, ElementsAre(0, 4, 6, 8));
    };
    refuses("n is -1", [&] { kernel.into(row(sum), row(more))(row(a), row(a), -1); });
    refuses("cannot hold", [&] { kernel.into(row(sum), row(more))(row(a), row(a), 200); });
    refuses("must be a number", [&] { kernel.into(row(sum), row(more))(row(a), row(a), row(a)); });
    refuses("must be an image", [&] { kernel.into(row(sum), row(more))(row(a), 2, 1); });
    refuses("empty image", [&] { kernel.into(row(sum), row(more))(row(a), row(nullptr), 1); });
    refuses("3x1", [&] { kernel.into(row(sum), row(more))(row(a), row(a, 3), 1); });
    refuses("cannot be reallocated", [&] { kernel.into(row(sum), row(more, 3))(row(a), row(a), 1); });
    refuses("null address", [&] { kernel.into(row(sum), row(nullptr))(row(a), row(a), 1); });
    refuses("overlap", [&] { kernel.into(row(sum), row(sum))(row(a), row(a), 1); });
}

TEST(RepeatedCalls, AScalarMayGiveTheSize) {
    const Kernel ramp([](Param<int> width) { return per_pixel({width, 1}, [](Expr x, Expr) { return x; }); });
    for (const int width : {2, 2, 3, 3, 2}) EXPECT_EQ(ramp(width).width(), width);
}

TEST(RepeatedCalls, ANewTypeOrTargetIsSeen) {
    const Kernel kernel([](Image src) { return src + src; });
    for (int round = 0; round < 4; ++round) {
        EXPECT_THAT(elements_of<uint8_t>(kernel(row_of<uint8_t>({100, 200}))), ElementsAre(200, 255));
        EXPECT_THAT(elements_of<int8_t>(kernel(row_of<int8_t>({100, -56}))), ElementsAre(127, -112));
    }
    kernel.on("oracle")(row_of<int8_t>({1, 2}));
    EXPECT_EQ(kernel.compile_count(), 3);
}

TEST(RepeatedCalls, AKernelInTheMemoryOfADestroyedOneRunsItsOwnCode) {
    const Buffer<int> src = row_of<int>({0, 0});
    for (int constant = 0; constant < 300; ++constant) {
        const Kernel kernel([=](Image image) { return image + constant; });
        for (int i = 0; i < 2; ++i) ASSERT_THAT(elements_of<int>(kernel(src)), Each(constant));
    }
}

TEST(RepeatedCalls, AVariantOutlivesTheFillingOfItsCache) {
    const Kernel kernel([](Image a, Image b) { return a + b; });
    std::vector<int> ones(16, 1);
    // Each pixel step up to 4 has its own code.
    const auto call = [&](int layout, int width) {
        std::vector<int> sum(16);
        const Window result{sum.data(), width, 1, 16, 1 + layout / 16};
        kernel.into(result)(Window{ones.data(), width, 1, 16, 1 + layout % 4},
                            Window{ones.data(), width, 1, 16, 1 + layout / 4 % 4});
        EXPECT_EQ(result.at(0, 0) + result.at(width - 1, 0), 4);
    };
    call(0, 3);
    for (int i = 0; i < 2 * 48; ++i) call(i / 2, 2);
    EXPECT_EQ(kernel.compile_count(), 48);
    call(0, 3);
}

TEST(RepeatedCalls, AKernelMayBeCalledFromInsideItself) {
    std::function<int(int)> countdown;
    Func outside;
    const Var x, y;
    Param<int> depth;
    outside.define_external({Int(32)}, {x, y}, {}, [&](const auto&, const std::vector<Buffer<>>& outputs) {
        const int now = depth.get();
        Buffer<int>(outputs[0]).fill(now == 0 ? 0 : countdown(now - 1));
    });
    const Kernel kernel([&](Image src) { return src + Image(outside, src.size()); });
    countdown = [&](int from) {
        depth.set(from);
        return elements_of<int>(kernel(row_of<int>({from})))[0];
    };
    for (int round = 0; round < 2; ++round) EXPECT_EQ(countdown(4), 10);
}

TEST(RepeatedCalls, AThreadMayCallWhileItEnds) {
    static const Kernel kernel([](Image src) { return src + 1; });
    static std::vector<int> last;
    struct Farewell {
        ~Farewell() { last = elements_of<int>(kernel(row_of<int>({5}))); }
    };
    std::thread([] {
        thread_local const Farewell farewell;
        kernel(row_of<int>({1}));
    }).join();
    EXPECT_THAT(last, ElementsAre(6));
}

}  // namespace
}  // namespace mh::test
