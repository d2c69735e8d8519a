// The namespace Halide, which is mh without Images and Kernels: programs use those names for their own ends.
#pragma once

#include "minihalide/callable.hpp"
#include "minihalide/language.hpp"

namespace Halide {

using namespace mh;
using Argument = mh::PipelineArgument;

namespace Internal {
using mh::const_false;
using mh::const_true;
using mh::make_const;
using mh::make_one;
using mh::make_zero;
}  // namespace Internal

}  // namespace Halide
