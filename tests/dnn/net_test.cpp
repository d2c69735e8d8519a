// Net, on Buffers and inside Kernels.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "api/helpers.hpp"
#include "dnn/net_models.hpp"
#include "minihalide/imgproc.hpp"
#include "minihalide/threads.hpp"

namespace mh {
namespace {

using namespace onnx_writer;
using dnn::Net;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Whole numbers from 0 to 250.
template <typename T = float>
Buffer<T> filled(const Buffer<T>& buffer) {
    int count = 0;
    return buffer.for_each_value([&](T& value) { value = static_cast<T>(count++ * 37 % 251); });
}
Buffer<float> numbers(const std::vector<int>& sizes) { return filled(Buffer<float>(sizes)); }
Buffer<uint8_t> photo(int width, int height) { return filled(Buffer<uint8_t>::make_interleaved(width, height, 3)); }

std::vector<float> values_of(const Buffer<float>& buffer) {
    std::vector<float> values;
    buffer.for_each_value([&](float value) { values.push_back(value); });
    return values;
}

Net identity(const Extents& shape) { return net_of(input("x", shape) + output("x")); }

Net sum_and_difference() {
    return net_of(input("a", {-1}) + input("b", {-1}) + node("Add", {"a", "b"}, {"sum"}) +
                  node("Sub", {"a", "b"}, {"difference"}) + output("sum") + output("difference"));
}

TEST(Net, DeclaresItsInputsAndOutputs) {
    const Net net = net_of(classifier({-1, 3, 8, 8}));
    ASSERT_EQ(net.inputs().size(), 1);
    EXPECT_EQ(net.inputs()[0].name, "image");
    EXPECT_EQ(net.inputs()[0].type, Float(32));
    EXPECT_EQ(net.inputs()[0].shape, (Extents{-1, 3, 8, 8}));
    EXPECT_EQ(net.outputs()[0].name, "scores");
    EXPECT_EQ(net.outputs()[0].shape, std::nullopt);
}

TEST(Net, TakesSeveralInputsByPositionOrByName) {
    const Net net = sum_and_difference();
    float first[] = {5, 7}, second[] = {1, 2};
    const Buffer<float> a(first), b(second);
    const std::vector<Buffer<>> listed = net.run({a, b});
    EXPECT_THAT(values_of(listed[0]), ElementsAre(6, 9));
    EXPECT_THAT(values_of(listed[1]), ElementsAre(4, 5));
    const auto by_name = net.run(std::map<std::string, Buffer<>>{{"b", a}, {"a", b}});
    EXPECT_THAT(values_of(by_name.at("difference")), ElementsAre(-4, -5));
    const Net product = net_of(input("a", {2}) + input("b", {2}) + node("Mul", {"a", "b"}, {"c"}) + output("c"));
    EXPECT_THAT(values_of(product(a, b)), ElementsAre(5, 14));
}

TEST(Net, TakesBuffersOfAnyLayout) {
    const Net net = identity({-1, -1, -1});
    const Buffer<float> whole = numbers({5, 4, 3});
    for (const Buffer<float>& view : {whole, whole.cropped(0, 1, 3), whole.cropped(2, 1, 2), whole.transposed(0, 2),
                                      whole.translated(1, -7), whole.cropped(1, 2, 1), whole.cropped(1, 2, 0)}) {
        const Buffer<float> result = net(view);
        EXPECT_EQ(values_of(result), values_of(view));
        for (int d = 0; d < 3; ++d) EXPECT_EQ(result.extent(d), view.extent(d));
    }
}

TEST(Net, TakesPlanesBelowOneAnother) {
    const Buffer<float> planes = numbers({5, 12});
    for (const Extents& shape : {Extents{1, 3, 4, 5}, {-1, 3, 4, 5}, {-1, 3, -1, -1}}) {
        const Buffer<float> result = identity(shape)(planes);
        EXPECT_THAT((std::vector{result.extent(3), result.extent(2), result.extent(1)}), ElementsAre(1, 3, 4));
        EXPECT_EQ(values_of(result), values_of(planes));
    }
    EXPECT_ERROR_HERE("not its planes", identity({1, 3, 5, 5})(planes));
}

TEST(Net, NamesTheLineTheModelAndTheInput) {
    const Net net = identity({-1, 3, 2}), both = sum_and_difference();
    const Buffer<float> row = numbers({2});
    using Named = std::map<std::string, Buffer<>>;
    EXPECT_ERROR_HERE("in memory: the input 'x' is float32, but is given uint8", net(Buffer<uint8_t>(2, 3, 1)));
    EXPECT_ERROR_HERE("'x' has the shape [any, 3, 2], but is given [1, 2, 3]", net(numbers({3, 2, 1})));
    EXPECT_ERROR_HERE("'x' is given an empty array", net(Buffer<>()));
    EXPECT_ERROR_HERE("has no memory", net(Buffer<float>(nullptr, 2, 3, 1)));
    EXPECT_ERROR_HERE("2 inputs ('a', 'b'), but is given 1", both.run({row}));
    EXPECT_ERROR_HERE("2 outputs ('sum', 'difference')", both(row, row));
    EXPECT_ERROR_HERE("no input 'c'", both.run(Named{{"a", row}, {"c", row}}));
    EXPECT_ERROR_HERE("'b' is not given", both.run(Named{{"a", row}}));
    EXPECT_ERROR_HERE("do not broadcast", both.run({row, numbers({3})}));
    EXPECT_ERROR_HERE("no_such.onnx", dnn::load("no_such.onnx"));
    EXPECT_ERROR_HERE("has no model", Net()(row));
    EXPECT_ERROR("Frobnicate", net_of(input("x", {1}) + node("Frobnicate", {"x"}, {"y"}) + output("y")));
    EXPECT_THAT(values_of(both.run({row, row})[0]), ElementsAre(0, 74));
}

TEST(Net, KeepsItsLatestPlans) {
    const Net net = identity({-1});
    for (int size = 2; size < 40; ++size) net(numbers({1})), net(numbers({size}));
    EXPECT_EQ(net.compile_count(), 39);
    net(numbers({2}));
    EXPECT_EQ(net.compile_count(), 40);
    net.on("interpreter")(numbers({2}));
    net.on("interpreter")(numbers({2}));
    EXPECT_EQ(net.compile_count(), 41);
    set_num_threads(num_threads() + 1);
    net(numbers({2}));
    set_num_threads(0);
    EXPECT_EQ(net.compile_count(), 42);
}

TEST(Net, PlansAgainForANewValueOfAnInputThatIsAShape) {
    const Net net =
        net_of(input("x", {6}) + input("shape", {2}, kInt64) + node("Reshape", {"x", "shape"}, {"y"}) + output("y"));
    for (const int64_t rows : {2, 3, 2}) {
        int64_t shape[] = {rows, -1};
        EXPECT_EQ(net(numbers({6}), Buffer<int64_t>(shape)).height(), rows);
    }
    EXPECT_EQ(net.compile_count(), 2);
}

TEST(Net, IsCalledFromManyThreadsAtOnce) {
    const Net net = net_of(classifier({1, 3, -1, -1})), alone = net_of(classifier({1, 3, -1, -1}));
    std::vector<std::thread> threads;
    for (int index = 0; index < 6; ++index) {
        const Buffer<float> image = numbers({9 + index % 2, 7, 3, 1});
        threads.emplace_back([&net, image, expected = values_of(alone(image))] {
            for (int call = 0; call < 20; ++call) EXPECT_EQ(values_of(net(image)), expected);
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(net.compile_count(), 2);
}

TEST(Net, WorksInAChildThatIsForkedWhileAnotherThreadPlans) {
    std::atomic<int> phase{0};
    const Net net = identity({-1}).on("interpreter").with_scheduler([&](const Pipeline&) {
        if (phase != 1) return;
        phase = 2;
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    });
    net(numbers({2}));
    phase = 1;
    std::thread planner([&] { net(numbers({3})); });
    while (phase != 2) std::this_thread::yield();
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const bool keeps_plans = values_of(net(numbers({3})))[2] == 74 && net.compile_count() == 2;
        _exit(keeps_plans && values_of(net(numbers({4})))[3] == 111 ? 0 : 1);
    }
    planner.join();
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST(Net, ExplainsEachLayer) {
    const Net net = net_of(classifier({1, 3, 8, 8}));
    const dnn::Profile profile = net.profile({numbers({8, 8, 3, 1})});
    const auto is_first = [](const dnn::LayerProfile& layer) { return layer.name == "conv1"; };
    const auto layer = std::find_if(profile.layers.begin(), profile.layers.end(), is_first);
    ASSERT_NE(layer, profile.layers.end());
    EXPECT_EQ(layer->operators, "Conv Relu");
    EXPECT_THAT(layer->shape, ElementsAre(1, 16, 8, 8));
    EXPECT_EQ(layer->operations, 2 * 27 * 16 * 64);
    EXPECT_GT(layer->seconds, 0);
    EXPECT_THAT(layer->pipeline.explain(), HasSubstr("conv1"));
    for (const char* part : {"conv1", "1x16x8x8", "GFLOP/s", "total", "arena", "compiled in"})
        EXPECT_THAT(net.explain(numbers({8, 8, 3, 1})), HasSubstr(part));
}

// The kernel must give what the net gives on the blob in memory.
template <typename Prepare>
void expect_same_inside_a_kernel(const Net& net, const Prepare& prepare) {
    const Kernel whole([&](const Image& bgr) { return net(prepare(bgr)); });
    for (const Buffer<uint8_t>& image : {photo(31, 23), photo(5, 40)})
        EXPECT_EQ(values_of(whole(image)), values_of(net(Kernel(prepare)(image))));
    EXPECT_EQ(whole.compile_count(), 1);
}

Image blob_of(const Image& bgr) { return blobFromImage(bgr, 1.0 / 64, {12, 10}, Pixel{104, 117, 123}, true); }

TEST(NetInKernel, FusesPreprocessingWithTheFirstLayer) {
    const Net net = net_of(classifier({-1, 3, -1, -1}));
    expect_same_inside_a_kernel(net, &blob_of);
    if (get_target_from_environment().has_gpu_feature()) GTEST_SKIP() << "on a device, the blob is stored first";
    const Kernel classify([&](const Image& bgr) { return net(blob_of(bgr)); });
    EXPECT_THAT(classify.explain(photo(31, 23)), HasSubstr("conv1"));
    EXPECT_THAT(classify.explain(photo(31, 23)), Not(HasSubstr("pool")));
}

TEST(NetInKernel, ReadsItsImageInAnyPartOfTheGraph) {
    const std::string start = input("x", {1, 3, 10, 12}), first = convolution("x", "first", 3, 3);
    for (const std::string& graph : {
             output("x"),
             first + output("first"),
             first + node("Add", {"first", "x"}, {"y"}) + output("y"),
             first + convolution("first", "second", 3, 3) + node("Sub", {"x", "second"}, {"y"}) + output("y"),
             first + node("Concat", {"first", "x"}, {"y"}, integer("axis", 1)) + output("y"),
             convolution("x", "wide", 3, 13) + convolution("wide", "y", 13, 2) + output("y"),
             convolution("x", "wide", 3, 512) + node("GlobalMaxPool", {"wide"}, {"y"}) + output("y"),
             node("Flatten", {"x"}, {"flat"}) + eighths("w", {360, 4}) + node("Gemm", {"flat", "w"}, {"y"}) +
                 output("y"),
         }) {
        expect_same_inside_a_kernel(net_of(start + graph), &blob_of);
    }
}

TEST(NetInKernel, TakesInterleavedChannelsForEitherLayout) {
    const Buffer<float> image = filled(Buffer<float>::make_interleaved(5, 4, 3));
    const Net planar = identity({-1, 3, 4, 5}), interleaved = identity({1, 4, 5, 3});
    const Kernel to_planes([&](const Image& pixels) { return planar(pixels); });
    const Kernel to_rows([&](const Image& pixels) { return interleaved(pixels); });
    EXPECT_EQ(values_of(to_planes(image)), values_of(image));
    EXPECT_EQ(values_of(to_rows(image)), values_of(image.transposed({1, 2, 0})));
    EXPECT_EQ(to_planes(image).height(), 12);
    EXPECT_ERROR("takes an image of 5x4, but is given 6x4", to_planes(Buffer<float>::make_interleaved(6, 4, 3)));
}

TEST(NetInKernel, GivesSeveralImagesToLaterWorkAndOutlivesItsNet) {
    const Kernel kernel([](const Image& a, const Image& b) {
        const std::vector<Image> results =
            net_of(input("a", {2, 3}) + input("b", {3}) + node("Sub", {"a", "b"}, {"c"}) + node("Neg", {"b"}, {"d"}) +
                   output("c") + output("d"))
                .run({a, b});
        return std::tuple(results[0] * 2, flip(results[1], 1));
    });
    const auto [doubled, flipped] = kernel(numbers({3, 2}), numbers({3, 1}));
    EXPECT_THAT(values_of(doubled), ElementsAre(0, 0, 0, 222, 222, 222));
    EXPECT_THAT(values_of(flipped), ElementsAre(-74, -37, 0));
}

TEST(NetInKernel, RefusesAnImageThatDoesNotFit) {
    const Net net = net_of(classifier({1, 3, -1, -1}));
    const Kernel any_size([&](const Image& bgr) { return net(blobFromImage(bgr)); });
    EXPECT_ERROR("must be fixed", any_size(photo(8, 8)));
    const Kernel bytes([&](const Image& bgr) { return net(resize(bgr, {8, 8})); });
    EXPECT_ERROR("'image' is float32, but is given uint8", bytes(photo(8, 8)));
}

}  // namespace
}  // namespace mh
