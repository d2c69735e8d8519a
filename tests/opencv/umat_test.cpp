// Kernels and the functions that run at once on cv::UMat, with OpenCV's OpenCL on and off.

#include <gmock/gmock.h>

#include <cstdlib>

#include "opencv/harness.hpp"

namespace {

using mh::test::noise;
using mh::test::same_pixels;

/// The parameter is whether OpenCV uses OpenCL.
class UMats : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        // By itself OpenCV takes only a GPU.
        if (!mh::opencl_devices().empty() && !mh::opencl_devices()[0].is_gpu)
            setenv("OPENCV_OPENCL_DEVICE", ":CPU:", 0);
        cv::ocl::setUseOpenCL(GetParam());
        if (GetParam() && !cv::ocl::useOpenCL()) GTEST_SKIP() << "OpenCV finds no OpenCL device";
    }
    void TearDown() override { cv::ocl::setUseOpenCL(false); }

    /// Whether only the device has it, if it should.
    static bool stayed(const cv::UMat& umat) { return !GetParam() || (umat.u->hostCopyObsolete() && !umat.u->data); }
};

cv::UMat uploaded(const cv::Mat& mat) {
    cv::UMat umat;
    mat.copyTo(umat);
    return umat;
}

cv::Mat downloaded(const cv::UMat& umat) {
    cv::Mat mat;
    umat.copyTo(mat);
    return mat;
}

cv::Mat dilated(const cv::Mat& mat) {
    cv::Mat result;
    cv::dilate(mat, result, cv::Mat());
    return result;
}

const mh::Kernel<mh::Image(mh::Image)>& grow() {
    static const mh::Kernel kernel([](mh::Image in) { return dilate(in, cv::Mat::ones(3, 3, CV_8U)); });
    return kernel;
}

TEST_P(UMats, KernelsTakeAndGiveThem) {
    const cv::Mat mat = noise({53, 31}, CV_8UC3), once = dilated(mat);
    cv::UMat in = uploaded(mat), out(7, 7, CV_32F);
    const cv::UMat twice = grow()(grow()(in));
    EXPECT_TRUE(stayed(in) && stayed(twice));
    EXPECT_TRUE(same_pixels(downloaded(twice), dilated(once)));
    if (!std::getenv("MH_TARGET")) {
        EXPECT_EQ(grow().explain(in).find("opencl") != std::string::npos, GetParam());
    }

    cv::Mat on_host;
    grow().into(on_host)(in);
    EXPECT_TRUE(same_pixels(on_host, once));
    grow().into(out)(mat);
    EXPECT_TRUE(same_pixels(downloaded(out), once));
    grow().on("interpreter").into(out)(out);
    EXPECT_TRUE(same_pixels(downloaded(out), dilated(once)));
    grow().into(in)(in);
    EXPECT_TRUE(same_pixels(in.getMat(cv::ACCESS_READ), once));
    EXPECT_THROW(grow()(cv::UMat()), mh::Error);
}

TEST_P(UMats, RegionsSeeTheirParentsAndWriteNothingElse) {
    const cv::Mat mat = noise({53, 31}, CV_8UC3);
    const cv::Rect from(5, 3, 20, 11), to(9, 7, 20, 11);
    cv::Mat expected = mat.clone();
    dilated(mat)(from).copyTo(expected(to));
    const cv::UMat umat = uploaded(mat);
    grow().into(umat(to))(umat(from));
    EXPECT_TRUE(stayed(umat));
    EXPECT_TRUE(same_pixels(downloaded(umat), expected));
}

TEST_P(UMats, TheyMayShareMemoryWithAMat) {
    const cv::Mat mat = noise({53, 31}, CV_8UC3), result(mat.size(), mat.type());
    grow().into(result.getUMat(cv::ACCESS_WRITE))(mat.getUMat(cv::ACCESS_READ));
    EXPECT_TRUE(same_pixels(result, dilated(mat)));

    const cv::UMat umat = uploaded(mat);
    const cv::Mat alive = umat.getMat(cv::ACCESS_READ);
    EXPECT_TRUE(same_pixels(downloaded(grow()(umat)), result));
}

TEST_P(UMats, FunctionsRunAtOnceOnThem) {
    const cv::Mat mat = noise({53, 31}, CV_8UC3);
    cv::Mat expected;
    cv::UMat umat = uploaded(mat);
    mh::GaussianBlur(umat, umat, {5, 5}, 0);
    cv::GaussianBlur(mat, expected, {5, 5}, 0);
    std::vector<cv::UMat> planes;
    mh::split(umat, planes);
    mh::merge(planes, umat);
    EXPECT_TRUE(stayed(umat) && stayed(planes[2]));
    EXPECT_TRUE(same_pixels(downloaded(umat), expected));

    // The output is replaced while it is the input.
    mh::cvtColor(umat, umat, cv::COLOR_BGR2GRAY);
    cv::cvtColor(expected, expected, cv::COLOR_BGR2GRAY);
    EXPECT_EQ(mh::countNonZero(umat), cv::countNonZero(expected));
    EXPECT_TRUE(stayed(umat));
    EXPECT_TRUE(same_pixels(downloaded(umat), expected));
}

TEST(MatOnADevice, AWriteThroughAPointerIsNeverStale) {
    if (mh::opencl_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
    const auto add_one = mh::Kernel([](mh::Image in) { return in + 1; }).on("opencl");
    const cv::Mat mat(5, 7, CV_8U, cv::Scalar(1));
    EXPECT_EQ(cv::countNonZero(add_one(mat) != 2), 0);
    std::fill_n(mat.data, mat.total(), 5);
    EXPECT_EQ(cv::countNonZero(add_one(mat) != 6), 0);
}

INSTANTIATE_TEST_SUITE_P(OpenCl, UMats, testing::Bool());

}  // namespace
