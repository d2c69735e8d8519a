// The settings of Halide's trace viewer, which programs pass to add_trace_tag. Nothing is traced, so tags are empty.
#pragma once

#include <limits>
#include <string>
#include <vector>

namespace Halide::Trace {

/// A place on the viewer's screen.
struct Point {
    int x = 0, y = 0;
};

/// Text beside a Func.
struct Label {
    std::string text;
    Point pos;
    int fade_in_frames = 0;
    float h_scale = 1;
};

/// How one Func is drawn.
struct FuncConfig {
    std::string to_trace_tag() const { return {}; }

    float zoom = -1;
    int load_cost = -1, store_cost = -1;
    Point pos;
    std::vector<Point> strides;
    int color_dim = -2;
    double min = std::numeric_limits<double>::quiet_NaN(), max = std::numeric_limits<double>::quiet_NaN();
    std::vector<Label> labels;
    int blank_on_end_realization = -1;
    unsigned uninitialized_memory_color = 0xffffffff;
};

/// How the whole film is drawn.
struct GlobalConfig {
    std::string to_trace_tag() const { return {}; }

    Point frame_size{1920, 1080};
    int decay_factor_during_compute = 1, decay_factor_after_compute = 2, hold_frames = 250, timestep = 10000;
    bool auto_layout = false;
    Point auto_layout_grid{-1, -1}, auto_layout_pad{32, 32};
    unsigned default_uninitialized_memory_color = 0xffffffff;
};

}  // namespace Halide::Trace
