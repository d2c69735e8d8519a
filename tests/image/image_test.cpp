#include "api/image_contents.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "image/rows.hpp"
#include "image/throws.hpp"
#include "minihalide/imgproc.hpp"

namespace mh::test {
namespace {

using testing::ElementsAre;

std::vector<int> extended(int border) {
    const Kernel kernel([&](Image src) {
        const Image s = src.border(border, 9);
        return per_pixel({src.cols() + 8, 1}, [&](Expr x, Expr y) { return s(x - 4, y); });
    });
    return elements_of<int>(kernel(row_of<int>({1, 2, 3})));
}

TEST(Image, ReadsOutsideFollowTheBorderRule) {
    EXPECT_THAT(extended(BORDER_CONSTANT), ElementsAre(9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9));
    EXPECT_THAT(extended(BORDER_REPLICATE), ElementsAre(1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3));
    EXPECT_THAT(extended(BORDER_REFLECT), ElementsAre(3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1));
    EXPECT_THAT(extended(BORDER_WRAP), ElementsAre(3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1));
    EXPECT_THAT(extended(BORDER_REFLECT_101), ElementsAre(1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3));
    EXPECT_TRUE(throws([] { extended(5); }, "5 is not a border type"));
}

TEST(Image, AWindowWiderThanTheImageReflectsMoreThanOnce) {
    const Kernel box([](Image src) {
        return per_pixel(src.size(), [&](Expr x, Expr y) {
            Pixel sum = 0;
            for (int dx = -4; dx <= 4; ++dx) sum += src(x + dx, y);
            return saturate_cast(src.depth(), sum / 9.F);
        });
    });
    EXPECT_THAT(elements_of<uint8_t>(box(row_of<uint8_t>({10, 20, 90}))), ElementsAre(32, 33, 41));
    EXPECT_THAT(elements_of<uint8_t>(box(row_of<uint8_t>({77}))), ElementsAre(77));
}

TEST(Image, TheBorderAppliesToEachIntermediate) {
    const Kernel twice([](Image src) {
        const auto shift = [](const Image& image) {
            return per_pixel(image.size(), [&](Expr x, Expr y) { return image(x - 1, y); });
        };
        return shift(shift(src));
    });
    EXPECT_THAT(elements_of<int>(twice(row_of<int>({1, 2, 3, 4}))), ElementsAre(1, 2, 1, 2));
}

TEST(Image, CoordinatesMayComeFromPixels) {
    const Kernel look_up([](Image indices, Image table) {
        const Image clamped = table.border(BORDER_REPLICATE);
        return per_pixel(indices.size(), [&](Expr x, Expr y) { return clamped(indices(x, y), 0); });
    });
    EXPECT_THAT(elements_of<float>(look_up(row_of<int>({2, INT32_MIN, 1, INT32_MAX}), row_of<float>({5, 6, 7}))),
                ElementsAre(7, 5, 6, 7));
}

TEST(Image, AnotherImageOfUnrelatedSizeKeepsItsBorder) {
    const Kernel padded([](Image big, Image small) {
        return per_pixel(big.size(), [&](Expr x, Expr y) { return small.border(BORDER_CONSTANT, -1)(x, y); });
    });
    EXPECT_THAT(elements_of<int>(padded(row_of<int>({0, 0, 0}), row_of<int>({8}))), ElementsAre(8, -1, -1));
}

int count_of(Op op, const Image& image) {
    int count = 0;
    for (const auto& function : graph::functions_in_order({api::output_function(image, false, {})})) {
        for (const graph::Node* node : graph::post_order(function->stages[0].values)) count += node->op == op ? 1 : 0;
    }
    return count;
}

TEST(Image, ReadsThatCannotLeaveTheImageCarryNoBorder) {
    const Kernel kernel([](Image a, Image b) {
        const Image zeroed = b.border(BORDER_CONSTANT);
        const auto sum = [&] { return per_pixel(a.size(), [&](Expr x, Expr y) { return a(x, y) + zeroed(x, y); }); };
        EXPECT_EQ(count_of(Op::Wrap, sum()), 2);
        require_same_size(b, a);
        EXPECT_EQ(count_of(Op::Wrap, sum()), 0);
        EXPECT_EQ(count_of(Op::Select, sum()), 0);
        EXPECT_EQ(count_of(Op::Wrap, Sobel(a, -1, 1, 0)), 4);
        return sum();
    });
    EXPECT_THAT(elements_of<int>(kernel(row_of<uint8_t>({1, 2}), row_of<uint8_t>({10, 20}))), ElementsAre(11, 22));
}

TEST(Image, SizesAreExpressionsOfTheArguments) {
    const Kernel scaled([](Image src, Param<double> fy) {
        const Size size{(src.cols() + 1) / 2, saturate_cast<int>(Pixel(src.rows()) * fy)};
        return per_pixel(size, [&](Expr x, Expr y) { return src(2 * x, y); });
    });
    EXPECT_EQ(scaled(Buffer<uint8_t>(5, 13), 0.5).height(), 6);
    EXPECT_EQ(scaled(Buffer<uint8_t>(5, 15), 0.5).height(), 8);
    EXPECT_EQ(scaled(Buffer<uint8_t>(5, 15), 0.5).width(), 3);
    EXPECT_TRUE(throws([&] { scaled(Buffer<uint8_t>(5, 15), 0.01); }, "an image's height is 0, but must be from 1 to"));
    EXPECT_TRUE(throws([&] { scaled(Buffer<uint8_t>(5, 15), 1e20); }, "an image's height is 2147483647"));
}

TEST(Image, ARequirementIsCheckedOnEveryCallBeforeAnythingIsWritten) {
    const Kernel kernel([](Image src, Param<float> gain) {
        require(gain > 0, {"the gain is ", gain, " on ", src.cols(), " columns."});
        return src * gain;
    });
    Buffer<int> row = row_of<int>({1, 2});
    kernel.into(row)(row, 3);
    EXPECT_TRUE(throws([&] { kernel.into(row)(row, -0.25); }, "the gain is -0.25 on 2 columns."));
    EXPECT_THAT(elements_of<int>(row), ElementsAre(3, 6));
}

TEST(Image, CrossesToAScheduledFuncAndBack) {
    const Kernel kernel([](Image src) {
        const Func in = src.border(BORDER_REPLICATE).func();
        const Var x, y, c;
        Func difference;
        difference(x, y, c) = in(x + 1, y, c) - in(x, y, 0);
        difference.compute_root().vectorize(x, 8);
        return Image(difference, src.size(), src.channels()) + 100;
    });
    EXPECT_THAT(elements_of<int>(kernel(row_of<int>({1, 2, 10, 20}, 2))), ElementsAre(109, 119, 100, 110));
}

TEST(Image, WorksOutsideAKernelAtConstantSizes) {
    const Var x, y;
    Func ramp;
    ramp(x, y) = x + 1;
    const Image image = Image(ramp, {3, 1}) * 10;
    EXPECT_THAT(elements_of<int>(image.func().realize({5, 1})), ElementsAre(10, 20, 30, 20, 10));
    EXPECT_TRUE(throws([&] { return Image(ramp, {0, 1}); }, "an image's width is 0"));
    EXPECT_TRUE(throws([&] { return Image(ramp, {Param<int>(), 1}); }, "Move it into the Kernel's body"));
    EXPECT_TRUE(throws([&] { return Image(ramp, {3, 1}, 3); }, "is made from a Func over (x, y, c)"));
}

TEST(Image, MisuseIsAnError) {
    const Image image = per_pixel({4, 4}, [](Expr x, Expr) { return x; });
    const Var foreign("x");
    EXPECT_TRUE(throws([&] { return image(0.5F, 0); }, "a coordinate is float32"));
    EXPECT_TRUE(throws([&] { return Image()(0, 0); }, "this Image is undefined"));
    EXPECT_TRUE(throws(
        [&] {
            per_pixel({4, 4}, [&](Expr, Expr y) { return image(foreign, y); });
        },
        "uses the variable 'x'"));
    EXPECT_TRUE(throws(
        [&] {
            per_pixel({image(0, 0), 4}, [](Expr, Expr) { return 0; });
        },
        "width may depend only on sizes"));
    EXPECT_TRUE(throws([&] { per_pixel({4, 2.5F}, [](Expr, Expr) { return 0; }); }, "height must be an integer"));
    EXPECT_TRUE(throws([&] { require(image(0, 0) > 0, {"unseen"}); }, "before any pixel is read"));
}

}  // namespace
}  // namespace mh::test
