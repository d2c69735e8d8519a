// Runs a Func or a Kernel on every target, into guarded memory, and compares what comes out.
#pragma once

#include <gtest/gtest.h>

#include "support/pictures.hpp"

namespace mh::test {

/// What the oracle puts in an array of that shape.
GuardedArray oracle_result(const Func& func, const Shape& shape, Guard guard = Guard::After);

/// Whether every target gives `expected`. A failure, or a crash, names `what` and the target. `operands` have an
/// element for each of the result's, and are shown beside the first that is wrong.
testing::AssertionResult targets_give(const GuardedArray& expected, const Func& func, const std::string& what,
                                      const std::vector<GuardedArray>& operands = {});

/// Whether the oracle gives `expected`.
testing::AssertionResult oracle_gives(const GuardedArray& expected, const Func& func, const std::string& what,
                                      const std::vector<GuardedArray>& operands = {});

/// Whether the oracle and every target give `expected`.
testing::AssertionResult all_give(const GuardedArray& expected, const Func& func, const std::string& what = "");

/// Whether every target gives what the oracle does.
testing::AssertionResult targets_match_oracle(const Func& func, const Shape& shape, const std::string& what,
                                              Guard guard = Guard::After);

/// The same of a call of a Kernel.
testing::AssertionResult targets_match_oracle(const DynamicKernel& kernel, const Call& call,
                                              const std::string& what = "");

}  // namespace mh::test
