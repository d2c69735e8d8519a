// The examples as generated C, against the code of the run time.
#include <gmock/gmock.h>

#include "../../examples/control/all.hpp"
#include "../../examples/halide/bilateral_grid.hpp"
#include "../../examples/halide/camera.hpp"
#include "../../examples/halide/convolution.hpp"
#include "../../examples/halide/depthwise.hpp"
#include "../../examples/halide/equalize.hpp"
#include "../../examples/halide/four_outputs.hpp"
#include "../../examples/halide/iir_blur.hpp"
#include "../../examples/halide/local_laplacian.hpp"
#include "../../examples/halide/nl_means.hpp"
#include "../../examples/halide/tiled_copy.hpp"
#include "../../examples/halide/yuv420.hpp"
#include "aot/ways.hpp"

namespace mh::test {
namespace {

using namespace examples;

struct Small {
    std::string name;
    std::function<Instance()> make;
    /// It also runs in the quick tests.
    bool is_quick = false;
    /// It also runs on Hexagon, as vectors.
    bool is_for_hvx = false;
};

std::vector<Small> small_examples() {
    std::vector<Small> all{
        {"depthwise",
         [] {
             return depthwise::instance(depthwise::random_layer({256, 7, 9, 2}, 1, 3, 3));
         },
         true, true},
        {"depthwise_doubling",
         [] {
             return depthwise::instance(depthwise::random_layer({70, 6, 5, 1}, 2, 5, 2));
         },
         false, true},
        {"convolution",
         [] {
             return convolution::instance(noise<float>({153, 19, 3}), noise<float>({3, 3}, 2));
         }},
        {"yuv420",
         [] {
             return yuv420::instance(noise<uint8_t>({566, 22, 3}));
         }},
        {"four_outputs",
         [] {
             return four_outputs::instance(noise<uint8_t>({203, 9}));
         }},
        {"bilateral_grid",
         [] {
             return bilateral_grid::instance(noise<float>({91, 45}));
         }},
        {"equalize",
         [] {
             return equalize::instance(noise<uint8_t>({191, 45, 3}));
         }},
        {"iir_blur",
         [] {
             return iir_blur::instance(noise<float>({96, 64, 3}), 0.1F);
         }},
        {"local_laplacian",
         [] {
             return local_laplacian::instance(noise<uint16_t>({91, 45, 3}), 1, 3);
         }},
        {"nl_means",
         [] {
             return nl_means::instance(noise<float>({41, 25, 3}), 0.4F);
         }},
        {"camera",
         [] {
             return camera::instance(noise<uint16_t>({320 + 2 * camera::kMargin, 64 + 2 * camera::kMargin}, 1, 10),
                                     2.2F);
         }},
    };
    for (int plan = 0; plan <= static_cast<int>(tiled_copy::Schedule::Everything); ++plan) {
        const auto make = [=] {
            return tiled_copy::instance(tiled_copy::random_image(391, 71), static_cast<tiled_copy::Schedule>(plan));
        };
        all.push_back({"tiled_copy_" + std::to_string(plan), make, false, true});
    }
    return all;
}

class HalideExample : public testing::TestWithParam<Small> {};

TEST_P(HalideExample, GivesTheSameAsC) {
    std::vector<std::string> names = ways();
    if (names.empty() && !GetParam().is_quick) GTEST_SKIP() << "it is slow to compile; ./dev test aot runs it";
    if (names.empty()) names = {"c"};
    const Instance instance = GetParam().make();
    instance.compile();
    instance.run();
    const CCall call = instance.generator ? c_call(instance.generator->get_pipeline(),
                                                   instance.generator->input_arguments(), instance.arguments())
                                          : c_call(instance.pipeline, instance.outputs);
    expect_same_as_c(call, instance.outputs.size(), names);
    if (GetParam().is_for_hvx && std::count(names.begin(), names.end(), "c-hexagon") > 0) {
        EXPECT_TRUE(testing::Value(CFunction(call, "c-hexagon").assembly(),
                                   testing::ContainsRegex("v[0-9]+\\.[bhw] = v(add|asl|mpy)")));
    }
}

INSTANTIATE_TEST_SUITE_P(, HalideExample, testing::ValuesIn(small_examples()),
                         [](const auto& each) { return each.param.name; });

class ControlExample : public testing::TestWithParam<control::Example> {};

TEST_P(ControlExample, GivesTheSameAsC) {
    if (ways().empty()) GTEST_SKIP() << "it is slow to compile; ./dev test aot runs it";
    const control::Version version = GetParam().kernel(noise<uint8_t>({203, 31}), "host");
    version.run();
    expect_same_as_c(c_call(*version.kernel, version.arguments, {Argument(version.output).view}), 1, ways());
}

INSTANTIATE_TEST_SUITE_P(, ControlExample, testing::ValuesIn(control::all()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace mh::test
