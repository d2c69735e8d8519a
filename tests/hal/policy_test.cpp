#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "trial.hpp"

namespace mh::test {
namespace {

int to_gray(const cv::Mat& src, cv::Mat& dst, bool is_rgb = false) {
    dst.create(src.size(), src.depth());
    return cv_hal_cvtBGRtoGray(src.data, src.step, dst.data, dst.step, src.cols, src.rows, src.depth(), src.channels(),
                               is_rgb);
}

cv::Mat gray_of(const cv::Mat& src) {
    cv::Mat gray;
    cv::cvtColor(src, gray, cv::COLOR_BGR2GRAY);
    return gray;
}

// No other test compiles this kernel.
int rare_call(const cv::Mat& src, cv::Mat& dst) {
    dst.create(src.size(), src.type());
    return cv_hal_boxFilter(src.data, src.step, dst.data, dst.step, src.cols, src.rows, CV_8U, CV_8U, 1, 0, 0, 0, 0, 3,
                            5, 0, 0, true, cv::BORDER_REFLECT);
}

TEST(Policy, AKernelIsCompiledOnlyOnceItHasBeenMissedEnough) {
    const WithSettings usual(kUsual);
    const cv::Mat image = noise({640, 480}, CV_8U);
    cv::Mat result, expected;
    int misses = 0;
    while (rare_call(image, result) != CV_HAL_ERROR_OK) ASSERT_LT(++misses, 10000);
    EXPECT_GT(misses, 10);
    EXPECT_EQ(rare_call(image(cv::Rect(0, 0, 300, 200)).clone(), result), CV_HAL_ERROR_OK);
    cv::blur(image(cv::Rect(0, 0, 300, 200)).clone(), expected, {3, 5}, {0, 0}, cv::BORDER_REFLECT);
    EXPECT_TRUE(same_pixels(result, expected));
}

TEST(Policy, SmallCallsAreDeclinedEvenWithAKernelAtHand) {
    const cv::Mat image = noise({4, 4}, CV_8UC3);
    cv::Mat gray;
    const WithSettings eager(kEager);
    EXPECT_EQ(to_gray(image, gray), CV_HAL_ERROR_OK);
    for (const bool counts_calls : {false, true}) {
        const WithSettings usual({true, false, false, counts_calls});
        EXPECT_EQ(to_gray(image, gray), CV_HAL_ERROR_NOT_IMPLEMENTED);
    }
}

TEST(Policy, NothingIsServedWhileItOrOpenCvsOptimizationsAreOff) {
    const cv::Mat image = noise({64, 64}, CV_8UC3);
    cv::Mat gray;
    for (const bool counts_calls : {false, true}) {
        const WithSettings off({false, true, true, counts_calls});
        EXPECT_EQ(to_gray(image, gray), CV_HAL_ERROR_NOT_IMPLEMENTED);
    }
    const WithSettings eager(kEager);
    cv::setUseOptimized(false);
    EXPECT_EQ(to_gray(image, gray), CV_HAL_ERROR_NOT_IMPLEMENTED);
    cv::setUseOptimized(true);
    EXPECT_EQ(to_gray(image, gray), CV_HAL_ERROR_OK);
}

TEST(Policy, CallsAreCounted) {
    const WithSettings counting({true, true, false, true});
    const hal::Count before = hal::count(hal::Hook::cvtBGRtoGray);
    cv::Mat gray;
    for (const int type : {CV_8UC3, CV_16UC3, CV_32FC3}) to_gray(noise({9, 9}, type), gray);
    const hal::Count after = hal::count(hal::Hook::cvtBGRtoGray);
    EXPECT_EQ(after.served - before.served, 2);
    EXPECT_EQ(after.declined - before.declined, 1);
    EXPECT_THAT(hal::describe_counts(), testing::ContainsRegex("\ncvtBGRtoGray +" + std::to_string(after.served) +
                                                               " +" + std::to_string(after.declined) + "\n"));
}

TEST(PolicyDeathTest, TheEnvironmentGivesTheFirstSettings) {
    // In this style the program is started again.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto leave = [] {
        const hal::Settings found = hal::settings();
        std::_Exit(found.is_on + 2 * found.is_eager + 4 * found.allows_rounding);
    };
    setenv("MH_HAL", "off", 1);
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
    setenv("MH_HAL", "rounding,eager", 1);
    EXPECT_EXIT(leave(), testing::ExitedWithCode(7), "");
    setenv("MH_HAL", "fast", 1);
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "MH_HAL has the word 'fast'");
    unsetenv("MH_HAL");
    EXPECT_EXIT(leave(), testing::ExitedWithCode(1), "");
}

