// Net, on OpenCV's arrays. Its header comes first, when it knows cv::Mat by name alone.
#include "dnn/net_models.hpp"
// clang-format off
#include <gtest/gtest.h>

#include "api/helpers.hpp"
#include "minihalide/opencv.hpp"
// clang-format on

namespace mh {
namespace {

using namespace onnx_writer;

dnn::Net identity(const Extents& shape, int code = kFloat) { return net_of(input("x", shape, code) + output("x")); }

cv::Mat noise(const std::vector<int>& shape, int type = CV_32F) {
    cv::Mat mat(shape, type);
    cv::RNG(7).fill(mat, cv::RNG::UNIFORM, 0, 100);
    return mat;
}

std::vector<int> shape_of(const cv::Mat& mat) {
    std::vector<int> shape(mat.dims);
    for (int axis = 0; axis < mat.dims; ++axis) shape[axis] = mat.size[axis];
    return shape;
}

bool have_same_bytes(const cv::Mat& result, const cv::Mat& expected) {
    const cv::Mat dense = expected.clone();
    return std::equal(result.datastart, result.dataend, dense.datastart, dense.dataend);
}

TEST(NetOnMats, KeepsEveryAxisOfAnyDepthAndStep) {
    const cv::Range all = cv::Range::all();
    for (const auto& [depth, code] :
         {std::pair(CV_32F, kFloat), {CV_8U, kUint8}, {CV_64F, kDouble}, {CV_16F, kFloat16}}) {
        const cv::Mat whole = noise({2, 3, 4, 5}, depth), part = whole({all, cv::Range(1, 3), all, cv::Range(1, 4)});
        for (const cv::Mat& blob : {whole, part}) {
            const cv::Mat result = identity({-1, -1, -1, -1}, code)(blob);
            EXPECT_EQ(result.type(), depth);
            EXPECT_EQ(shape_of(result), shape_of(blob));
            EXPECT_TRUE(have_same_bytes(result, blob));
        }
    }
}

TEST(NetOnMats, TakesAMatrixForAVectorOrAScalar) {
    const cv::Mat_<float> row = noise({1, 4});
    EXPECT_TRUE(have_same_bytes(identity({4})(row), row));
    EXPECT_TRUE(have_same_bytes(identity({-1})(row.t()), row));
    EXPECT_EQ(identity({})(row.col(2)).at<float>(0), row(2));
    EXPECT_ERROR_HERE("'x' is given an empty array", identity({4})(cv::Mat()));
    EXPECT_ERROR_HERE("[4], but is given [2, 2]", identity({4})(row.reshape(1, 2)));
}

TEST(NetOnMats, TakesAnImageForEitherLayout) {
    const cv::Mat image = noise({4, 5}, CV_32FC3), planes = identity({-1, 3, -1, -1})(image);
    ASSERT_EQ(shape_of(planes), (std::vector{1, 3, 4, 5}));
    EXPECT_TRUE(have_same_bytes(planes, image.reshape(1, 20).t()));
    const cv::Mat pixels = identity({-1, -1, -1, 3})(image);
    EXPECT_EQ(shape_of(pixels), (std::vector{1, 4, 5, 3}));
    EXPECT_TRUE(have_same_bytes(pixels, image));
}

TEST(NetOnMats, StandsInForTheDepthsThatOpenCv4Lacks) {
    const dnn::Net square = net_of(input("x", {1, 1}, kInt64) + node("Mul", {"x", "x"}, {"y"}) + output("y"));
    const cv::Mat small = square(cv::Mat(1, 1, CV_32S, cv::Scalar(-9))), large(1, 1, CV_32S, cv::Scalar(1 << 20));
    const cv::Mat mask = identity({1, 1}, kBool)(cv::Mat(1, 1, CV_8U, cv::Scalar(255)));
    EXPECT_EQ(mask.data[0], 1);
#if CV_VERSION_MAJOR >= 5
    EXPECT_EQ(mask.type(), CV_Bool);
    EXPECT_EQ(small.at<int64_t>(0), 81);
    EXPECT_EQ(square(large).at<int64_t>(0), int64_t{1} << 40);
#else
    EXPECT_EQ(mask.type(), CV_8U);
    EXPECT_EQ(small.at<int>(0), 81);
    EXPECT_ERROR_HERE("the output 'y' holds 1099511627776", square(large));
#endif
}

TEST(NetOnMats, GivesArraysOfTheKindThatItIsGiven) {
    const cv::Mat a = noise({2, 3}), b = a * 3;
    const dnn::Net net = net_of(input("a", {2, 3}) + input("b", {2, 3}) + node("Max", {"a", "b"}, {"most"}) +
                                node("Min", {"a", "b"}, {"least"}) + output("most") + output("least"));
    const std::vector<cv::Mat> listed = net.run({a, b});
    EXPECT_TRUE(have_same_bytes(listed[0], b) && have_same_bytes(listed[1], a));
    EXPECT_TRUE(have_same_bytes(net.run(std::map<std::string, cv::Mat>{{"a", a}, {"b", b}}).at("least"), a));
    const cv::UMat on_device = identity({2, 3})(a.getUMat(cv::ACCESS_READ));
    EXPECT_TRUE(have_same_bytes(on_device.getMat(cv::ACCESS_READ), a));
}

TEST(NetOnMats, ClassifiesInsideAKernelAsOutside) {
    const dnn::Net net = net_of(classifier({1, 3, 16, 16}));
    const cv::Mat photo = noise({30, 40}, CV_8UC3);
    const Kernel prepare([](const Image& bgr) { return blobFromImage(bgr, 1.0 / 256, {16, 16}); });
    const Kernel classify([&](const Image& bgr) { return net(blobFromImage(bgr, 1.0 / 256, {16, 16})); });
    const cv::Mat scores = classify(photo);
    EXPECT_EQ(scores.size(), cv::Size(10, 1));
    EXPECT_TRUE(have_same_bytes(scores, net(prepare(photo))));
}

}  // namespace
}  // namespace mh
