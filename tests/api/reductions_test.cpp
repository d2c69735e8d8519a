// Implicit variables, lambdas and inline reductions.
#include "minihalide/reductions.hpp"

#include "api/helpers.hpp"

namespace mh::test {
namespace {

TEST(Implicit, PlaceholderCoversTheMissingDimensions) {
    const Var x("x"), y("y"), z("z");
    const Func cube = lambda(x, y, z, x + 10 * y + 100 * z), line = lambda(x, 1000 * x);
    Func f;
    f(_, x) = cube(x, _) + line(_);
    f(_, x) += line(_);
    ASSERT_EQ(f.dimensions(), 3);
    EXPECT_TRUE(f.args()[1].is_implicit());
    f.vectorize(_0, 4);
    const Buffer<int> result = f.realize({4, 3, 5});
    EXPECT_EQ(result(3, 2, 4), 6234);
}

TEST(Implicit, ArraysTakeThePlaceholder) {
    const Buffer<int> row = buffer_of<int>({1, 2, 3});
    ImageParam image(Int(32), 1);
    image.set(row);
    Func sums;
    sums(_) += row(_) * image(_);
    EXPECT_THAT(row_of(sums, 0, 3), ElementsAre(1, 4, 9));
    EXPECT_EQ(lambda(row(_)).dimensions(), 1);
    EXPECT_EQ(lambda(row(0, _)).dimensions(), 0);
}

TEST(Implicit, Mistakes) {
    const Var x("x"), y("y");
    const Func g = lambda(x, y, x + y);
    Func f;
    EXPECT_ERROR_HERE("Add the placeholder", f(x) = g(x, _));
    EXPECT_ERROR_HERE("only once", f(_) = g(_, _));
    EXPECT_ERROR_HERE("has 2 dimensions, but is given 3", f(x) = g(x, x, x, _));
    f(x) = x;
    EXPECT_ERROR_HERE("uses the Var '_0'", f(x, _) = g(x, _));
}

TEST(Reductions, EachKind) {
    const Buffer<int8_t> data = buffer_of<int8_t>({3, 100, -2, 100, -2});
    const RDom r(data);
    EXPECT_EQ(value_of<int8_t>(sum(data(r))), -57);
    EXPECT_EQ(value_of<int8_t>(saturating_sum(data(r))), 125);
    EXPECT_EQ(value_of<int>(product(cast<int>(data(r)))), 120000);
    EXPECT_EQ(value_of<int8_t>(minimum(data(r))), -2);
    EXPECT_EQ(value_of<float>(maximum(data(r) - 200.0F)), -100);
    EXPECT_EQ(value_of<int>(argmax(data(r))[0]), 1);
    EXPECT_EQ(value_of<int>(argmin(data(r))[0]), 2);
    EXPECT_EQ(value_of<int8_t>(argmin(data(r))[1]), -2);
}

TEST(Reductions, OtherVariablesStayFree) {
    const Var x("x");
    const RDom r(0, 3), s(1, 2);
    EXPECT_THAT(row_of(lambda(x, sum(r, maximum(s, r * s + x), "outer")), 0, 2), ElementsAre(6, 9));
    EXPECT_THAT(row_of(lambda(x, sum(r, x)), 1, 2), ElementsAre(1, 2));
    RDom below(0, 10);
    below.where(below < x);
    EXPECT_THAT(row_of(lambda(x, sum(below)), 3, 2), ElementsAre(3, 6));
}

TEST(Reductions, AGivenFuncCanBeScheduled) {
    const Var x("x");
    const RDom r(0, 4);
    Func inner;
    const Func f = lambda(x, sum(x * r, inner));
    inner.compute_root().update().vectorize(x, 4);
    EXPECT_THAT(row_of(f, 0, 4), ElementsAre(0, 6, 12, 18));
    EXPECT_ERROR_HERE("has a definition already", sum(x * r, inner));
}

TEST(Reductions, Mistakes) {
    const Var x("x");
    const RDom r(0, 3), s(0, 3);
    EXPECT_ERROR_HERE("needs an RDom", sum(x));
    EXPECT_ERROR_HERE("Say which", argmax(r + s));
    EXPECT_ERROR_HERE("undefined Expr", product(r, Expr()));
}

TEST(Reductions, BoundsOfAnRDomAreCast) {
    const RDom r(opaque<int64_t>(2), 3.5F);
    EXPECT_EQ(value_of<int>(sum(r)), 9);
}

TEST(Reductions, BoundaryGivenAsMinsAndExtents) {
    const Var x("x");
    EXPECT_THAT(row_of(BoundaryConditions::constant_exterior(lambda(x, x), 9, 1, 2), 0, 4), ElementsAre(9, 1, 2, 9));
}

}  // namespace
}  // namespace mh::test
