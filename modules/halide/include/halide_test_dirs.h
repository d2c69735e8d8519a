// Where Halide's tests keep their files: see Internal::get_test_tmp_dir.
#pragma once

#include "halide/utilities.hpp"
