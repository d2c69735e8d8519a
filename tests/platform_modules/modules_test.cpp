// The modules on a platform that has no OpenCV to compare with, and their use of its files.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "dnn/model_writer.hpp"
#include "minihalide/dnn.hpp"
#include "minihalide/imgproc.hpp"
#include "support/agreement.hpp"

namespace mh::test {
namespace {

using namespace onnx_writer;
namespace fs = std::filesystem;

TEST(Modules, ImageFunctionsMatchTheOracle) {
    const Kernel kernel([](Image bgr) { return GaussianBlur(cvtColor(bgr, COLOR_BGR2GRAY), {5, 5}, 0); });
    const Call call{{{GuardedArray::random(UInt(8), interleaved(150, 9, 3), 1)}}, {{{UInt(8), interleaved(150, 9)}}}};
    EXPECT_TRUE(targets_match_oracle(kernel, call));
}

TEST(Modules, ANetworkReadsWeightsOnlyFromBesideItsModel) {
    const fs::path folder = fs::path(testing::TempDir()).append("minihalide_platform").make_preferred();
    fs::create_directories(folder / "net");
    // A file that is read as text would change or end at these bytes.
    const std::vector<int32_t> weights(20000, 0x1A0A0D);
    for (const char* name : {"w.bin", "net/w.bin"})
        std::ofstream(folder / name, std::ios::binary) << bytes_of<int32_t>(weights);
    const auto load_with = [&](const std::string& location) {
        constexpr int kInt32Code = 6;
        const fs::path path = folder / "net" / "model.onnx";
        std::ofstream(path, std::ios::binary)
            << model(input("x", {20000}, kInt32Code) + initializer("w", kInt32Code, {20000}, external(location)) +
                     node("Add", {"x", "w"}, {"y"}) + output("y"));
        return dnn::load(path.string());
    };
    Buffer<int32_t> ones(20000);
    ones.fill(1);
    const Buffer<int32_t> sums = load_with("w.bin").run({ones})[0];
    EXPECT_EQ(sums(0), 0x1A0A0E);
    EXPECT_EQ(sums(19999), 0x1A0A0E);
    for (const std::string& outside : {(fs::path("..") / "w.bin").string(), (folder / "w.bin").string()})
        EXPECT_THROW(load_with(outside), Error) << outside;
    fs::remove_all(folder);
}

}  // namespace
}  // namespace mh::test
