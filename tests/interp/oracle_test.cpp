// The oracle against results worked out by hand. tests/ops compares its arithmetic with plain C++.
#include "interp/oracle.hpp"

#include "graph/build.hpp"
#include "support/agreement.hpp"

namespace mh::test {
namespace {

class Oracle : public testing::Test {
protected:
    static Words row_of(const Func& func, int width) { return oracle_result(func, dense({width})).words(); }

    const Var x{"x"}, y{"y"};
    const GuardedArray digits = GuardedArray::of(Int(32), {3, 1, 4, 1, 5, 0, 2, 1});
    const Buffer<> digit = digits.buffer();
    Func f{"f"}, g{"g"};
};

TEST_F(Oracle, ScansInOrderAndLeavesTheRest) {
    const RDom r(1, 4);
    f(x) = digit(x);
    f(r) += f(r - 1);
    EXPECT_EQ(row_of(f, 7), (Words{3, 4, 8, 9, 14, 0, 2}));
}

TEST_F(Oracle, GivesOutsideCodeWhatOnePointNeeds) {
    f(x) = 10 * x;
    const auto add_neighbours = [](const std::vector<Buffer<>>& inputs, const std::vector<Buffer<>>& outputs) {
        const Buffer<int> tens = inputs[0], ones = inputs[1];
        Buffer<int>(outputs[0]).fill([&](int i) { return tens(i - 1) + tens(i + 1) + ones(i); });
    };
    g.define_external({Int(32)}, {x}, {{f, {{x - 1, 3}}}, {digit, {{x, 1}}}}, add_neighbours);
    EXPECT_EQ(row_of(g, 3), (Words{3, 21, 44}));
}

TEST_F(Oracle, AScanSeesOldValuesAheadOfIt) {
    const RDom r(0, 3);
    f(x) = x * 10;
    f(r) = f(r + 1) + 1;
    EXPECT_EQ(row_of(f, 4), (Words{11, 21, 31, 30}));
}

TEST_F(Oracle, CountsAHistogramBeyondTheOutput) {
    const RDom r(0, 8);
    f(digit(r)) += 1;
    EXPECT_EQ(row_of(f, 3), (Words{1, 3, 1}));
}

TEST_F(Oracle, VisitsTheFirstDimensionFastest) {
    const RDom r(1, 2, 0, 2);
    f(x) = x;
    f(x) = f(x) * 10 + r.x + 2 * r.y;
    EXPECT_EQ(row_of(f, 2), (Words{1234, 11234}));
}

TEST_F(Oracle, APredicateSeesEarlierSteps) {
    RDom r(0, 8);
    f(x) = 0;
    r.where(f(x) < x);
    f(x) += digit(r);
    EXPECT_EQ(row_of(f, 6), (Words{0, 3, 3, 3, 4, 8}));
}

TEST_F(Oracle, UpdatesATupleAtOnce) {
    const RDom r(0, 10);
    f(x) = Tuple(x, 1);
    f(x) = Tuple(f(x)[1] + 0 * r, f(x)[0] + f(x)[1]);
    g(x) = f(x)[0];
    EXPECT_EQ(row_of(g, 2), (Words{55, 89}));
}

TEST_F(Oracle, StagesMayBePureInDifferentDimensions) {
    const RDom r(1, 2);
    f(x, y) = 1;
    f(r, y) += f(r - 1, y);
    f(x, r) += f(x, r - 1);
    EXPECT_EQ(oracle_result(f, dense({3, 3})).words(), (Words{1, 2, 3, 2, 4, 6, 3, 6, 9}));
}

TEST_F(Oracle, ReadsOnlyTheChosenArm) {
    f(x) = select(x < 8, digit(x), -1);
    EXPECT_EQ(row_of(f, 10), (Words{3, 1, 4, 1, 5, 0, 2, 1, -1, -1}));
}

TEST_F(Oracle, RefusesAReadOutsideABufferAndWritesNothing) {
    f(x) = digit(x);
    const GuardedArray output(Int(32), dense({9}));
    EXPECT_THROW(f.realize(output.buffer(), Target("oracle")), Error);
    EXPECT_TRUE(output.is_clear());
}

TEST_F(Oracle, RefusesACallOutsideADomain) {
    f(x) = x;
    f.function()->domain = {{Expr(0).node(), Expr(4).node()}};
    g(x) = f(x + 1);
    EXPECT_EQ(row_of(g, 3), (Words{1, 2, 3}));
    EXPECT_THROW(row_of(g, 4), Error);
}

TEST_F(Oracle, ComputesEachPointOfAStencilChainOnce) {
    f(x) = cast<uint64_t>(x == 0);
    for (int stage = 0; stage < 60; ++stage) {
        const Func next;
        next(x) = f(x - 1) + f(x);
        f = next;
    }
    const Words binomials = row_of(f, 31);
    EXPECT_EQ(binomials[2], 1770);
    EXPECT_EQ(binomials[30], 118264581564861424);
}

Expr local(int identity) { return Expr(graph::make(Op::Local, Int(32), {}, identity)); }

/// The last value of `carried`, which starts at 0, after a loop over [0, end) while a condition holds.
Expr folded(const Expr& counter, const Expr& end, const Expr& condition, const Expr& carried, const Expr& next) {
    const graph::Expr zero = Expr(0).node();
    const graph::Expr loop = graph::make(
        Op::Loop, Int(32), {counter.node(), zero, end.node(), condition.node(), carried.node(), zero, next.node()});
    return Expr(graph::make(Op::Result, Int(32), {loop}, 0));
}

int64_t word_of(const Expr& expr, runtime::Call* call = nullptr) {
    const int64_t slots[] = {1, reinterpret_cast<int64_t>(call)};
    return interp::evaluate_oracle(expr.node(), {}, slots);
}

TEST_F(Oracle, LeavesALoopAtItsEndOrWhenItsConditionFails) {
    const Expr i = local(0), sum = local(1);
    EXPECT_EQ(word_of(folded(i, 5, sum < 100, sum, sum + i)), 10);
    EXPECT_EQ(word_of(folded(i, 5, sum < 2, sum, sum + i)), 3);
    EXPECT_EQ(word_of(folded(i, -1, sum < 2, sum, sum + 1)), 0);
}

TEST_F(Oracle, RunsAnInnerLoopAgainForEachOuterStep) {
    const Expr i = local(0), sum = local(1), j = local(2), part = local(3);
    EXPECT_EQ(word_of(folded(i, 4, i >= 0, sum, sum + folded(j, i, j >= 0, part, part + i))), 0 + 1 + 4 + 9);
}

TEST_F(Oracle, KeepsLoopsApartThatBindTheSameLocals) {
    const Expr i = local(0), sum = local(1);
    const Expr three = folded(i, 3, i >= 0, sum, sum + i);
    EXPECT_EQ(word_of(folded(i, 4, i >= 0, sum, sum + three + i)), 18);
}

TEST_F(Oracle, RefusesALocalThatNothingBinds) { EXPECT_THROW(word_of(local(0) + 1), Error); }

TEST_F(Oracle, LeavesALoopOnceTheCallIsStopped) {
    const Expr i = local(0), sum = local(1);
    runtime::Call call(nullptr);
    call.stopped = 1;
    EXPECT_EQ(word_of(folded(i, INT32_MAX, i >= 0, sum, sum + 1), &call), 0);
}

TEST_F(Oracle, EvaluatesAnExpressionOfItsArguments) {
    const Param<int> unused;
    const Param<int> width;
    const int64_t slots[] = {1, 0, 100, 7};
    EXPECT_EQ(interp::evaluate_oracle(((width + 1) / 2).node(), {unused.parameter(), width.parameter()}, slots), 4);
}

}  // namespace
}  // namespace mh::test
