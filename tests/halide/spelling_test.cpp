#include <Halide.h>
#include <gtest/gtest.h>

namespace Halide {
static Expr twice(const Expr& value) { return value * 2; }
}  // namespace Halide

namespace {

using namespace Halide;
using namespace Halide::Internal;

TEST(Spelling, HalideNamesAreTheLanguageItself) {
    static_assert(std::is_same_v<Halide::Func, mh::Func>);
    Func f;
    const Var x;
    f(x) = twice(x);
    const Buffer<int> result = f.realize({4});
    EXPECT_EQ(result(3), 6);
}

}  // namespace
