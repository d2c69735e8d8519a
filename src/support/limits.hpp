// The largest programs that are compiled. docs/limits.md states these numbers.
#pragma once

#include <new>

#include "support/error.hpp"

namespace mh {

constexpr int kMostDepth = 250000;
constexpr int kMostStages = 20000;
constexpr int kMostNesting = 1000;
constexpr int kMostLoops = 128;
/// Beyond any extent, and far from overflowing an index.
constexpr double kMostSplitProduct = 0x1p40;
/// Far above any real pipeline, and reached within a second by one that inlines exponentially.
constexpr int kMostOperations = 1000000;
constexpr int kMostInstructions = 1000000;

inline void require_depth_within_limit(int depth, SourceLocation where) {
    if (depth <= kMostDepth) return;
    fail(where, "an expression is nested ", depth, " deep, counting the Funcs that it calls, and the limit is ",
         kMostDepth, ". Use an RDom or a loop for what repeats.");
}

/// Runs a step of compiling, in which a failed allocation is an Error.
template <typename Work>
decltype(auto) within_memory(SourceLocation where, const Work& work) {
    try {
        return work();
    } catch (const std::bad_alloc&) {
        fail(where, "out of memory while compiling. Allow the process more, or cut the pipeline into smaller ones.");
    }
}

}  // namespace mh
