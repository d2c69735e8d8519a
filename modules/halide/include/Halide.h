// minihalide under Halide's name.
#pragma once

#include "halide/extern_macros.hpp"
#include "halide/standard_headers.hpp"
#include "minihalide/minihalide.hpp"

namespace Halide {
using namespace mh;

namespace Internal {
using mh::const_false;
using mh::const_true;
using mh::make_const;
using mh::make_one;
using mh::make_zero;
}  // namespace Internal
}  // namespace Halide

#include "halide/utilities.hpp"
#if __has_include("halide/generator.hpp")
#include "halide/generator.hpp"
#endif
