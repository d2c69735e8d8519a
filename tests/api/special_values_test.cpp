#include "minihalide/special_values.hpp"

#include "api/helpers.hpp"
#include "minihalide/reductions.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

class Undef : public testing::TestWithParam<std::string> {
protected:
    static std::vector<int> over_sevens(const Func& f) {
        const Buffer<int> result = buffer_of<int>({7, 7, 7, 7});
        f.realize(result, Target(GetParam()));
        return elements_of(result);
    }

    const Var x{"x"};
    Func f;
};
INSTANTIATE_TEST_SUITE_P(On, Undef, testing::Values("oracle", "interpreter", targets().front()));

TEST_P(Undef, AnOutputKeepsWhatItHolds) {
    f(x) = undef<int>() + 1;
    f(2) += 1;
    EXPECT_THAT(over_sevens(f), ElementsAre(7, 7, 8, 7));
}

TEST_P(Undef, InASelectSkipsPoints) {
    f(x) = select(x % 2 == 0, x, undef<int>()) * 2;
    f(x) = select(x < 3, undef<int>(), -f(x));
    EXPECT_THAT(over_sevens(f), ElementsAre(0, 7, 4, -7));
}

TEST_P(Undef, InTheOnlyDefinitionSkipsPoints) {
    f(x) = select(x % 2 == 0, x, undef<int>());
    EXPECT_THAT(over_sevens(f.vectorize(x, 4)), ElementsAre(0, 7, 2, 7));
}

TEST_P(Undef, AProducerMayLeaveOutWhatIsNotRead) {
    f(x) = select(x % 2 == 0, x, undef<int>());
    EXPECT_THAT(over_sevens(lambda(x, f(2 * x))), ElementsAre(0, 2, 4, 6));
    f.compute_root();
    EXPECT_THAT(over_sevens(lambda(x, select(x % 2 == 0, f(x), 1))), ElementsAre(0, 1, 2, 1));
}

TEST_P(Undef, InACoordinateSkipsPoints) {
    const RDom r(0, 4);
    f(x) = 0;
    f(select(r > 1, r, undef<int>())) = 5;
    f(undef<int>()) = 6;
    EXPECT_THAT(over_sevens(f), ElementsAre(0, 0, 5, 5));
}

TEST_P(Undef, AnElementOfAnUpdateStays) {
    f(x) = {x, 10};
    f(x) = {undef<int>(), 20};
    EXPECT_THAT(over_sevens(lambda(x, f(x)[0] + f(x)[1])), ElementsAre(20, 21, 22, 23));
}

TEST(UndefMistakes, ConditionsMustAgree) {
    const Var x("x");
    const Expr low = select(x < 2, x, undef<int>()), high = select(x > 2, x, undef<int>());
    EXPECT_ERROR_HERE("under one condition", Func()(x) = Tuple(low, high));
    EXPECT_ERROR_HERE("one needs nothing", Func()(x) = Tuple(x, high));
}

TEST(Random, IsUniformAndUncorrelated) {
    const Var x("x"), y("y");
    const Expr first = random_float() - 0.5F, second = random_float() - 0.5F;
    Func f;
    f(x, y) = {first, second};
    const RDom r(0, 256, 0, 256);
    const auto mean = [](const Expr& term) { return value_of<double>(sum(cast<double>(term))) / 65536; };
    const Expr here = f(r.x, r.y)[0];
    EXPECT_NEAR(mean(here), 0, 0.005);
    EXPECT_NEAR(mean(here * here), 1.0 / 12, 0.002);
    for (const Expr& other : std::vector<Expr>{f(r.x + 1, r.y)[0], f(r.x, r.y + 1)[0], f(r.x, r.y)[1]}) {
        EXPECT_NEAR(mean(here * other), 0, 0.002);
    }
}

TEST(Random, DependsOnTheSeedAndNotOnTheSchedule) {
    const Var x("x");
    Param<int> seed(1);
    Func f = lambda(x, random_int(seed));
    const std::vector<int> first = row_of(f, 0, 16);
    EXPECT_EQ(row_of(f.vectorize(x, 8), 0, 16), first);
    seed.set(2);
    EXPECT_NE(row_of(f, 0, 16), first);
    EXPECT_ERROR_HERE("must be int32", random_uint(1.0F));
}

}  // namespace
}  // namespace mh::test
