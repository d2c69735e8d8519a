// Many element-wise checks in one kernel, since a device takes a good part of a second to build each.
#pragma once

#include "support/agreement.hpp"

namespace mh::test {

struct BatchedCheck {
    std::string what;
    /// Of one variable.
    Func func;
    GuardedArray expected;
    /// What it reads, with an element for each of the result's.
    std::vector<GuardedArray> operands;
};

/// Fails the current test, at its end if not before, unless every target gives what is expected.
void check_in_a_batch(BatchedCheck check);

/// Runs those that wait, for a test whose Funcs read more than their operands.
void finish_batch();

}  // namespace mh::test
