// What the register allocator asks of a target.
#pragma once

#include "vir/code.hpp"

namespace mh::backend {

/// Where a value is.
struct Place {
    enum Kind : uint8_t { None, Register, Frame, Pool, Immediate };
    Kind kind = None;
    vir::Bank bank = vir::Bank::Scalar;
    /// The register's number, the offset, or the value.
    int64_t value = 0;

    bool is_register(int64_t number) const { return kind == Register && value == number; }
};

/// The places of one instruction's registers.
struct Placed {
    Place out, temporary, in[vir::kOperands];
};

using Label = uint32_t;

class Emitter {
public:
    virtual ~Emitter() = default;

    /// Those that may be allocated, as bits. A call may change any of them.
    virtual uint32_t registers(vir::Bank bank) const = 0;

    virtual void begin_function() = 0;
    /// `scalars_used` has a bit for each scalar register that the function wrote.
    virtual void end_function(int frame_bytes, uint32_t scalars_used) = 0;

    /// One side is a register. Leaves the result of `compare` alone.
    virtual void move(const Place& to, const Place& from, int bytes) = 0;
    /// Anything but Copy and the structure of ifs and loops.
    virtual void emit(const vir::Inst& inst, const Placed& places) = 0;

    virtual Label new_label() = 0;
    virtual void bind(Label label, bool is_hot_loop) = 0;
    virtual void compare(const Place& a, const Place& b) = 0;
    virtual void jump(Label label) = 0;
    /// Jumps if whether the last comparison met the condition is `holds`.
    virtual void jump(vir::Condition condition, bool holds, Label label) = 0;
};

}  // namespace mh::backend
