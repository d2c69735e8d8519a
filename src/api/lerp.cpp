#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// The weight as an unsigned type whose greatest value means one.
Expr fixed_point_weight(Type type, const Expr& weight) {
    const Type from = weight.type();
    if (from.is_float()) {
        const Type exact = type.bits() == 32 || from.bits() == 64 ? Float(64) : Float(32);
        return cast(type, cast(exact, weight) * type.highest());
    }
    if (from.bits() >= type.bits()) return cast(type, weight / (from.highest() / type.highest()));
    return cast(type, weight) * (type.highest() / from.highest());
}

Expr lerp_integers(const Expr& zero, const Expr& one, const Expr& weight) {
    const int bits = zero.type().bits();
    const Type type = UInt(bits), wide = type.widen();
    // Flipping the sign bit maps a signed type onto the unsigned one, in order.
    const Expr flip = make_const(type, zero.type().lowest());
    const auto widened = [&](const Expr& end) { return cast(wide, cast(type, end) ^ flip); };
    const Expr share = fixed_point_weight(type, weight);
    const Expr sum =
        widened(zero) * cast(wide, ~share) + widened(one) * cast(wide, share) + (uint64_t{1} << (bits - 1));
    // This divides by 2^bits - 1.
    return cast(zero.type(), cast(type, (sum + (sum >> bits)) >> bits) ^ flip);
}

}  // namespace

Expr lerp(const Expr& if_zero, const Expr& if_one, const Expr& weight, SourceLocation where) {
    const auto [first, second] = api::match_choices(if_zero, if_one, "lerp", where);
    const Expr zero(first), one(second);
    const Type type = first->type, weight_type = api::node_of(weight, "lerp", where)->type;
    if (!weight_type.is_float() && !weight_type.is_uint()) {
        fail(where, "the weight of lerp must be a float or unsigned, but ", api::describe(weight.node()), ". Cast it.");
    }
    if (type.is_float()) {
        const Type real = type.bits() == 64 ? type : Float(32);
        const Expr share =
            weight_type.is_float() ? cast(real, weight) : cast(real, weight) / cast(real, weight_type.max());
        return cast(type, cast(real, zero) * (1 - share) + cast(real, one) * share);
    }
    if (type.bits() > 32) {
        fail(where, "lerp takes floats, or integers of at most 32 bits, but ", api::describe(first),
             ". Cast both ends.");
    }
    if (const auto constant = graph::as_float(weight.node()); constant && !(*constant >= 0 && *constant <= 1)) {
        fail(where, "between integers the weight of lerp must lie in [0, 1], but it is ", *constant,
             ". To go beyond the ends, cast them to float.");
    }
    if (!type.is_bool()) return lerp_integers(zero, one, weight);
    return select(weight_type.is_float() ? weight > 0.5F : weight > weight_type.highest() / 2, one, zero);
}

}  // namespace mh
