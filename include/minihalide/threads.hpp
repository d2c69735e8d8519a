// How many threads a call may use. Results never depend on it.
#pragma once

#include "minihalide/error.hpp"

namespace mh {

/// The most threads that one call uses, its own included: by default MH_NUM_THREADS, else the CPUs this process may
/// use.
MH_API int num_threads();

/// Sets that number for every later call in the process; 0 restores the default.
MH_API void set_num_threads(int count, SourceLocation where = SourceLocation::here());

/// Another library's pool of threads.
struct ForeignThreads {
    /// The most that one call may use, its own included.
    int (*count)();
    /// Calls `work` once for each index below `count`, on any threads, and returns when all are done.
    void (*run)(int count, void (*work)(void* context, int index), void* context);
};

/// While this lives, the calls that its thread makes run on `threads`, which must outlive it, and not on our own.
class MH_API ThreadScope {
public:
    explicit ThreadScope(const ForeignThreads& threads);
    ~ThreadScope();
    ThreadScope(const ThreadScope&) = delete;
    ThreadScope& operator=(const ThreadScope&) = delete;

private:
    const ForeignThreads* outer_;
};

}  // namespace mh
