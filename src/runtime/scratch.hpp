// The owner of scratch memory, for callers that are not generated code.
#pragma once

#include "runtime/task.hpp"

namespace mh::runtime {

struct ScratchBlock;

struct Task {
    explicit Task(bool poison_scratch) : poison(poison_scratch) {}
    ~Task() {
        if (live) free_live_blocks();
    }
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;

    void free_live_blocks();

    ScratchBlock* live = nullptr;
    bool poison;
};

/// Each thread keeps at most this much freed scratch memory, so that its next call finds the pages already mapped.
constexpr int64_t kMaxRetainedScratch = int64_t{256} << 20;

/// How much the calling thread keeps now.
int64_t retained_scratch();

}  // namespace mh::runtime
