#include "simd/drift.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mh::simd {
namespace {

// Products of these cannot overflow.
bool is_small(int64_t number) { return number >= INT32_MIN && number <= INT32_MAX; }

Drift scaled(Drift drift, int64_t factor, int64_t divisor) {
    if (!is_small(factor) || !is_small(drift.span) || divisor <= 0 || drift.span % divisor != 0)
        return Drift::unknown();
    drift.span = drift.span * factor / divisor;
    drift.has_position &= is_small(drift.position) && drift.position % divisor == 0;
    drift.position = drift.has_position ? drift.position * factor / divisor : 0;
    return drift;
}

Drift sum(const Held& a, const Held& b, int sign, bool is_address) {
    const auto as_term = [](const Held& term, bool is_base) {
        if (!term.drift.is_still()) return term.drift;
        const bool is_constant = is_const(term.value) && is_small(term.value->value);
        return is_constant ? Drift{0, term.value->value} : Drift{0, 0, true, is_base};
    };
    const Drift left = is_address && a.drift.is_still() ? Drift{} : as_term(a, true);
    const Drift right = scaled(as_term(b, false), sign, 1);
    return {left.span + right.span, left.position + right.position, left.has_span && right.has_span,
            left.has_position && right.has_position};
}

}  // namespace

Drift drift_of(Step step, Type type, const std::vector<Held>& in) {
    if (std::all_of(in.begin(), in.end(), [](const Held& held) { return held.drift.is_still(); })) return {};
    if (type.is_float() || type.bits() < 32) return Drift::unknown();
    if (step == Step::Cast) return in[0].drift;
    if (step == Step::Add || step == Step::Sub) return sum(in[0], in[1], step == Step::Add ? 1 : -1, type.is_handle());
    if (step == Step::Mul && is_const(in[0].value)) return scaled(in[1].drift, in[0].value->value, 1);
    if (in.size() != 2 || !is_const(in[1].value)) return Drift::unknown();
    const bool shifts = step == Step::Shl || step == Step::Shr;
    const int64_t by = shifts ? int64_t{1} << std::clamp<int64_t>(in[1].value->value, 0, 32) : in[1].value->value;
    if (step == Step::Mul || step == Step::Shl) return scaled(in[0].drift, by, 1);
    return step == Step::Div || step == Step::Shr ? scaled(in[0].drift, 1, by) : Drift::unknown();
}

ir::Expr bytes_left(const Drift& address, int64_t extent, int element, ir::Expr active, int64_t stride,
                    SourceLocation where) {
    if (address.is_still()) return {};
    if (!address.has_span || address.span < 0 || address.span % element != 0)
        fail(where, "in a v_for, a vector's address must be fixed or grow with the counter, as p + 3 * x does; ",
             "otherwise its end is not known. Use loop() for other addresses.");
    if (extent > address.span)
        fail(where, "this access covers ", extent / element, " elements, but a step of the v_for only ",
             address.span / element, ". Make the step larger.");
    // An access that fills the step may lie at any distance, as the taps of a filter do.
    const int64_t position = extent == address.span ? 0 : address.position;
    if (extent < address.span &&
        (!address.has_position || position % extent != 0 || position < 0 || position >= address.span))
        fail(where, "this access covers ", extent / element, " of a step's ", address.span / element,
             " elements, so what is added after the counter must be a constant multiple of ", extent / element,
             " that says which. Add any other offset to the pointer first, as in p + 1 + x.");
    const int64_t elements = address.span / element;
    const ir::Expr left =
        elements % stride == 0 ? active * (elements / stride) : (active * elements + (stride - 1)) / stride;
    return left * element - position;
}

}  // namespace mh::simd
