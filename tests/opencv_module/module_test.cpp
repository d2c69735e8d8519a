// cv::mh: OpenCV's arrays, OpenCV's exception and OpenCV's threads.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <opencv2/core/parallel/parallel_backend.hpp>
#include <opencv2/minihalide.hpp>

namespace {

using cv::mh::Image;
using cv::mh::Param;
using testing::HasSubstr;

cv::Mat noise(int rows, int cols, int type) {
    cv::Mat mat(rows, cols, type);
    cv::RNG(7).fill(mat, cv::RNG::UNIFORM, 0, 256);
    return mat;
}

bool same(cv::InputArray a, cv::InputArray b) {
    return a.size() == b.size() && a.type() == b.type() && cv::norm(a, b, cv::NORM_INF) == 0;
}

template <typename Action>
cv::Exception exception_of(const Action& action) {
    try {
        action();
    } catch (const cv::Exception& exception) {
        return exception;
    }
    return {};
}

Image brighter(Image src, Param<int> amount) { return src + amount; }

// By itself OpenCV takes only a GPU, and it decides once.
const bool kHasDevice = setenv("OPENCV_OPENCL_DEVICE", ":CPU:", 0) == 0;

TEST(Module, UMatsStayOnTheDevice) {
    if (!kHasDevice || !cv::ocl::useOpenCL()) GTEST_SKIP() << "OpenCV finds no OpenCL device";
    const cv::mh::Kernel brighten(brighter);
    const cv::Mat src = noise(40, 50, CV_8UC3);
    cv::UMat from, to;
    src.copyTo(from);
    brighten(from, 9, to);
    cv::mh::flip(to, from, 0);
    EXPECT_THAT(brighten.explain(from, 9), HasSubstr("opencl"));
    EXPECT_TRUE(from.u->hostCopyObsolete() && to.u->hostCopyObsolete() && !from.u->data && !to.u->data);
    cv::Mat expected, result;
    cv::flip(src + cv::Scalar::all(9), expected, 0);
    from.copyTo(result);
    EXPECT_TRUE(same(result, expected));
}

TEST(Module, KernelsTakeEveryKindOfArray) {
    const cv::mh::Kernel brighten(brighter);
    const cv::Mat src = noise(40, 50, CV_8UC3), expected = src + cv::Scalar::all(9);
    cv::Mat mat;
    brighten(src, 9, mat);
    EXPECT_TRUE(same(mat, expected));

    cv::UMat from, to;
    src.copyTo(from);
    brighten(from, 9, to);
    EXPECT_TRUE(same(to, expected));
    brighten(from, 9, from);
    EXPECT_TRUE(same(from, expected));

    std::vector<int> numbers;
    brighten(std::vector<int>{1, 2, 3}, 4, numbers);
    EXPECT_EQ(numbers, (std::vector<int>{5, 6, 7}));

    cv::Matx22f matrix;
    brighten(cv::Mat::eye(2, 2, CV_32F), 1, matrix);
    EXPECT_EQ(matrix, cv::Matx22f(2, 1, 1, 2));
}

TEST(Module, RegionsAreWrittenWhereTheyLieAndReadTheirParents) {
    const cv::mh::Kernel smooth([](Image src) { return cv::mh::blur(src, {3, 3}); });
    const cv::Mat src = noise(40, 50, CV_8U);
    const cv::Rect region(5, 6, 20, 21);
    cv::Mat ours = cv::Mat::zeros(src.size(), CV_8U), theirs = ours.clone();
    smooth(src(region), ours(region));
    cv::blur(src(region), theirs(region), {3, 3});
    EXPECT_TRUE(same(ours, theirs));
}

TEST(Module, SeveralResultsFollowTheArgumentsAndMayBeUnwanted) {
    const mh::Kernel plain([](Image src) { return std::tuple(Sobel(src, CV_16S, 1, 0), Sobel(src, CV_16S, 0, 1)); });
    const cv::mh::Kernel slopes(plain);
    cv::Mat image = noise(30, 31, CV_8U), dx, dy, expected_dx, expected_dy;
    cv::Sobel(image, expected_dx, CV_16S, 1, 0);
    cv::Sobel(image, expected_dy, CV_16S, 0, 1);
    slopes(image, dx, dy);
    EXPECT_TRUE(same(dx, expected_dx) && same(dy, expected_dy));
    EXPECT_THAT(slopes.explain(image), HasSubstr("Loop nest"));
    cv::mh::Kernel{slopes}(image, cv::noArray(), image);
    EXPECT_TRUE(same(image, expected_dy));
    EXPECT_EQ(plain.compile_count(), 1);
}

TEST(Module, FunctionsHaveOpenCVsSignatures) {
    const cv::Mat src = noise(33, 47, CV_8U);
    cv::Mat ours, theirs;
    cv::mh::GaussianBlur(src, ours, {5, 5}, 0);
    cv::GaussianBlur(src, theirs, {5, 5}, 0);
    EXPECT_TRUE(same(ours, theirs));
    EXPECT_EQ(cv::mh::threshold(src, ours, 0, 255, cv::THRESH_OTSU),
              cv::threshold(src, theirs, 0, 255, cv::THRESH_OTSU));
    EXPECT_TRUE(same(ours, theirs));
    EXPECT_EQ(cv::mh::sum(src), cv::sum(src));
}

TEST(Module, ErrorsAreOpenCVsAndNameTheCall) {
    const cv::Mat gray = noise(8, 8, CV_8U);
    cv::Mat dst = gray.clone();
    const cv::Exception error = exception_of([&] { cv::mh::add(gray, noise(9, 8, CV_8U), dst); });
    EXPECT_EQ(error.line, __LINE__ - 1);
    EXPECT_EQ(error.file, __FILE__);
    EXPECT_EQ(error.code, cv::Error::StsBadArg);
    EXPECT_THAT(error.err, HasSubstr("size"));

    const cv::mh::Kernel brighten(brighter), blur_evenly([](Image src, Param<int>) { return medianBlur(src, 4); });
    EXPECT_EQ(exception_of([&] { blur_evenly(gray, 1, dst); }).line, __LINE__);
    EXPECT_EQ(exception_of([&] { blur_evenly.explain(gray, 1); }).line, __LINE__);
    EXPECT_EQ(exception_of([&] { brighten(gray, 0.5, dst); }).line, __LINE__);
    EXPECT_EQ(exception_of([&] { brighten(gray, 1, dst.rowRange(0, 4)); }).line, __LINE__);
    EXPECT_EQ(exception_of([] { cv::mh::run([] { return cv::mh::Func().realize({1}); }); }).line, __LINE__);
    EXPECT_TRUE(same(dst, gray));
}

/// A pool for OpenCV that has only the caller's thread, and counts its loops.
struct CountingPool : cv::parallel::ParallelForAPI {
    void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override {
        ++loops;
        body(0, tasks, data);
    }
    int getThreadNum() const override { return 0; }
    int getNumThreads() const override { return threads; }
    int setNumThreads(int count) override { return std::exchange(threads, count); }
    const char* getName() const override { return "counting"; }

    int loops = 0, threads = 3;
};

TEST(Module, WorkRunsOnOpenCVsThreads) {
    const cv::Mat src = noise(1080, 1920, CV_8U);
    cv::Mat expected, dst;
    cv::medianBlur(src, expected, 5);
    const cv::mh::Kernel median([](Image image) { return medianBlur(image, 5); });
    const auto pool = std::make_shared<CountingPool>();
    cv::parallel::setParallelForBackend(pool);
    cv::setNumThreads(3);

    median(src, dst);
    EXPECT_GT(std::exchange(pool->loops, 0), 0);
    EXPECT_TRUE(same(dst, expected));
    cv::mh::medianBlur(src, dst, 5);
    EXPECT_GT(std::exchange(pool->loops, 0), 0);
    EXPECT_EQ(cv::mh::run(mh::num_threads), 3);

    cv::setNumThreads(1);
    EXPECT_EQ(cv::mh::run(mh::num_threads), 1);
    cv::parallel::setParallelForBackend(std::shared_ptr<cv::parallel::ParallelForAPI>());
    cv::setNumThreads(-1);
}

}  // namespace
