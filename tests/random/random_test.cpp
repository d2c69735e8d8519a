#include <gtest/gtest.h>

#include "random/runner.hpp"

namespace mh::test {
namespace {

TEST(Random, FuncsMatchTheOracle) { run_random_programs(random_func_trial); }

TEST(Random, KernelsMatchTheOracle) { run_random_programs(random_kernel_trial); }

TEST(Random, ControlFlowMatchesTheOracleAndPlainCpp) { run_random_programs(random_flow_trial); }

}  // namespace
}  // namespace mh::test
