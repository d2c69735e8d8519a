// Which calls the HAL serves, and how many it has served. OpenCV does not include this; a program may.
#pragma once

#include <string>

#include "minihalide/error.hpp"
#include "minihalide/hal/hooks.hpp"

namespace mh::hal {

/// At first they follow MH_HAL and MH_HAL_COUNTS.
struct Settings {
    /// Otherwise every hook declines.
    bool is_on = false;
    /// Whether a call is served even where OpenCV's own code, or not compiling, would be faster.
    bool is_eager = false;
    /// Whether a call is served even where the result may differ from OpenCV's by rounding.
    bool allows_rounding = false;
    /// Whether `count` sees the calls, which slows the smallest down.
    bool counts_calls = false;
};

/// Those in force.
MH_API Settings settings();
/// Replaces them. No other thread may be calling OpenCV meanwhile.
MH_API void configure(const Settings& wanted);

/// The calls of one hook while they were being counted.
struct Count {
    int64_t served = 0, declined = 0;
};
MH_API Count count(Hook hook);
/// A line for each hook that has been counted, as MH_HAL_COUNTS prints at exit.
MH_API std::string describe_counts();

}  // namespace mh::hal
