// Constant bounds on values.
#pragma once

#include <algorithm>

#include "minihalide/type.hpp"

namespace mh::ir {

__extension__ using Wide = __int128;

/// Coordinates, sizes and addresses: 64-bit integers that never come near overflow, so that they obey plain algebra.
/// The odd width keeps them apart from int64, which wraps.
constexpr Type kIndex = Int(63);

/// Bits that a value occupies in a register or in memory.
constexpr int width_of(Type type) { return 8 * type.bytes(); }

/// Every value lies in [lo, hi]. A float's bounds are rounded outwards to integers.
struct Range {
    Wide lo = 0, hi = 0;
    bool may_be_nan = false;

    bool within(const Range& other) const { return lo >= other.lo && hi <= other.hi && !may_be_nan; }
    Wide magnitude() const { return std::max(-lo, hi); }
};

/// Stands for infinity in a float's range.
constexpr Wide kUnbounded = Wide{1} << 100;

constexpr Range range_of(Type type) {
    if (type.is_float()) return {-kUnbounded, kUnbounded, true};
    if (type.is_uint()) return {0, (Wide{1} << type.bits()) - 1};
    return {-(Wide{1} << (type.bits() - 1)), (Wide{1} << (type.bits() - 1)) - 1};
}

inline bool fits(const Range& range, Type type) { return range.within(range_of(type)); }

inline Range hull(const Range& a, const Range& b) {
    return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), a.may_be_nan || b.may_be_nan};
}

/// Of integers. Where there is none, no value occurs, and any range is true.
inline Range intersection(const Range& a, const Range& b) {
    const Wide lo = std::max(a.lo, b.lo);
    return {lo, std::max(lo, std::min(a.hi, b.hi))};
}

/// The narrowest integer type that holds the range, unsigned if it can be.
inline Type narrowest_type(const Range& range) {
    const Type::Code code = range.lo < 0 ? Type::Int : Type::UInt;
    int bits = 8;
    while (bits < 64 && !fits(range, Type(code, bits))) bits *= 2;
    return {code, bits};
}

}  // namespace mh::ir
