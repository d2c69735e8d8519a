// Where in the loop nest each function is computed and stored.
#pragma once

#include "bounds/footprint.hpp"

namespace mh::lower {

/// Inside the first `depth` loops of a stage, not counting its vector loop, which always ends up innermost.
struct Site {
    /// -1 for the root.
    int function = -1;
    int stage = 0;
    int depth = 0;

    bool operator==(const Site& other) const {
        return function == other.function && stage == other.stage && depth == other.depth;
    }
};

struct PrefetchPlan {
    int buffer;
    /// Depths.
    int at, from;
    graph::Expr offset;
};

struct StagePlan {
    bounds::Footprint footprint;
    /// The place in the schedule's loops of the one that is vectorized, or -1.
    int vector_loop = -1;
    /// For each depth that has any, the functions that are computed or stored there.
    std::vector<std::vector<int>> residents;
    std::vector<PrefetchPlan> prefetches;
};

struct FunctionPlan {
    /// A function is computed once in each stage of its host that needs it.
    std::vector<Site> computed, stored;
    /// The stages that read it, its own aside; their depths mean nothing.
    std::vector<Site> consumers;
    std::vector<StagePlan> stages;
    /// Set if reads past the ends of a row find the values of this border already stored there.
    ir::Expr apron;
    /// It is computed in its leader's loops, a share at a time.
    bool follows = false;
    std::vector<int> followers;

    bool is_used() const { return !computed.empty(); }
};

struct Plan {
    std::vector<FunctionPlan> functions;
    std::vector<int> root_residents;
};

/// An Image's x, the one dimension that may have an apron.
constexpr size_t kApronDimension = 1;

/// Lets the iterations around each asynchronous function run at once, so that one produces while another consumes.
void overlap_async(ir::Pipeline& pipeline);

/// Throws for a function that is placed where it cannot be.
Plan plan_placement(const ir::Pipeline& pipeline);

/// Whether a function is computed at `site` or further in.
bool is_inside(const Plan& plan, int function, const Site& site);

/// Whether `wrap`, an index of a function's kApronDimension, is served by its apron.
bool reads_apron(const FunctionPlan& plan, ir::Expr wrap);

}  // namespace mh::lower
