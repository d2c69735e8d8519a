#include "api/helpers.hpp"
#include "graph/function.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), c("c"), xo("xo"), xi("xi"), yo("yo"), yi("yi"), t("t");

/// The loops, innermost first, each with the initial of its kind unless it is serial.
std::string loops_of(const Func& f, int stage = 0) {
    static constexpr const char* kMarks[] = {"", ":p", ":v", ":u"};
    std::string text;
    for (const graph::Loop& loop : f.function()->stages[stage].schedule.loops) {
        text += (text.empty() ? "" : " ") + loop.name + kMarks[static_cast<int>(loop.kind)];
    }
    return text;
}

Func colour() {
    Func f;
    f(x, y, c) = x + 10 * y + 100 * c;
    return f;
}

/// A function of (x, y) with one update.
Func updated(const Expr& at_x, const Expr& at_y, Expr (*value)(const Func&, const RDom&), const RDom& r) {
    Func f;
    f(x, y) = x + y;
    f(at_x, at_y) = value(f, r);
    return f;
}

/// Whether a loop may be parallel when f(at) is computed from f(from).
bool is_race_free(const RVar& loop, const std::vector<Expr>& at, const std::vector<Expr>& from) {
    Func f;
    f(x, y) = x + y;
    f(at) = f(from) + loop;
    const std::string error = error_of([&] { f.update().parallel(loop); });
    return error.find("cannot be parallel") == std::string::npos;
}

TEST(Directives, ShapeTheLoops) {
    EXPECT_EQ(loops_of(colour()), "x y c");
    EXPECT_EQ(loops_of(colour().split(y, yo, yi, 4)), "x yi yo c");
    EXPECT_EQ(loops_of(colour().parallel(y).split(y, y, yi, 4).serial(yi)), "x yi y:p c");
    EXPECT_EQ(loops_of(colour().fuse(c, x, t)), "y t");
    EXPECT_EQ(loops_of(colour().rename(y, t)), "x t c");
    EXPECT_EQ(loops_of(colour().reorder(c, x)), "c y x");
    EXPECT_EQ(loops_of(colour().reorder(c, x, y, Var::outermost()).parallel(Var::outermost())), "c x y");
    EXPECT_EQ(loops_of(colour().tile(x, y, xo, yo, xi, yi, 4, 4)), "xi yi xo yo c");
    EXPECT_EQ(loops_of(colour().tile(x, y, xi, yi, 4, 4)), "xi yi x y c");
    EXPECT_EQ(loops_of(colour().vectorize(x, 8).unroll(x, 2).parallel(y, 4).unroll(c)), "x$i:v x$i2:u x y$i y:p c:u");
}

TEST(Directives, ApplyToOneStage) {
    const RDom r(0, 3, 0, 3, "r");
    Func f = colour();
    f(x, r.x, c) += r.y;
    f.update().reorder(x, r.x, r.y).vectorize(x);
    EXPECT_EQ(loops_of(f), "x y c");
    EXPECT_EQ(loops_of(f, 1), "x:v r$x r$y c");
}

TEST(Directives, ReorderStorage) {
    EXPECT_THAT(colour().reorder_storage(c, x, y).function()->schedule.storage_order, ElementsAre(2, 0, 1));
    EXPECT_THAT(colour().reorder_storage(c, x).reorder_storage(x, y).function()->schedule.storage_order,
                ElementsAre(2, 0, 1));
}

TEST(Directives, MistakesAreNamedAndChangeNothing) {
    Func f = colour();
    const RVar ri("ri");
    EXPECT_ERROR_HERE("has only the loops x, y, c", f.split(t, xo, xi, 4));
    EXPECT_ERROR_HERE("cannot vectorize 't'", f.vectorize(t));
    EXPECT_ERROR_HERE("cannot reorder 't'", f.reorder(x, t));
    EXPECT_ERROR_HERE("already has a loop 'y'", f.split(x, y, xi, 4));
    EXPECT_ERROR_HERE("already has a loop 'c'", f.fuse(x, y, c));
    EXPECT_ERROR_HERE("already has a loop 'c'", f.rename(x, c));
    EXPECT_ERROR_HERE("split is given 'xi' twice", f.split(x, xi, xi, 4));
    EXPECT_ERROR_HERE("fuse is given 'x' twice", f.fuse(x, x, t));
    EXPECT_ERROR_HERE("reorder is given 'x' twice", f.reorder(x, y, x));
    EXPECT_ERROR_HERE("by 0. Use a factor from 1", f.vectorize(x, 0));
    EXPECT_ERROR_HERE("must be an integer", f.split(x, xo, xi, 2.5f));
    EXPECT_ERROR_HERE("may depend only on Params", f.split(x, xo, xi, y));
    EXPECT_ERROR_HERE("is an undefined Expr", f.split(x, xo, xi, Expr()));
    EXPECT_ERROR_HERE("Declare it as a Var", f.split(x, xo, ri, 4));
    EXPECT_ERROR_HERE("stays outside the other loops", f.reorder(Var::outermost(), x));
    EXPECT_ERROR_HERE("by -1", f.tile(x, y, xi, yi, 4, -1));
    EXPECT_ERROR_HERE("for each of its 2 loops", f.tile({x, y}, {xi, yi}, {4}));
    EXPECT_ERROR_HERE("its dimensions are x, y, c", f.reorder_storage(x, t));
    EXPECT_ERROR_HERE("reorder_storage is given 'x' twice", f.reorder_storage(x, x));
    EXPECT_ERROR_HERE("has no definition, so it cannot be scheduled", Func().parallel(x));
    EXPECT_EQ(loops_of(f), "x y c");
    EXPECT_FALSE(f.function()->stages[0].schedule.has_directives);
}

