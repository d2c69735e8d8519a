// What explain() prints.
#pragma once

#include "driver/phases.hpp"

namespace mh::driver {

/// With `in_full`, also every expression of the loop nest, and the assembly.
std::string describe(const Compilation& compilation, const Variant& variant, double seconds, bool in_full);

}  // namespace mh::driver
