#include "bench/second_set/workloads.hpp"
#include "fixture.hpp"

namespace bench {
namespace {

TEST_P(SecondSet, AgreesWithOpenCvAtAnOddSize) { EXPECT_NO_THROW(Trial(GetParam(), photo).check(GetParam().ours())); }

INSTANTIATE_TEST_SUITE_P(, SecondSet, testing::ValuesIn(second_set()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace bench
