// The loop nest as text.
#pragma once

#include "ir/stmt.hpp"

namespace mh::ir {

/// With `in_full`, every bound and value too; shared subexpressions are named where they first appear.
std::string to_string(const LoopNest& nest, bool in_full);

}  // namespace mh::ir
