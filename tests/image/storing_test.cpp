// Which Images the automatic schedule stores, where the price of a formula alone would mislead it.
#include "image/calls.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;

bool stores_an_image(const DynamicKernel& kernel, const Picture& src) {
    return testing::Value(Call{{src}, {}}.explain(kernel, "interpreter"), HasSubstr("allocate"));
}

Image three_across(const Image& src) {
    return per_pixel(src.size(),
                     [&](const Expr& x, const Expr& y) { return src(x - 1, y) + src(x, y) + src(x + 1, y); });
}

TEST(Storing, GathersTheColumnsOfATransposedImageOnce) {
    const Kernel kernel([](const Image& src) {
        return three_across(
            per_pixel({src.rows(), src.cols()}, [&](const Expr& x, const Expr& y) { return src(y, x); }));
    });
    const Picture src = random_picture(UInt(8), 5, 70);
    EXPECT_TRUE(targets_match_oracle(kernel, {{src}, {blank_picture(Int(32), 70, 5)}}));
    EXPECT_TRUE(stores_an_image(kernel, src));
}

TEST(Storing, GathersThePixelsOfASparseArgumentOnce) {
    const Kernel kernel([](const Image& src) { return three_across(src); });
    const Picture sparse{GuardedArray::random(UInt(8), with_layout(dense({70, 5, 1}), {{1, 0, 2}}), 1)};
    EXPECT_TRUE(targets_match_oracle(kernel, {{sparse}, {blank_picture(Int(32), 70, 5)}}));
    EXPECT_TRUE(stores_an_image(kernel, sparse));
    EXPECT_FALSE(stores_an_image(kernel, random_picture(UInt(8), 70, 5)));
}

TEST(Storing, SparesAnImageOfOneRowThatIsReadOnce) {
    const Kernel kernel([](const Image& src) {
        const Size size(src.cols(), 1);
        const Image roots = per_pixel(size, [&](const Expr& x, const Expr& y) { return sqrt(src(x, y) + 1.0f); });
        return per_pixel(size, [&](const Expr& x, const Expr& y) { return roots(x, y) * 3; });
    });
    EXPECT_FALSE(stores_an_image(kernel, random_picture(UInt(8), 70, 1)));
}

TEST(Storing, RunsOnceALoopWhoseResultARowShares) {
    const Kernel kernel([](const Image& src) {
        const Image totals = per_pixel({1, src.rows()}, [&](const Expr&, const Expr& y) {
            Local<int> total;
            MH_FOR (x, 0, src.cols()) total += src(x, y);
            return Pixel(total);
        });
        return per_pixel(src.size(), [&](const Expr& x, const Expr& y) { return totals(0, y) - src(x, y); });
    });
    const Picture src = random_picture(UInt(8), 70, 5);
    EXPECT_TRUE(targets_match_oracle(kernel, {{src}, {blank_picture(Int(32), 70, 5)}}));
    EXPECT_TRUE(stores_an_image(kernel, src));
}

}  // namespace
}  // namespace mh::test
