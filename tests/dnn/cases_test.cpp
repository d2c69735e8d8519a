// Small networks that other products get wrong, with results that are worked out by hand.
#include "api/helpers.hpp"
#include "dnn/net_models.hpp"

namespace mh::test {
namespace {

using namespace onnx_writer;

TEST(NetCases, PaddingMayBeOnlyAtTheBottomAndRight) {
    const dnn::Net net = net_of(
        input("x", {1, 1, 4, 4}) + initializer("w", kFloat, {1, 1, 3, 3}, raw(std::vector<float>(9, 1))) +
        node("Conv", {"x", "w"}, {"y"}, integers("strides", {2, 2}) + integers("pads", {0, 0, 1, 1})) + output("y"));
    const Buffer<float> result = net(Buffer<float>(4, 4, 1, 1).fill(1));
    EXPECT_THAT(elements_of(result), ElementsAre(9, 6, 6, 4));
}

TEST(NetCases, ATensorInsideAFusableChainKeepsItsOwnValue) {
    const std::string chain = input("x", {1, 1, 1, 2}) +
                              initializer("w", kFloat, {1, 1, 1, 1}, raw(std::vector<float>{3})) +
                              node("Conv", {"x", "w"}, {"tripled"}) + node("Relu", {"tripled"}, {"positive"});
    Buffer<float> x(2, 1, 1, 1);
    x(0, 0, 0, 0) = -1;
    x(1, 0, 0, 0) = 2;
    const auto both = net_of(chain + output("tripled") + output("positive")).run(std::vector<Buffer<>>{x});
    EXPECT_THAT(elements_of<float>(both[0]), ElementsAre(-3, 6));
    EXPECT_THAT(elements_of<float>(both[1]), ElementsAre(0, 6));
    const Buffer<float> sum = net_of(chain + node("Add", {"tripled", "positive"}, {"sum"}) + output("sum"))(x);
    EXPECT_THAT(elements_of(sum), ElementsAre(-3, 12));
}

TEST(NetCases, CeilModeMakesNoWindowThatHoldsNoInput) {
    const auto pooled = [](const std::string& pool, const std::vector<float>& row) {
        const auto width = static_cast<int64_t>(row.size());
        const std::string window = integers("kernel_shape", {2}) + integers("strides", {2}) + integers("pads", {0, 1});
        const dnn::Net net = net_of(input("x", {1, 1, width}) +
                                    node(pool, {"x"}, {"y"}, window + integer("ceil_mode", 1)) + output("y"));
        const Buffer<float> result = net(Buffer<float>(width, 1, 1).fill([&](int x, int, int) { return row[x]; }));
        return elements_of(result);
    };
    EXPECT_THAT(pooled("MaxPool", {1, 3, 5, 7}), ElementsAre(3, 7));
    EXPECT_THAT(pooled("AveragePool", {1, 3, 5, 7}), ElementsAre(2, 6));
    EXPECT_THAT(pooled("MaxPool", {1, 3, 5}), ElementsAre(3, 5));
}

}  // namespace
}  // namespace mh::test
