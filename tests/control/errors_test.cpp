// Mistakes in control flow, and cancelling.
#include <atomic>
#include <optional>
#include <thread>

#include "control/harness.hpp"
#include "image/throws.hpp"

namespace mh::test {
namespace {

testing::AssertionResult body_throws(const std::function<void(Image&)>& body, const std::string& text) {
    const Kernel kernel([&](Image src) {
        body(src);
        return src;
    });
    return throws([&] { kernel(noise(256, 3)); }, text);
}

testing::AssertionResult formula_throws(const std::function<Pixel(const Pixel&)>& formula, const std::string& text) {
    return body_throws([&](Image& src) { per_pixel(src.size(), [&](Expr x, Expr y) { return formula(src(x, y)); }); },
                       text);
}

TEST(ControlErrors, ALocalStaysInItsScope) {
    EXPECT_TRUE(throws([] { const Local<int> n; }, "outside any Kernel"));
    for (const bool assigns : {false, true}) {
        const auto formula = [&](const Pixel& p) -> Pixel {
            std::optional<Local<int>> n;
            MH_IF (p[0] > 1) n.emplace(1, SourceLocation::here());
            if (assigns) *n += 1;
            return *n;
        };
        EXPECT_TRUE(formula_throws(formula, "before that block"));
    }
    const auto leak_counter = [](Image& src) {
        Expr last;
        MH_FOR (x, 0, 3) last = x;
        src(last, 0) = 1;
    };
    EXPECT_TRUE(body_throws(leak_counter, "outside the block"));
}

TEST(ControlErrors, ALocalStaysInItsPerPixel) {
    const auto assign = [](Image& src) {
        Local<int> sum;
        per_pixel(src.size(), [&](Expr x, Expr) { return sum += x; });
    };
    EXPECT_TRUE(body_throws(assign, "declared outside it"));
    const auto read = [](const Pixel& p) {
        const Local<int> n = p[0];
        return per_pixel({1, 1}, [&](Expr, Expr) { return n; })(0, 0);
    };
    EXPECT_TRUE(formula_throws(read, "another per_pixel"));
}

TEST(ControlErrors, PlainJumpsOutOfABlockAreRefused) {
    const auto returns = [](const Pixel& p) {
        MH_IF (p[0] > 1) return p;
        return -p;
    };
    EXPECT_TRUE(formula_throws(returns, "Use MH_RETURN or MH_BREAK"));
    EXPECT_TRUE(body_throws(
        [](Image&) {
            MH_FOR (x, 0, 3) break;
        },
        "Use MH_RETURN or MH_BREAK"));
    EXPECT_TRUE(body_throws(
        [](Image&) {
            MH_WHILE (true) break;
        },
        "Use MH_RETURN or MH_BREAK"));
}

TEST(ControlErrors, JumpsNeedSomewhereToGo) {
    EXPECT_TRUE(body_throws([](Image&) { MH_BREAK; }, "outside any MH_WHILE or MH_FOR"));
    EXPECT_TRUE(body_throws(
        [](Image&) {
            MH_IF (true) MH_CONTINUE;
        },
        "outside any MH_WHILE or MH_FOR"));
    EXPECT_TRUE(body_throws([](Image&) { MH_RETURN(1); }, "use MH_BREAK"));
}

TEST(ControlErrors, StoresBelongToTheKernelsBody) {
    const auto in_formula = [](Image& src) {
        per_pixel(src.size(), [&](Expr x, Expr y) {
            src(x, y) = 1;
            return 0;
        });
    };
    EXPECT_TRUE(body_throws(in_formula, "outside per_pixel"));
    const Image outer = Image::zeros({2, 2}, DEPTH_8U);
    EXPECT_TRUE(body_throws([&](Image&) { outer(0, 0) = 1; }, "Store to a copy"));
    const auto to_value = [](Image& src) {
        Pixel p = src(0, 0);
        p[0] = 1;
    };
    EXPECT_TRUE(body_throws(to_value, "would change nothing"));
    EXPECT_TRUE(body_throws(
        [](Image& src) {
            MH_FOR (x, 0, 3) per_pixel(src.size(), src);
        },
        "Make it before"));
    EXPECT_TRUE(body_throws([](Image& src) { src(Var("v"), 0) = 1; }, "Loop with MH_FOR"));
    const auto unpinned = [](Image& src) {
        MH_FOR (x, 0, 3) src(x, 0) = traced([&] { return src(0, 0); });
    };
    EXPECT_TRUE(body_throws(unpinned, "Read it outside traced()"));
}

TEST(ControlErrors, ValuesMustHaveTheRightShape) {
    EXPECT_TRUE(body_throws([](Image& src) { const Local<int> n = src(0, 0); }, "Pick a channel"));
    EXPECT_TRUE(body_throws(
        [](Image& src) {
            MH_IF (src(0, 0) > 0) {
            }
        },
        "Pick a channel"));
    EXPECT_TRUE(body_throws([](Image& src) { src(0, 0) = Pixel{1, 2}; }, "room for 3"));
    EXPECT_TRUE(body_throws(
        [](Image&) {
            MH_FOR (x, 0, 1.5f) {
            }
        },
        "must be an integer"));
    EXPECT_TRUE(body_throws([](Image&) { const LocalArray<int> none(0); }, "1 to 1024"));
    EXPECT_TRUE(body_throws([](Image&) { LocalArray<int>(2)[2]; }, "count from 0"));
    EXPECT_TRUE(body_throws([](Image& src) { Image::zeros(src.size(), DEPTH_8U, 0); }, "at least one channel"));
    const auto uneven = [](const Pixel& p) {
        MH_IF (p[0] > 1) MH_RETURN(Pixel{1, 2});
        return p;
    };
    EXPECT_TRUE(formula_throws(uneven, "the same number"));
}

TEST(ControlErrors, AnExceptionWhileTracingLeavesTheThreadUsable) {
    bool fails = true;
    const Kernel kernel([&](Image src) {
        MH_FOR (x, 0, 2)
            MH_IF (x > 0) {
                if (fails) throw std::logic_error("from the body");
                src(x, 0) = 9;
            }
        return src;
    });
    EXPECT_THROW(kernel(row_of<int>({1, 2})), std::logic_error);
    fails = false;
    expect_result<int>({1, 9}, kernel, row_of<int>({1, 2}));
}

// Cancelling does nothing until the call has begun, so it is repeated.
void expect_cancelled(const std::function<void()>& call, const std::function<void()>& cancel) {
    std::atomic<bool> has_ended{false};
    std::thread canceller([&] {
        for (; !has_ended; std::this_thread::sleep_for(std::chrono::milliseconds(5))) cancel();
    });
    EXPECT_THAT(call, testing::ThrowsMessage<RuntimeError>(testing::HasSubstr("cancelled")));
    has_ended = true;
    canceller.join();
}

Pixel count_down(const Pixel& from) {
    Local<int> n = from;
    MH_WHILE (n != 0) n -= 2;
    return n;
}

TEST(Cancel, EndsAnEndlessLoopAndLeavesTheKernelUsable) {
    if (tests_a_device()) GTEST_SKIP() << "OpenCL cannot stop a kernel that has started";
    const Kernel formula(
        [](Image src) { return per_pixel(src.size(), [&](Expr x, Expr y) { return count_down(src(x, y)); }); });
    const Kernel procedure([](Image src) {
        src(0, 0) = count_down(src(0, 0));
        return src;
    });
    for (const auto& kernel : {formula, procedure}) {
        for (const std::string& target : targets())
            expect_cancelled([&] { kernel.on(target)(row_of<int>({1})); }, [&] { kernel.cancel(); });
        expect_result<int>({0}, kernel, row_of<int>({8}));
    }
}

TEST(Cancel, EndsAPipeline) {
    const Var x;
    Func f;
    f(x) = traced([&] { return count_down(x); });
    Pipeline pipeline(f);
    expect_cancelled([&] { pipeline.realize({4}); }, [&] { pipeline.cancel(); });
}

}  // namespace
}  // namespace mh::test
