// How a number or an address follows the counter of a v_for, which tells where an access ends in the tail.
#pragma once

#include "ir/builder.hpp"
#include "simd/tape.hpp"

namespace mh::simd {

struct Drift {
    /// What it gains with each step of the loop, and the constant that was added after the counter.
    int64_t span = 0, position = 0;
    /// Whether each of those is known.
    bool has_span = true, has_position = true;

    static constexpr Drift unknown() { return {0, 0, false, false}; }
    bool is_still() const { return has_span && span == 0; }
    bool moves_like(const Drift& other) const { return has_span == other.has_span && span == other.span; }
};

/// What a variable holds.
struct Held {
    ir::Expr value;
    Drift drift;
};

/// Of a step on numbers, whose result has this type.
Drift drift_of(Step step, Type type, const std::vector<Held>& in);

/// How many bytes are left from an address on, when `active` items are left of a step of `stride`. It is null if the
/// address does not move. The access covers `extent` bytes, in elements of `element` bytes.
ir::Expr bytes_left(const Drift& address, int64_t extent, int element, ir::Expr active, int64_t stride,
                    SourceLocation where);

}  // namespace mh::simd
