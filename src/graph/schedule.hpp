// Schedules as plain data. schedule/directives.hpp edits them.
#pragma once

#include "graph/expr.hpp"
#include "minihalide/schedule_options.hpp"

namespace mh::graph {

enum class LoopKind : uint8_t { Serial, Parallel, Vectorized, Unrolled };

/// What a loop was asked to be on a device. Its LoopKind says how it runs on the CPU.
struct DeviceUse {
    enum Role : uint8_t { None, Block, Thread, Lane, Offload };
    Role role = None;
    DeviceAPI api = DeviceAPI::None;
};

struct Loop {
    std::string name;
    LoopKind kind = LoopKind::Serial;
    /// Made of reduction variables, at least in part: its iterations may depend on each other.
    bool is_reduction = false;
    DeviceUse device = {};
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
    /// Only the checks of later directives look at it.
    TailStrategy tail = TailStrategy::Auto;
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
    /// The stage that was named, or -1.
    int stage = -1;
    /// The LoopLevel that it came from, and follows.
    const void* handle = nullptr;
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

/// Whether a reduction loop that could race may be marked parallel or vectorized. It stays serial.
enum class Races : uint8_t { Refused, IfAssociative, Allowed };

struct StageSchedule {
    std::vector<Transform> transforms;
    /// Innermost first. Before any directive: the reduction variables, then the stage's pure variables.
    std::vector<Loop> loops;
    std::vector<Prefetch> prefetches;
    bool has_directives = false;
    Races races = Races::Refused;
    /// The use of Var::outermost().
    DeviceUse device;
    /// This stage's own compute_with. The planner reads FunctionSchedule::with.
    Level with;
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
    /// Advice, which only schedule::check looks at.
    Level hoist;
    bool has_ring_buffer = false;
};

}  // namespace mh::graph
