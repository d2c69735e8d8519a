// One statement of the loop nest as an OpenCL kernel.
#pragma once

#include "ir/stmt.hpp"

namespace mh::backend::opencl {

struct Limits {
    int threads;
    int64_t parameter_bytes;
    bool wide_offsets;
};

/// The expressions are for the host to evaluate.
struct Kernel {
    std::string source;
    /// The address of each of its buffers.
    std::vector<ir::Expr> addresses;
    /// Its last parameter holds the first row of the grid, the offset of each address in its memory, and these.
    std::vector<ir::Expr> words;
    /// If that is too large a parameter, it is a buffer.
    bool has_words_in_memory = false;
    ir::Expr columns, rows;
    int threads = 1;
    int64_t local_bytes = 0;
    bool uses_doubles = false;
};

/// What every kernel's source needs before it.
extern const char* const kPrelude;

/// The statement has no variables but its own, and allocates only by Reserve.
Kernel print_kernel(const ir::Stmt& stmt, size_t number, const std::vector<ir::BufferInfo>& buffers,
                    ir::Builder& builder, const Limits& limits);

}  // namespace mh::backend::opencl
