// The small functions of Halide::Internal that programs use.
#pragma once

#include <string>

#include "minihalide/error.hpp"

namespace Halide::Internal {

/// The value of an environment variable; empty if it is not set.
MH_API std::string get_env_variable(const char* name);

}  // namespace Halide::Internal
