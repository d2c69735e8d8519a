// Schedules as plain data. schedule/directives.hpp edits them.
#pragma once

#include "graph/expr.hpp"

namespace mh::graph {

enum class LoopKind : uint8_t { Serial, Parallel, Vectorized, Unrolled };

struct Loop {
    std::string name;
    LoopKind kind = LoopKind::Serial;
    /// Made of reduction variables, at least in part: its iterations may depend on each other.
    bool is_reduction = false;
};

/// One step from a stage's variables towards its loops. A name may be reused: `whole` may equal `outer` or `inner`.
struct Transform {
    enum Kind : uint8_t {
        Split,   // `whole` becomes outer * factor + inner; the last piece is simply shorter
        Fuse,    // `inner` and `outer` become `whole`
        Rename,  // `whole` becomes `outer`
    };
    Kind kind = Split;
    std::string whole, outer, inner;
    /// int32, and depends on arguments alone. A run-time value below 1 counts as 1.
    Expr factor;
    /// If positive, `factor` is only a minimum: the pieces are as large as still gives every thread work, and hold
    /// at least this many points.
    int64_t least_points = 0;
};

/// Var::outermost(), which is in no list of loops. `snapshot` resolves the levels that name it.
constexpr const char* kOutermost = "__outermost";

/// Where a function is computed or stored.
struct Level {
    enum Kind : uint8_t { Default, Inline, Root, At };
    Kind kind = Default;
    std::weak_ptr<Function> function;
    /// A loop of that function, in each of its stages that uses this one, and around every use.
    std::string loop;
    SourceLocation where;
};

/// At the start of each iteration of `at`, fetches what is read of a function or a buffer `offset` iterations of `from`
/// on.
struct Prefetch {
    std::weak_ptr<Function> function;
    ParameterPtr buffer;
    /// `from` is `at`, or a loop around it.
    std::string at, from;
    /// int32, and depends on arguments alone.
    Expr offset;
};

struct StageSchedule {
    std::vector<Transform> transforms;
    /// Innermost first. Before any directive: the reduction variables, then the stage's pure variables.
    std::vector<Loop> loops;
    std::vector<Prefetch> prefetches;
    bool has_directives = false;
};

/// Fixes the region that is computed in one dimension; a call that needs more fails. One of `min` and `extent` may be
/// null.
struct Bound {
    int dimension;
    Range range;
};

struct FunctionSchedule {
    /// Default is Inline (Root for an output), unless the function is scheduled automatically.
    Level compute;
    /// Default is the compute level.
    Level store;
    /// The dimensions as laid out in memory, innermost first; empty for their own order.
    std::vector<int> storage_order;
    std::vector<Bound> bounds;
    /// If At: the function is computed piece by piece inside that loop of another, which has the same compute level and
    /// neither calls it nor is called by it. The planner reports a mistake in that, and fuses where both have no
    /// updates.
    Level with;
    /// Its computation may overlap its consumers'.
    bool is_async = false;
};

}  // namespace mh::graph
