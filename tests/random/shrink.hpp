// Makes a failing program smaller by editing the decisions that generated it.
#pragma once

#include "random/choices.hpp"

namespace mh::test {

/// Tries an edited tree. If it still fails, gives the tree that its replay recorded.
using StillFails = std::function<std::optional<ChoiceTree>(const ChoiceTree&)>;

/// The smallest failing tree found in that many attempts.
ChoiceTree shrink(ChoiceTree tree, const StillFails& still_fails, int attempts);

}  // namespace mh::test
