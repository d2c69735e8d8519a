// Expressions of the arguments, flattened so that a call can evaluate them in nanoseconds.
#pragma once

#include "ir/node.hpp"

namespace mh::interp {

/// It keeps nothing of the Builder alive.
class Tape {
public:
    Tape() = default;
    explicit Tape(const std::vector<ir::Expr>& roots);

    size_t size() const { return results_.size(); }
    bool reads(int slot) const;
    void evaluate(const int64_t* slots, int64_t* words) const;

private:
    struct Step {
        Op op;
        Type type, operand;
        uint32_t args[3];
        int64_t value;
    };
    class Recorder;

    std::vector<Step> steps_;
    std::vector<uint32_t> results_;
    /// Those that it reads, in order.
    std::vector<int64_t> slots_;
};

}  // namespace mh::interp
