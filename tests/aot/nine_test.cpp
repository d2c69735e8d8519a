// The nine pipelines of the benchmark as generated C, against the code of the run time.
#include <minihalide/minihalide.hpp>
#include <minihalide/opencv/mat.hpp>
#include <opencv2/imgproc.hpp>

#include "aot/ways.hpp"
#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"

namespace mh::test {
namespace {

class NinePipelines : public testing::TestWithParam<bench::Workload> {};

TEST_P(NinePipelines, GiveTheSameAsC) {
    const bench::Workload& workload = GetParam();
    std::vector<std::string> names = ways();
    if (names.empty() && workload.name != "edges") GTEST_SKIP() << "it is slow to compile; ./dev test aot runs it";
    if (names.empty()) names = {"c"};
    cv::Mat photo;
    cv::resize(bench::read_photo(MH_PHOTO), photo, {331, 37}, 0, 0, cv::INTER_AREA);
    const bench::Mats inputs = workload.inputs(photo);
    bench::Mats outputs(1), temporaries(bench::kTemporaryCount);
    workload.theirs(inputs, outputs, temporaries);
    const DynamicKernel kernel = workload.ours();
    bench::call_kernel(kernel, inputs, workload.numbers, outputs);
    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    arguments.insert(arguments.end(), workload.numbers.begin(), workload.numbers.end());
    expect_same_as_c(c_call(kernel, arguments, {Argument(outputs[0]).view}), 1, names);
}

INSTANTIATE_TEST_SUITE_P(, NinePipelines, testing::ValuesIn(bench::nine_pipelines()),
                         [](const auto& each) { return each.param.name; });

// Some vectors lie inside the image, and some cross its border.
TEST(Warp, GivesTheSameAsC) {
    cv::Mat photo, turned;
    cv::resize(bench::read_photo(MH_PHOTO), photo, {331, 97}, 0, 0, cv::INTER_AREA);
    const Kernel kernel([](Image bgr) {
        return per_pixel(bgr.size(),
                         [&](Expr x, Expr y) { return bgr(x + cast<int>(bgr(x, y)[0]) / 32 - 4, y + x / 50 - 3); });
    });
    turned = kernel(photo);
    expect_same_as_c(c_call(kernel, {photo}, {Argument(turned).view}), 1,
                     ways().empty() ? std::vector<std::string>{"c-quick"} : ways());
}

}  // namespace
}  // namespace mh::test
