#include "random/indices.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mh::test {
namespace {

/// An index that rises or falls steadily with another.
Index monotonic(Value value, const Index& inner, const std::function<int64_t(int64_t)>& apply) {
    return {std::move(value), [range = inner.range, apply](const Box& box) {
                const Interval ends = range(box);
                const int64_t first = apply(ends.min);
                const int64_t last = apply(ends.max);
                return Interval{std::min(first, last), std::max(first, last)};
            }};
}

Index scaled(const Index& index, const Value& factor, int by) {
    return monotonic(infix(index.value, "*", operator*, factor), index, [by](int64_t x) { return x * by; });
}

Index mirrored(const Index& index, int about) {
    return monotonic(infix(int_constant(about), "-", operator-, index.value), index,
                     [about](int64_t x) { return about - x; });
}

Index divided(const Index& index, const Value& divisor, int by) {
    return monotonic(infix(index.value, "/", operator/, divisor), index, [by](int64_t x) { return floor_div(x, by); });
}

Index remainder(const Value& value, int modulus) {
    return fixed_index(infix(value, "%", operator%, int_constant(modulus)), {0, modulus - 1});
}

class IndexGenerator {
public:
    IndexGenerator(Choices& choices, const IndexParts& parts) : choices_(choices), parts_(parts) {}

    Index make(int depth) {
        const Choices::Scope scope(choices_, 'i');
        const auto inner = [&] { return make(depth - 1); };
        const int nests = depth > 0 && !(parts_.variables.empty() && parts_.reduction_variables.empty()) ? 1 : 0;
        const int reduces = parts_.reduction_variables.empty() ? 0 : 1;
        const int has_data = parts_.data ? 1 : 0;
        const int plain = parts_.is_wild ? 1 : 8;
        return choices_.one_of<Index>({
            {parts_.variables.empty() ? 0 : plain * (depth == 2 ? 90 : 250), [&] { return variable(); }},
            {plain * reduces * (parts_.variables.empty() ? 100 : 15),
             [&] { return choices_.among(parts_.reduction_variables); }},
            {5, [&] { return uniform(choices_.around_zero(3), 20); }},
            {plain * nests * 40, [&] { return added(inner(), [&] { return uniform(choices_.around_zero(3), 10); }); }},
            {plain * nests * reduces * 70, [&] { return added(inner(), [&] { return reduction_offset(); }); }},
            {nests * (plain + 8), [&] { return resampled(inner(), scaled); }},
            {nests * (plain + 8), [&] { return resampled(inner(), divided); }},
            {nests * 3, [&] { return reversed(inner()); }},
            {nests * 3, [&] { return periodic(inner().value); }},
            {nests * 6, [&] { return clamped(inner()); }},
            {nests * 2, [&] { return added(inner(), inner); }},
            {nests * 2, [&] { return upsampled(inner()); }},
            {nests * has_data * 1,
             [&] {
                 return chosen({inner(), inner()});
             }},
            {has_data * (parts_.variables.empty() ? 50 : 4), [&] { return from_data(choices_.between(1, 12)); }},
            {nests * has_data * 2, [&] { return added(inner(), [&] { return from_data(3); }); }},
        });
    }

private:
    Value argument(int value, int percent_scalar) {
        return int_argument(choices_, value, percent_scalar, parts_.make_scalar);
    }

    Index variable() {
        return choices_.percent(parts_.is_wild ? 7 : 1) ? choices_.among(parts_.variables) : parts_.variables[0];
    }

    Index uniform(int value, int percent_scalar) {
        return fixed_index(argument(value, percent_scalar), {value, value});
    }

    /// The second is made here, and so after the first.
    static Index added(const Index& first, const std::function<Index()>& second) { return sum(first, second()); }

    Index reduction_offset() {
        const Index offset = choices_.among(parts_.reduction_variables);
        return choices_.percent(15) ? mirrored(offset, 0) : offset;
    }

    Index resampled(const Index& index, Index (*by)(const Index&, const Value&, int)) {
        const int factor = choices_.among({2, 2, 2, 2, 3, 3, 4, 5});
        return by(index, argument(factor, 8), factor);
    }

    Index reversed(const Index& index) { return mirrored(index, choices_.below(40)); }

