// minihalide under Halide's name.
#pragma once

/// Tells a source that builds against both that this is minihalide.
#define MINIHALIDE 1

#include "HalideBuffer.h"
#include "HalideRuntime.h"
#include "halide/evaluate.hpp"
#include "halide/extern_macros.hpp"
#include "halide/generator.hpp"
#include "halide/namespace.hpp"
#include "halide/standard_headers.hpp"
#include "halide/utilities.hpp"
