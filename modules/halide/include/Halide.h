// minihalide under Halide's name.
#pragma once

#include "halide/extern_macros.hpp"
#include "halide/standard_headers.hpp"
#include "minihalide/minihalide.hpp"

namespace Halide {
using namespace mh;

namespace Internal {}
}  // namespace Halide

#include "halide/utilities.hpp"
#if __has_include("halide/generator.hpp")
#include "halide/generator.hpp"
#endif
