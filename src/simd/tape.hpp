// A traced function as a list of steps on variables. It is replayed to make code, the body of a v_for twice.
#pragma once

#include "minihalide/simd/recording.hpp"
#include "vir/isa.hpp"

namespace mh::simd {

using detail::Step;

struct Line {
    Step step;
    /// Variables, by their slots. A loop has (begin, end, whether it was left by a break), and `out` is its counter.
    int out;
    std::vector<int> in;
    std::vector<int64_t> numbers;
    SourceLocation where;

    /// For a block: where its body ends, and the variables from outside that it assigns.
    size_t end = 0;
    std::vector<int> carried;
    /// Whether it stores or breaks, so that no load may be moved out of it.
    bool has_effects = false, breaks = false;
};

struct Slot {
    Type type;
    /// The line of the block that it was declared in, or 0.
    size_t block;
    bool is_set;
};

/// Line 0 stands for the whole function.
struct Tape {
    std::vector<Line> lines;
    std::vector<Slot> slots;
};

/// What `trace` does with the handles.
Tape record_tape(const std::function<void()>& trace, int vector_bytes, SourceLocation where);

/// The tape as a runtime::Body, whose words are the arguments and then the result. Unless it `fuses`, an Fma rounds
/// twice.
vir::Function replay(const Tape& tape, vir::Builder& code, vir::Isa& isa, bool fuses);

}  // namespace mh::simd
