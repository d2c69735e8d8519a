// The nine pipelines of the benchmark give OpenCV's results, at sizes that fill no whole number of vectors.
#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"
#include "support/targets.hpp"

namespace {

cv::Mat noise(cv::Size size) {
    cv::Mat bgr(size, CV_8UC3);
    cv::RNG(1).fill(bgr, cv::RNG::UNIFORM, 0, 256);
    return bgr;
}

class NinePipelines : public testing::TestWithParam<bench::Workload> {};

TEST_P(NinePipelines, AgreeWithOpenCv) {
    cv::ipp::setUseIPP(false);
    cv::Mat photo;
    cv::resize(bench::read_photo(MH_PHOTO), photo, {131, 67}, 0, 0, cv::INTER_AREA);
    const mh::DynamicKernel kernel = GetParam().ours();
    for (const cv::Mat& image : {photo, noise({37, 19})}) {
        bench::Trial trial(GetParam(), image);
        for (const std::string& target : mh::test::targets()) {
            // The interpreter takes seconds over the 1.2 million results of preprocess, whatever the input's size.
            if (target.rfind("interpreter", 0) == 0 && trial.bytes() > 1'000'000) continue;
            EXPECT_NO_THROW(trial.check(kernel.on(mh::Target(target)))) << target << ", " << image.size();
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, NinePipelines, testing::ValuesIn(bench::nine_pipelines()),
                         [](const auto& each) { return each.param.name; });

TEST(Trial, RefusesAResultThatIsNotOpenCvs) {
    bench::Workload edges = bench::nine_pipelines()[0];
    edges.numbers = {120};
    bench::Trial trial(edges, noise({37, 19}));
    EXPECT_THAT([&] { trial.check(edges.ours()); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("edges differs from OpenCV's by 255")));
}

}  // namespace