TEST(Races, AreRuledOutWhereIterationsTouchDifferentPoints) {
    const Param<int> n;
    const RDom r(0, 4, 0, n);
    EXPECT_TRUE(is_race_free(r.x, {r.x, y}, {r.x, y}));
    EXPECT_TRUE(is_race_free(r.x, {n - 3 * r.x, r.y}, {n - r.x * 3, r.y - 1}));
    EXPECT_TRUE(is_race_free(r.x, {r.x + 4 * r.y, 0}, {r.x + 4 * r.y, 0}));
    EXPECT_TRUE(is_race_free(r.y, {r.x + 4 * r.y, 0}, {r.x + 4 * r.y, 0}));
    EXPECT_TRUE(is_race_free(r.y, {2 * r.y, 0}, {2 * r.y + 3, 0}));
    EXPECT_TRUE(is_race_free(r.x, {r.x, 0}, {r.x + 4, 0}));
    EXPECT_TRUE(is_race_free(r.y, {r.y, 1}, {r.y + 1, 0}));
}

TEST(Races, AreAssumedEverywhereElse) {
    const Param<int> n;
    const RDom r(0, 4, 0, n);
    EXPECT_FALSE(is_race_free(r.x, {x, y}, {x, y}));
    EXPECT_FALSE(is_race_free(r.y, {r.x, r.y}, {r.x, r.y - 1}));
    EXPECT_FALSE(is_race_free(r.x, {r.x, 0}, {r.x + 3, 0}));
    EXPECT_FALSE(is_race_free(r.x, {r.x, 0}, {r.x + n, 0}));
    EXPECT_FALSE(is_race_free(r.x, {r.x + 3 * r.y, 0}, {r.x + 3 * r.y, 0}));
    EXPECT_FALSE(is_race_free(r.y, {r.y + 4 * r.x, 0}, {r.y + 4 * r.x, 0}));
    EXPECT_FALSE(is_race_free(r.x, {r.x / 2, 0}, {r.x / 2, 0}));
    EXPECT_FALSE(is_race_free(r.x, {r.x * n, 0}, {r.x * n, 0}));
    EXPECT_FALSE(is_race_free(r.x, {r.x, r.y}, {r.y, r.x}));
}

TEST(Races, FollowLoopsThroughDirectives) {
    const RDom r(0, 8, "r");
    const RVar ro("ro"), ri("ri"), both("both");
    Func f;
    f(x) += r;
    EXPECT_ERROR_HERE("cannot be vectorized", f.update().vectorize(r, 4));
    EXPECT_EQ(loops_of(f, 1), "r$x x");
    f.update().split(r, ro, ri, 4).unroll(ri).parallel(x);
    EXPECT_ERROR_HERE("'ro' of", f.update().parallel(ro));
    EXPECT_ERROR_HERE("cannot be parallel", f.update().fuse(x, ro, both));
    EXPECT_ERROR_HERE("Declare it as an RVar", f.update().fuse(ro, x, t));
    EXPECT_ERROR_HERE("'both' of", f.update().fuse(ro, x, both).parallel(both));
}

TEST(ReductionOrder, MayChangeWhereItCannotMatter) {
    const RDom r(0, 3, 0, 3, "r");
    const auto swapped = [&](Func f) {
        f.update().reorder(r.y, r.x);
        return loops_of(f, 1).substr(0, 7);
    };
    EXPECT_EQ(swapped(updated(
                  x, y, [](const Func& f, const RDom& r) { return r.x + f(x, y) - r.y; }, r)),
              "r$y r$x");
    EXPECT_EQ(swapped(updated(
                  r.x / 2, 0, [](const Func& f, const RDom& r) { return max(f(r.x / 2, 0), r.y); }, r)),
              "r$y r$x");
    EXPECT_EQ(swapped(updated(
                  r.x, r.y, [](const Func& f, const RDom& r) { return 2 * f(r.x, r.y - 1); }, r)),
              "r$y r$x");
    Func dot;
    dot() += cast<float>(r.x) * r.y;
    EXPECT_EQ(swapped(dot), "r$y r$x");
}

TEST(ReductionOrder, IsKeptWhereItMatters) {
    const RDom r(0, 3, 0, 3, "r");
    const RVar ro("ro"), ri("ri");
    for (const auto value : {+[](const Func&f, const RDom&r) { return 2 * f(x, y) + r.x; },
                             +[](const Func&f, const RDom&r) { return r.x - f(x, y); },
                             +[](const Func&f, const RDom&r) { return f(x, y) + f(x, y) * r.x; },
                             +[](const Func&, const RDom&r) { return r.x + r.y; }}) {
        Stage update = updated(x, y, value, r).update();
        EXPECT_ERROR_HERE("r$x, r$y of", update.reorder(r.y, r.x));
        EXPECT_ERROR_HERE("must keep their order", update.fuse(r.y, r.x, ro));
        EXPECT_ERROR_HERE("must keep their order", update.split(r.x, ro, ri, 2).reorder(ro, ri));
    }
}

}  // namespace
}  // namespace mh::test