TEST(Policy, WhatOurFunctionsRefuseIsDeclinedWithoutAnException) {
    const WithSettings eager(kEagerAndRounding);
    Arrays x{noise({20, 20}, CV_8U), {}, cv::Mat::zeros(20, 20, CV_8U)};
    const auto expect_declined = [](int status) { EXPECT_EQ(status, CV_HAL_ERROR_NOT_IMPLEMENTED); };
    expect_declined(cv_hal_medianBlur(MH_IMAGES(x), CV_8U, 1, 4));
    expect_declined(cv_hal_medianBlur(MH_IMAGES(x), CV_16F, 1, 3));
    expect_declined(cv_hal_sobel(MH_IMAGES(x), CV_8U, CV_8U, 1, 0, 0, 0, 0, 1, 0, 3, 1, 0, cv::BORDER_WRAP));
    // These factors give another size than the result has.
    expect_declined(
        cv_hal_resize(CV_8U, x.a.data, x.a.step, 20, 20, x.dst.data, x.dst.step, 7, 7, 0.5, 0.5, cv::INTER_LINEAR));
    expect_declined(cv_hal_not8u(x.a.data, x.a.step, x.dst.data, x.dst.step, 0, 0));
    EXPECT_EQ(cv::countNonZero(x.dst), 0);
}

TEST(Policy, WhatOpenCvRefusesOrGetsWrongIsLeftToIt) {
    const WithSettings eager(kEager);
    Arrays x{noise({20, 20}, CV_8UC2)(cv::Rect(0, 1, 20, 3)), {}, cv::Mat(3, 20, CV_32FC2), {20, 20}, {0, 1}};
    const auto box = [&](int height) {
        return cv_hal_boxFilter(MH_IMAGES(x), CV_8U, CV_32F, 2, MH_MARGINS(x), 1, height, 0, height - 1, false,
                                cv::BORDER_REFLECT);
    };
    const auto median = [&](int side) { return cv_hal_medianBlur(MH_IMAGES(x), CV_8U, 2, side); };
    const auto halve = [&](int border) {
        return cv_hal_pyrdown(x.a.data, x.a.step, 20, 3, x.dst.data, x.dst.step, 10, 2, CV_8U, 2, border);
    };
    EXPECT_EQ(box(3), CV_HAL_ERROR_OK);
    EXPECT_EQ(box(9), CV_HAL_ERROR_NOT_IMPLEMENTED);
    EXPECT_EQ(median(5), CV_HAL_ERROR_OK);
    EXPECT_EQ(median(7), CV_HAL_ERROR_NOT_IMPLEMENTED);
    EXPECT_EQ(halve(cv::BORDER_DEFAULT), CV_HAL_ERROR_OK);
    EXPECT_EQ(halve(cv::BORDER_DEFAULT | cv::BORDER_ISOLATED), CV_HAL_ERROR_NOT_IMPLEMENTED);
}

TEST(Threads, WorkGoesToTheHostsThreads) {
    const WithSettings eager(kEager);
    static std::atomic<int> loops;
    const auto run = [](int count, void (*work)(void*, int), void* context) {
        ++loops;
        std::vector<std::thread> threads(count);
        for (int i = 0; i < count; ++i) threads[i] = std::thread(work, context, i);
        for (std::thread& thread : threads) thread.join();
    };
    hal::Host host = *hal::call_from_opencv(hal::Hook::add8u, CV_8U).host;
    host.run = run;
    // As OpenCV passes a continuous image: in one row.
    const cv::Mat a = noise({5'000'003, 1}, CV_8U), b = noise(a.size(), CV_8U, 2);
    for (const auto count : {+[] { return 1; }, +[] { return 3; }}) {
        host.thread_count = count;
        loops = 0;
        cv::Mat sum = a.clone();
        EXPECT_EQ(hal::add({&host, hal::Hook::add8u, CV_8U}, sum.data, 0, b.data, 0, sum.data, 0, a.cols, 1),
                  CV_HAL_ERROR_OK);
        EXPECT_TRUE(same_pixels(sum, a + b));
        EXPECT_EQ(loops > 0, count() > 1);
    }
}

TEST(Threads, HooksMayBeCalledFromInsideOpenCvsLoops) {
    const WithSettings eager(kEager);
    const cv::Mat image = noise({1000, 600}, CV_8UC4), expected = gray_of(image);
    const auto convert = [&](const cv::Range& range) {
        for (int i = range.start; i < range.end; ++i) {
            cv::Mat gray;
            EXPECT_EQ(to_gray(image.rowRange(i, image.rows), gray), CV_HAL_ERROR_OK);
            EXPECT_TRUE(same_pixels(gray, expected.rowRange(i, image.rows)));
        }
    };
    std::thread other(convert, cv::Range(0, 8));
    cv::parallel_for_(cv::Range(0, 16), convert);
    other.join();
}

}  // namespace
}  // namespace mh::test
