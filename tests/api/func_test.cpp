#include "api/helpers.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y");

TEST(Names, OfFuncsAreMadeUnique) {
    const std::string stem = "conv_" + Func().name();
    EXPECT_EQ(Func(stem).name(), stem);
    EXPECT_EQ(Func(stem).name(), stem + "$1");
    EXPECT_THAT(Func("f1").name(), testing::StartsWith("f1$"));
    EXPECT_TRUE(Var("x").same_as(x));
    EXPECT_FALSE(Var().same_as(Var()));
}

TEST(Func, CopiesShareTheDefinition) {
    Func f, copy;
    copy = f;
    EXPECT_FALSE(copy.defined());
    f(x, y) = {x, cast<float>(y)};
    f(0, y) = f(1, y);
    EXPECT_EQ(copy.dimensions(), 2);
    EXPECT_THAT(copy.types(), ElementsAre(Int(32), Float(32)));
    EXPECT_EQ(copy.args()[1].name(), "y");
    EXPECT_EQ(copy.update().name(), f.name() + ".update(0)");
}

TEST(Func, LooksUpTablesByData) {
    const Buffer<uint8_t> input = buffer_of<uint8_t>({0, 255, 3});
    Func square, f;
    square(x) = x * x;
    f(x) = square(input(x));
    square.compute_root();
    EXPECT_THAT(row_of(f, 0, 3), ElementsAre(0, 65025, 9));
}

TEST(Update, SumsOverAnExtentThatIsAParameter) {
    Param<int> count;
    const RDom r(0, count);
    Func f;
    f() = 5;
    f() += r;
    EXPECT_EQ(Buffer<int>(f.realize())(), 5);
    count.set(3);
    EXPECT_EQ(Buffer<int>(f.realize())(), 8);
}

TEST(Update, ScansInOrder) {
    const RDom r(1, 4);
    Func f;
    f(x) = x;
    f(r) = f(r - 1) + f(r);
    EXPECT_THAT(row_of(f, 0, 6), ElementsAre(0, 1, 3, 6, 10, 5));
}

TEST(Update, VisitsTheFirstDimensionFastest) {
    const RDom r(1, 2, 0, 2, "r");
    Func f;
    f() = 0;
    f() = 10 * f() + r.x + 2 * r.y;
    EXPECT_EQ(Buffer<int>(f.realize())(), 1234);
    EXPECT_EQ(r.y.name(), "r$y");
}

TEST(Update, ScattersPastTheOutput) {
    const Buffer<uint8_t> input = buffer_of<uint8_t>({2, 0, 2, 200});
    const RDom r(input);
    Func histogram;
    histogram(input(r)) += 1;
    EXPECT_THAT(row_of(histogram, 0, 3), ElementsAre(1, 0, 2));
}

TEST(Update, ProductsStartFromOne) {
    const RDom r(1, 4);
    Func f;
    f(x) *= r + x;
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(24, 120));
}

TEST(Update, SetsTheElementsOfATupleAtOnce) {
    const RDom r(0, 5);
    Func pair, f;
    pair() = {0, 1};
    pair() = {pair()[1] + 0 * r, pair()[0] + pair()[1]};
    pair()[0] *= 100;
    pair() += Tuple(1000, 10);
    f(x) = mux(x, Tuple(pair()));
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(1500, 18));
}

TEST(Update, SkipsWhereAConditionFails) {
    RDom r(0, 6);
    Func f;
    f(x) = x;
    r.where(r % 2 == 0);
    r.where(f(r) > 0);
    f(r) = -f(r);
    EXPECT_THAT(row_of(f, 0, 6), ElementsAre(0, 1, -2, 3, -4, 5));
}

TEST(Update, DoesNotKeepItsFunctionAlive) {
    std::weak_ptr<graph::Function> watched;
    {
        RDom r(0, 6);
        Func f;
        f(x) = x;
        r.where(f(r) > r);
        f(r) += 1;
        f.realize({6});
        watched = f.function();
    }
    EXPECT_TRUE(watched.expired());
}

TEST(Definition, MistakesInTheFirstAreNamed) {
    Func f, pair;
    const RDom r(0, 3, "r");
    pair(x) = {x, x};
    EXPECT_ERROR_HERE("must be at Vars, but one coordinate is (x + 1)", f(x + 1) = 0);
    EXPECT_ERROR_HERE("has the Var 'x' twice", f(x, x) = 0);
    EXPECT_ERROR_HERE("uses the Var 'y', but its left side has only (x)", f(x) = y);
    EXPECT_ERROR_HERE("uses the reduction variable 'r$x'", f(x) = r);
    EXPECT_ERROR_HERE("at most 16 dimensions", f(std::vector<Var>(17)) = 0);
    EXPECT_ERROR_HERE("undefined Expr", f(x) = Expr());
    EXPECT_ERROR_HERE("has no definition, so it cannot be called", f(x) = f(x) + 1);
    EXPECT_ERROR_HERE("has no definition", f.dimensions());
    EXPECT_ERROR_HERE("has 1 dimensions, but is given 2", f(x) = pair(x, x)[0]);
    EXPECT_ERROR_HERE("an integer that int32 can hold, but 0.5f is float32", f(x) = pair(0.5f)[0]);
    EXPECT_ERROR_HERE("is uint32. Use cast<int>()", f(x) = pair(cast<uint32_t>(x))[0]);
    EXPECT_ERROR_HERE("gives a Tuple of 2", f(x) = pair(x) + 1);
    EXPECT_ERROR_HERE("has no element 2", pair(x)[2]);
    EXPECT_ERROR_HERE("no single type", pair.type());
    EXPECT_FALSE(f.defined());
}

