// Finding a Kernel's fastest schedule by timing candidates. Link minihalide::schedule_file.
#pragma once

#include <functional>

#include "minihalide/kernel.hpp"
#include "minihalide/schedule_file.hpp"

namespace mh {

/// What tuning has found, so far or in the end.
struct Tuning {
    /// A change of the schedule, in words, and how many times faster it made a call.
    struct Move {
        std::string description;
        double speed_up;
    };

    /// The best schedule, which is the automatic one unless `moves` has something.
    ScheduleFile schedule;
    /// The time of one call, under the automatic schedule and under the best. The second is never the larger.
    double automatic_seconds = 0, best_seconds = 0;
    /// The time that tuning has taken.
    double elapsed_seconds = 0;
    /// How many other schedules were tried.
    int candidates = 0;
    /// The changes that lead to the best schedule, in order.
    std::vector<Move> moves;
    /// Why the compiler refused some candidates, which were skipped.
    std::vector<std::string> refusals;
    /// The candidates that gave another result or an InternalError, and were dropped. Each is a bug in minihalide.
    std::vector<std::string> faults;
};

/// How to tune.
struct TuneOptions {
    /// No candidate is begun after this long. Tuning ends sooner if no move is left to try.
    double seconds = 2;
    /// Called after each candidate. False ends the search, and the best so far is kept.
    std::function<bool(const Tuning& so_far)> progress;
    /// The seconds that `run` takes, which is one call under `schedule`. By default, the time that passes meanwhile.
    std::function<double(const ScheduleFile& schedule, const std::function<void()>& run)> measure;
};

/// Makes a kernel, but not its earlier copies, use the fastest schedule that is found for these arguments. With other
/// depths or channel counts it uses the automatic one. Only memory of its own is written, and if it throws, as for
/// arguments that a call would refuse, the kernel is unchanged.
MH_API Tuning tune(DynamicKernel& kernel, const std::vector<Argument>& arguments, int result_count,
                   const TuneOptions& options = {}, SourceLocation where = SourceLocation::here());

template <typename R, typename... Parameters>
template <typename Options>
Tuning Kernel<R(Parameters...)>::tune(detail::Passed<Parameters>... arguments, const Options& options,
                                      SourceLocation where) {
    return mh::tune(*this, {arguments...}, detail::KernelResult<R>::kCount, options, where);
}

}  // namespace mh
