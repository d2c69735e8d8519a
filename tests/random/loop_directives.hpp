// Random legal directives on the loops of one stage.
#pragma once

#include <map>

#include "graph/function.hpp"
#include "minihalide/minihalide.hpp"
#include "random/choices.hpp"

namespace mh::test {

struct LoopExtent {
    /// At most this, and less where the stage is computed piece by piece.
    int count = 1;
    /// Known when compiling, as vectorizing or unrolling a whole loop requires.
    bool is_constant = false;
};
using LoopExtents = std::map<std::string, LoopExtent>;

struct LoopLimits {
    /// How many copies of the body unrolling may make.
    int copies = 16;
    /// Allows vector and parallel loops inside a vector loop.
    bool nests_in_vectors = false;
    /// The GPU loops that the stage is to have: none, threads within another's blocks, or blocks of its own too.
    enum Device : uint8_t { kNone, kThreads, kGrid };
    Device device = kNone;
};

/// Gives the directives' text, such as ".vectorize(x, 8)". It adds the extents of the loops that it makes.
std::string apply_random_directives(Choices& choices, const Func& func, int stage, LoopExtents& extents,
                                    LoopLimits limits);

}  // namespace mh::test
