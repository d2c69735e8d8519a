#include "minihalide/extern_call.hpp"

#include <atomic>

#include "api/helpers.hpp"
#include "minihalide/reductions.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

std::atomic<int> calls;

double mixed(int8_t a, float b, const char* text) {
    ++calls;
    return a + b + static_cast<double>(std::strlen(text));
}

class Outside : public testing::TestWithParam<std::string> {
protected:
    template <typename T>
    static std::vector<T> run(const Func& f, int extent) {
        return elements_of<T>(f.realize({extent}, Target(GetParam())));
    }

    const Var x{"x"};
};
INSTANTIATE_TEST_SUITE_P(On, Outside, testing::Values("oracle", "interpreter", targets().front()));

TEST_P(Outside, AFunctionIsCalledOnceForEachPoint) {
    calls = 0;
    Func f = lambda(x, call_extern("mixed", mixed, {cast<int8_t>(-x), 0.5F, Expr("ab")}));
    EXPECT_THAT(run<double>(f.vectorize(x, 4), 4), ElementsAre(2.5, 1.5, 0.5, -0.5));
    EXPECT_EQ(calls, 4);
}

TEST_P(Outside, PrintShowsEveryKindOfValue) {
    testing::internal::CaptureStderr();
    const Expr shown = print_when(x == 1, x * 2, "and", 1.5F, Expr(2.0), x > 0, cast<uint64_t>(-x));
    EXPECT_THAT(run<int>(lambda(x, shown), 3), ElementsAre(0, 2, 4));
    EXPECT_THAT(run<int>(lambda(x, print(x)), 2), ElementsAre(0, 1));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "2 and 1.500000 2.000000e+00 true 18446744073709551615\n0\n1\n");
}

TEST_P(Outside, RequireStopsTheRun) {
    const Func f = lambda(x, require(x < 2, x + 1, "x is", x));
    EXPECT_THAT(run<int>(f, 2), ElementsAre(1, 2));
    EXPECT_ERROR("x is 2", run<int>(f, 3));
}

TEST(OutsideMistakes, AreReported) {
    EXPECT_ERROR_HERE("takes 3 arguments", call_extern("mixed", mixed, {1}));
    EXPECT_ERROR_HERE("argument 1 of 'mixed' must be int8", call_extern("mixed", mixed, {1, 2, 3}));
    EXPECT_ERROR_HERE("is null", call_extern<int>("none", static_cast<int (*)()>(nullptr), {}));
    EXPECT_ERROR_HERE("list is empty", print(std::vector<Expr>()));
    EXPECT_ERROR_HERE("needs a bool", require(1.0F, 1));
    EXPECT_ERROR("cannot be null", Expr(static_cast<const char*>(nullptr)));
    EXPECT_ERROR_HERE("needs numbers", Expr("a") + 1);
    EXPECT_ERROR_HERE("no cast between a handle", cast<int>(Expr("a")));
}

}  // namespace
}  // namespace mh::test
