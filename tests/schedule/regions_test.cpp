// Regions that are not what they seem: shares of a row, ranges that a predicate narrows, and enlarged outputs.
#include "api/helpers.hpp"
#include "support/agreement.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), xi("xi"), half("half");

TEST(ComputeWith, AFollowerKeepsToItsShareOfARow) {
    const GuardedArray input = GuardedArray::random(Int(32), dense({100, 3}), 1);
    Func source, leader, follower, out;
    source(x, y) = input.buffer()(x, y);
    leader(x, y) = source(x, y) + 1;
    follower(x, y) = source(x, y) * 3;
    out(x, y) = follower(x, y) - leader(x, y);
    leader.compute_root().split(x, x, xi, 21).split(x, x, half, 2).reorder(xi, y, x, half);
    follower.compute_root().compute_with(leader, x);
    source.compute_at(leader, x);
    EXPECT_TRUE(targets_match_oracle(out, dense({100, 3}), "shares out of order"));
}

TEST(Where, AnOverflowInWhatNarrowsTheDomainIsRefused) {
    Param<int> shift;
    RDom r(0, 10);
    r.where(r + shift < 5);
    Func f;
    f(x) = 0;
    f(r) += 1;
    shift.set(3);
    EXPECT_THAT(row_of(f, 0, 3), ElementsAre(1, 1, 0));
    shift.set(INT32_MAX);
    EXPECT_ERROR("overflows", row_of(f, 0, 3));
}

TEST(Outputs, AnElementThatIsUndefKeepsWhatItHeld) {
    Func pair;
    pair(x) = Tuple(undef<int>(), x);
    std::vector<std::string> names = targets();
    names.emplace_back("oracle");
    for (const std::string& target : names) {
        Buffer<int> kept(40), written(40);
        kept.fill(7);
        pair.realize({kept, written}, Target(target));
        EXPECT_EQ(kept(39), 7) << target;
        EXPECT_EQ(written(39), 39) << target;
    }
}

TEST(Outputs, OneWhoseSizeIsUsedIsNotEnlarged) {
    Func f;
    f(x) = 0;
    f(x) = f.output_buffer().width();
    f(3) = 1;
    EXPECT_THAT(row_of(f, 0, 4), ElementsAre(4, 4, 4, 1));
    EXPECT_ERROR("depends on that buffer's size", row_of(f, 0, 2));
}

}  // namespace
}  // namespace mh::test
