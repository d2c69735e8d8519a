// What the automatic schedule knows of a function: its shape and the price of its formula, never its name.
#pragma once

#include "bounds/footprint.hpp"

namespace mh::autoschedule {

/// The roles of a function's dimensions; -1 for one that it lacks.
struct Axes {
    int channel = -1, x = -1, y = -1;
    int channels = 1;
};

Axes axes_of(const ir::Pipeline& pipeline, const ir::Function& function, const ir::Arguments& arguments);

/// Costs count the bytes that pass through a simple instruction. These are for each byte loaded and stored.
constexpr int kLoadCost = 2, kStoreCost = 5;
/// For each element that is loaded by itself.
constexpr int kGatherCost = 64;

/// The width of a value in lanes and in scratch memory.
int bytes_of(ir::Expr e);

/// Of one node. Coordinates are free.
int cost_of(ir::Expr e);

/// Of one channel of one point: all that depends on some variable.
int cost_of(const ir::Function& function, const Axes& axes);

}  // namespace mh::autoschedule
