// OpenCV includes this, and uses nothing of Halide's OpenCL runtime.
#pragma once

#include "HalideRuntime.h"
