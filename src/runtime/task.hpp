// What generated code and the interpreter call at run time. None of that throws.
#pragma once

#include <cstdint>

namespace mh {
struct ForeignThreads;
}

namespace mh::runtime {

/// One thread's share of one call. It owns that thread's live scratch blocks.
struct Task;

enum Status : int {
    kOk = 0,
    kOutOfMemory = 1,
    /// Code that gathers through 32-bit offsets met scratch memory of 2 GiB; compile it again with wide offsets.
    kNeedsWideOffsets = 2,
    /// The Call says why.
    kStopped = 3,
};

/// A whole pipeline (`words` are its slots) or one iteration of a parallel loop (`words` are what that captured).
using Body = int (*)(Task* task, const int64_t* words, int64_t index);

/// Runs a pipeline on this thread and gives its Status. Blocks that a body leaves live when it returns are freed.
int run_body(Body body, const int64_t* slots, bool poison_scratch);

/// Runs the iterations [begin, end) on the pool and this thread, and gives the first Status that is not kOk.
/// It may be nested, and called from many threads. A single iteration runs at once, touching nothing shared.
int parallel_for(Task* task, Body body, const int64_t* words, int64_t begin, int64_t end);

/// Vector loops may read, but not write, this far before and after a scratch block.
constexpr int64_t kScratchSlack = 4096;

/// A block aligned to 64 bytes, or null if `bytes` is negative or too much. Blocks are freed in any order.
void* allocate_scratch(Task* task, int64_t bytes);
/// Null is ignored.
void free_scratch(Task* task, void* block);

constexpr int kMaxThreads = 1024;

/// Those of this thread's innermost ThreadScope, or null.
const ForeignThreads* foreign_threads();

/// How many threads a call may use: the foreign ones, MH_NUM_THREADS or set_thread_count, else all that are allowed.
/// Unlike the functions above, it throws: if MH_NUM_THREADS is not a count.
int thread_count();
/// Zero restores the default.
void set_thread_count(int count);

}  // namespace mh::runtime
