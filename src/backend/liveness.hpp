// When each register of a function is needed.
#pragma once

#include "vir/code.hpp"

namespace mh::backend {

/// Positions are indices into the function's instructions.
struct Liveness {
    explicit Liveness(const vir::Function& function);

    /// The first use at or after a position, or -1.
    int use_from(vir::Reg reg, int position) const;

    /// The first write (-1 for a constant), and the last position that needs it, which may be the end of a loop.
    std::vector<int> born, last;
    /// For each If and Loop, where it ends.
    std::vector<int> end;
    /// For each instruction, a bit for each operand that is mutable and is assigned again before any other use.
    std::vector<uint8_t> overwritten;

private:
    std::vector<int> first_use_, uses_;
};

}  // namespace mh::backend
