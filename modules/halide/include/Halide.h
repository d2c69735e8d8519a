// minihalide under Halide's name.
#pragma once

#include "HalideBuffer.h"
#include "HalideRuntime.h"
#include "halide/evaluate.hpp"
#include "halide/extern_macros.hpp"
#include "halide/namespace.hpp"
#include "halide/standard_headers.hpp"
#include "halide/utilities.hpp"
#if __has_include("halide/generator.hpp")
#include "halide/generator.hpp"
#endif