TEST(Definition, MistakesInAnUpdateAreNamed) {
    Func f, g;
    const RDom r(0, 3, "r"), s(0, 3, "s");
    f(x, y) = cast<uint8_t>(x);
    EXPECT_ERROR_HERE("must keep its type uint8", f(x, y) += 1);
    EXPECT_ERROR_HERE("has 2 dimensions, but is given 1", f(x) = f(x, x));
    EXPECT_ERROR_HERE("gives 1 values, but this update gives 2", f(x, y) = Tuple(x, y));
    EXPECT_ERROR_HERE("a single value and not a Tuple", f(x, y)[0]);
    EXPECT_ERROR_HERE("uses both 'r$x' and 's$x'", f(r, s) = f(0, 0));
    EXPECT_ERROR_HERE("must then stand bare on its left side", f(y, x) = f(0, 0));
    EXPECT_ERROR_HERE("stores at 'x' but reads itself at (x - 1)", f(x, y) = f(x - 1, y));
    EXPECT_ERROR_HERE("there is no update(0)", f.update());
    g(x) = f(x, 0);
    EXPECT_ERROR_HERE("takes no more updates", f(0, 0) = f(1, 1));
    g.realize({1});
    EXPECT_ERROR_HERE("takes no more updates", g(0) = g(1));
}

TEST(RDom, MistakesAreNamed) {
    Func f;
    f(x) = x;
    RDom r(0, 3), square(0, 3, 0, 3);
    EXPECT_ERROR_HERE("may depend only on Params", RDom(0, x));
    EXPECT_ERROR_HERE("may depend only on Params", RDom(f(0), 3));
    EXPECT_ERROR_HERE("the extent of an RDom is an undefined Expr", RDom(0, Expr()));
    EXPECT_ERROR_HERE("at least one dimension", RDom(Region{}));
    EXPECT_ERROR_HERE("where() needs a bool", r.where(r));
    EXPECT_ERROR_HERE("belongs to another", r.where(square.x < 1));
    EXPECT_ERROR_HERE("needs an RDom with bounds", RDom().where(x < 1));
    EXPECT_ERROR("Name the dimension", square + 1);
    EXPECT_ERROR("has no dimension 2", square[2]);
    EXPECT_ERROR("is not a dimension of an RDom", r.y + 1);
    f(r) = 0;
    EXPECT_ERROR_HERE("Call where() before the update", r.where(r > 1));
}

TEST(Boundary, ContinuesAsItsNameSays) {
    using namespace BoundaryConditions;
    const Buffer<int> row = buffer_of<int>({1, 2, 3}).translated(0, 10);
    EXPECT_THAT(row_of(repeat_edge(row), 6, 11), ElementsAre(1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3));
    EXPECT_THAT(row_of(repeat_image(row), 6, 11), ElementsAre(3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1));
    EXPECT_THAT(row_of(mirror_image(row), 6, 11), ElementsAre(3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1));
    EXPECT_THAT(row_of(mirror_interior(row), 6, 11), ElementsAre(1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3));
    EXPECT_THAT(row_of(constant_exterior(row, 9), 8, 7), ElementsAre(9, 9, 1, 2, 3, 9, 9));
}

TEST(Boundary, FollowsAnImageParamAndSkipsUndefinedRanges) {
    ImageParam input(UInt(8), 1);
    const Func padded = BoundaryConditions::constant_exterior(input, 7);
    input.set(buffer_of<uint8_t>({1, 2}));
    EXPECT_THAT(row_of<uint8_t>(padded, -1, 4), ElementsAre(7, 1, 2, 7));
    Func f;
    f(x, y) = 10 * y + x;
    const Buffer<int> result = BoundaryConditions::repeat_edge(f, {{Expr(), Expr()}, {1, 1}}).realize({2, 2});
    EXPECT_THAT(elements_of(result), ElementsAre(10, 11, 10, 11));
}

TEST(Boundary, MistakesAreNamed) {
    using namespace BoundaryConditions;
    Func f;
    EXPECT_ERROR_HERE("has no definition", repeat_edge(f, {{0, 1}}));
    f(x) = x;
    EXPECT_ERROR_HERE("no edges of its own", repeat_edge(f));
    EXPECT_ERROR_HERE("is given bounds for 2", repeat_edge(f, {{0, 1}, {0, 1}}));
    EXPECT_ERROR_HERE("the extent of a boundary is an undefined Expr", repeat_edge(f, {{0, Expr()}}));
    EXPECT_ERROR_HERE("must have one type", constant_exterior(f, 0.5f, {{0, 1}}));
}

}  // namespace
}  // namespace mh::test