    Index periodic(const Value& value) { return remainder(value, choices_.among({2, 3, 4, 5, 8, 17})); }

    /// The farther of the two samples around a point of an image that is twice as large.
    Index upsampled(const Index& index) {
        const Value two = int_constant(2);
        return shifted(sum(divided(index, two, 2), scaled(remainder(index.value, 2), two, 2)), -1);
    }

    Index clamped(const Index& index) {
        const int low = choices_.around_zero(3);
        const int high = low + choices_.below(40);
        const Value& x = index.value;
        const Value lowest = argument(low, 20);
        const Value highest = argument(high, 40);
        const auto limited = [&](Expr expr, const std::string& text, int64_t least, int64_t most) {
            return monotonic({std::move(expr), text}, index, [=](int64_t at) { return std::clamp(at, least, most); });
        };
        return choices_.one_of<Index>({
            {3,
             [&] {
                 return limited(clamp(x.expr, lowest.expr, highest.expr), "clamp(" + joined({x, lowest, highest}) + ")",
                                low, high);
             }},
            {1,
             [&] {
                 return limited(max(x.expr, lowest.expr), "max(" + joined({x, lowest}) + ")", low, INT32_MAX);
             }},
            {1,
             [&] {
                 return limited(min(x.expr, highest.expr), "min(" + joined({x, highest}) + ")", INT32_MIN, high);
             }},
        });
    }

    Index chosen(const std::vector<Index>& arms) {
        const Value test = infix(parts_.data(), ">", operator>, int_constant(9));
        return {{select(test.expr, arms[0].value.expr, arms[1].value.expr),
                 "select(" + joined({test, arms[0].value, arms[1].value}) + ")"},
                [a = arms[0].range, b = arms[1].range](const Box& box) { return hull(a(box), b(box)); }};
    }

    Index from_data(int extent) {
        const Value data = parts_.data();
        // Most data lies far outside the range, where a clamp alone would give only its two ends.
        const auto clamp_of = [&](const Value& value) {
            const int low = choices_.around_zero(2);
            const Value high = argument(low + extent - 1, 30);
            return fixed_index(
                {clamp(value.expr, low, high.expr), "clamp(" + joined({value, int_constant(low), high}) + ")"},
                {low, low + extent - 1});
        };
        const Value low_byte{cast<int>(cast<uint8_t>(data.expr)), "i32(u8(" + data.text + "))"};
        return choices_.one_of<Index>({
            {2, [&] { return clamp_of(data); }},
            {2, [&] { return clamp_of(remainder(data, extent + 2).value); }},
            {2, [&] { return remainder(data, extent); }},
            {1,
             [&] {
                 return fixed_index(infix(data, "&", operator&, int_constant(3)), {0, 3});
             }},
            {extent > 3 ? 1 : 0,
             [&] {
                 return fixed_index(infix(low_byte, ">>", operator>>, int_constant(4)), {0, 15});
             }},
            {extent > 9 ? 2 : 0,
             [&] {
                 return fixed_index(low_byte, {0, 255});
             }},
        });
    }

    Choices& choices_;
    const IndexParts& parts_;
};

}  // namespace

Interval hull(Interval a, Interval b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

double volume_of(const Box& box) {
    double volume = 1;
    for (const Interval& side : box) volume *= static_cast<double>(side.max - side.min + 1);
    return volume;
}

Index fixed_index(Value value, Interval range) {
    return {std::move(value), [range](const Box&) { return range; }};
}

Index variable_index(const Var& variable, int dimension) {
    return {{variable, variable.name()}, [dimension](const Box& box) { return box[dimension]; }};
}

Index sum(const Index& a, const Index& b) {
    return {infix(a.value, "+", operator+, b.value), [a = a.range, b = b.range](const Box& box) {
                return Interval{a(box).min + b(box).min, a(box).max + b(box).max};
            }};
}

Index shifted(const Index& index, int offset) {
    return offset == 0 ? index : sum(index, fixed_index(int_constant(offset), {offset, offset}));
}

Index random_index(Choices& choices, const IndexParts& parts) { return IndexGenerator(choices, parts).make(2); }

}  // namespace mh::test
