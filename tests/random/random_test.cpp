#include <gtest/gtest.h>

#include "random/runner.hpp"

namespace mh::test {
namespace {

TEST(Random, FuncsMatchTheOracle) { run_random_programs(kFuncs); }

TEST(Random, KernelsMatchTheOracle) { run_random_programs(kKernels); }

TEST(Random, ControlFlowMatchesTheOracleAndPlainCpp) { run_random_programs(kControlFlow); }

}  // namespace
}  // namespace mh::test
