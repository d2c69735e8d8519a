#include "api/helpers.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"

namespace mh::test {
namespace {

constexpr int kDeep = 100000;
const Var x("x"), y("y");

/// Each level uses the one below twice, so there are 2^levels paths to the leaf.
Expr diamonds(Expr leaf, int levels) {
    for (int i = 0; i < levels; ++i) leaf = leaf + leaf;
    return leaf;
}

TEST(Graph, DeepDiamondsAreWalkedOnceAndDestroyed) {
    const graph::Expr over_x = diamonds(x, kDeep).node();
    EXPECT_EQ(over_x->depth, kDeep + 1);
    EXPECT_EQ(graph::post_order({over_x}).size(), kDeep + 1);
    const graph::Expr over_y = graph::substitute(over_x, {{"x", graph::variable("y")}});
    EXPECT_TRUE(graph::equal(over_y, diamonds(y, kDeep).node()));
    EXPECT_FALSE(graph::equal(over_x, over_y));
    EXPECT_LT(graph::to_string(over_x).size(), 2000);
}

TEST(Graph, DeepChainsOfFunctionsAreCopiedAndDestroyed) {
    Func last;
    last(x) = x;
    const graph::FunctionPtr first = last.function();
    for (int i = 0; i < kDeep; ++i) {
        Func next;
        next(x) = last(x);
        last = next;
    }
    EXPECT_EQ(graph::depth_of(*last.function()), kDeep + 1);
    const auto copies = graph::functions_in_order(graph::snapshot({{{last.function(), {}}}, {}, false}));
    EXPECT_EQ(copies.size(), kDeep + 1);
    EXPECT_EQ(copies[0]->name, first->name);
    EXPECT_NE(copies[0], first);
}

TEST(Graph, DepthIncludesUpdatesMadeAfterACallWasWritten) {
    Func f, g;
    f(x) = x;
    const Expr early = f(x) + 1;
    f(x) = diamonds(f(x), 50);
    g(x) = early;
    EXPECT_EQ(graph::depth_of(*g.function()), 54);
}

TEST(Graph, ParametersComeFromDefinitionsDomainsAndSchedules) {
    const Param<int> count, factor;
    const ImageParam input(Int(32), 1);
    const RDom r(0, count);
    Func f, g;
    f(x) += input(r) + input(x);
    g(x) = f(x);
    g.vectorize(x, factor);
    EXPECT_THAT(graph::parameters_of(graph::functions_in_order({g.function(), f.function()})),
                ElementsAre(input.parameter(), count.parameter(), factor.parameter()));
}

TEST(Graph, ASnapshotPlacesItsOwnCopiesAndIgnoresLaterDirectives) {
    Func f, g, h;
    f(x) = x;
    g(x) = f(x);
    h(x, y) = g(x + y);
    g.compute_at(h, y).store_at(h, Var::outermost());
    f.compute_at(g, Var::outermost());
    const auto copies = graph::functions_in_order(graph::snapshot({{{h.function(), {}}}, {}, false}));
    g.compute_root().vectorize(x);
    EXPECT_EQ(copies[0]->schedule.compute.function.lock(), copies[2]);
    EXPECT_EQ(copies[0]->schedule.compute.loop, "y");
    EXPECT_EQ(copies[1]->schedule.compute.function.lock(), copies[2]);
    EXPECT_EQ(copies[1]->schedule.store.kind, graph::Level::Root);
    EXPECT_FALSE(copies[1]->stages[0].schedule.has_directives);
}

}  // namespace
}  // namespace mh::test
