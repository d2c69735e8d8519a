// Neighbouring elements that one thread reads or writes, which a single wide access can serve.
#pragma once

#include "ir/stmt.hpp"

namespace mh::backend::opencl {

/// One load or one write.
struct Access {
    ir::Expr base, offset;
    /// The Load, or the value that is written.
    ir::Expr value;
    /// Whether `base` is aligned, and holds whole chunks.
    bool is_ours;
};

struct Chunk {
    ir::Expr base, offset;
    Type type;
    /// As in Access, or null for an element that is not wanted.
    std::vector<ir::Expr> values;
    /// Otherwise it is only likely to be.
    bool is_aligned;
};

/// Takes out of `accesses` all that go into chunks.
std::vector<Chunk> find_chunks(std::vector<Access>& accesses, bool are_writes);

}  // namespace mh::backend::opencl
