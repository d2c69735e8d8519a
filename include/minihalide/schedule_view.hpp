// For tools that save, load or search for schedules: a pipeline's functions, and their schedules as plain data.
#pragma once

#include <functional>

#include "minihalide/dynamic_kernel.hpp"
#include "minihalide/func.hpp"

namespace mh {

/// A copy of one function's schedule. Functions go by their names, which are unique in a process.
struct ScheduleView {
    struct Loop {
        enum Kind : uint8_t { Serial, Parallel, Vectorized, Unrolled };
        enum Role : uint8_t { NoRole, GpuBlock, GpuThread };
        std::string name;
        /// How it runs on the CPU.
        Kind kind = Serial;
        Role role = NoRole;
    };
    /// One step from a definition's variables towards its loops. It may reuse the names that it removes.
    struct Step {
        enum Kind : uint8_t {
            Split,   // `whole` becomes `outer` and `inner`
            Fuse,    // `inner` and `outer` become `whole`
            Rename,  // `whole` becomes `outer`
        };
        Kind kind = Split;
        std::string whole, outer, inner;
        /// A split's factor, or 0 if that is a formula.
        int factor = 0;
        /// Positive for a split that split_among_threads made.
        int64_t least_points = 0;
    };
    struct Definition {
        /// Its loops before any directive, innermost first. The first `reduction_count` are those of its RDom.
        std::vector<std::string> variables;
        int reduction_count = 0;
        std::vector<Step> steps;
        /// Its loops now, innermost first.
        std::vector<Loop> loops;
    };
    struct Place {
        enum Kind : uint8_t { Default, Inline, Root, At };
        Kind kind = Default;
        std::string function, loop;
    };

    std::string name;
    /// The Vars of its pure definition, and the functions that it calls.
    std::vector<std::string> dimensions, callees;
    /// The callees that it reads row by row: which of their rows it reads depends on its own row, and on no other
    /// dimension and no data. Rows are an Image's third dimension, and any other function's second.
    std::vector<std::string> row_callees;
    /// Positive for an Image, whose dimensions are the channel, x and y.
    int channels = 0;
    /// The pure definition, then the updates.
    std::vector<Definition> definitions;
    /// `with` is the loop that it shares by compute_with.
    Place compute, store, with;
    /// Indices into `dimensions`, innermost first; empty for their own order.
    std::vector<int> storage_order;
    /// The names of the directives that it has and the fields above do not describe, such as "prefetch".
    std::vector<std::string> other_directives;
};

/// The outputs and all that they call, each once and each after its callees.
MH_API std::vector<Func> functions_of(const Pipeline& pipeline, SourceLocation where = SourceLocation::here());
/// The directives that a Func has been given.
MH_API ScheduleView schedule_of(const Func& func);
/// The schedule that is compiled, with all that was chosen automatically, in the order of functions_of. It is for the
/// present inputs, or for these arguments, and for dense outputs.
MH_API std::vector<ScheduleView> compiled_schedule(const Pipeline& pipeline,
                                                   SourceLocation where = SourceLocation::here());
MH_API std::vector<ScheduleView> compiled_schedule(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
                                                   SourceLocation where = SourceLocation::here());

/// Takes back a Func's directives. Its bounds and its wrappers stay.
MH_API void clear_schedule(const Func& func);
/// Runs `edit`. If that throws, these Funcs get back the schedules that they had.
MH_API void edit_schedules(const std::vector<Func>& funcs, const std::function<void()>& edit);
/// The split that the automatic schedule makes. Each run picks the largest factor that gives every thread work, but at
/// least `least_factor`, and so that a piece holds `least_points` points. Definition 0 is the pure one.
MH_API void split_among_threads(const Func& func, int definition, const VarOrRVar& whole, const VarOrRVar& outer,
                                const VarOrRVar& inner, int least_factor, int64_t least_points);

/// Schedules each pipeline that a Kernel traces: see DynamicKernel::scheduled_by.
class MH_API KernelScheduler {
public:
    virtual ~KernelScheduler();
    /// Whether it is for the depths and channel counts of these arguments. If not, the schedule is automatic.
    virtual bool covers(const Argument* const* /*arguments*/) const { return true; }
    /// The Funcs are the kernel's own copies, so no other pipeline sees the directives.
    virtual void schedule(const Pipeline& pipeline) const = 0;
};

}  // namespace mh
