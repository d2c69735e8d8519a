// Softmax and its kin, and the normalizations that measure their own input.
#include "groups.hpp"

namespace mh::dnn {
namespace {

/// Before opset 13, all the axes from `axis` on count as one.
AxisSet softmax_axes(const Operation& operation) {
    const int rank = float_input(operation, 1).rank();
    if (operation.node.opset < 13) return axes_from(axis_of(operation.integer("axis", rank > 1 ? 1 : 0), rank), rank);
    return 1U << axis_of(operation.integer("axis", -1), rank);
}

Expr inverse(const Expr& value) { return 1 / value; }

/// The elements less the greatest of their group, so that no power overflows.
Formula shifted_of(Groups& groups) {
    const Formula greatest = groups.fold("greatest", Fold::Max, [&](const Index& at) { return groups.element(at); });
    return [&groups, greatest](const Index& at) { return groups.element(at) - greatest(at); };
}

Expr probability(Groups& groups, const Index& index) {
    const Formula shifted = shifted_of(groups);
    const Formula power = groups.per_element("power", [&](const Index& at) { return exp(shifted(at)); });
    return power(index) * groups.fold("factor", Fold::Sum, power, inverse)(index);
}

// The greatest element's own power of 1 stays out of the sum, where it would swallow what little the others add.
Expr log_probability(Groups& groups, const Index& index) {
    const Formula shifted = shifted_of(groups);
    const Formula ties =
        groups.fold("ties", Fold::Sum, [&](const Index& at) { return select(shifted(at) == 0, 1, 0); });
    const Formula others = groups.fold("others", Fold::Sum, [&](const Index& at) {
        const Expr below = shifted(at);
        return select(below == 0, 0, exp(below));
    });
    const Formula logarithm = groups.per_group("logarithm", [&](const Index& at) {
        const Expr excess = others(at) + (ties(at) - 1), total = excess + 1;
        return select(total == 1, excess, log(total) * (excess / (total - 1)));
    });
    return shifted(index) - logarithm(index);
}

Tensors softmax(const Operation& operation) {
    const AxisSet axes = softmax_axes(operation);
    const Tensor& input = stored(operation[0]);
    const auto define = operation.node.op == "LogSoftmax" ? log_probability : probability;
    return {grouped(input.type(), input.shape(), input, axes, {}, define)};
}

Tensors hardmax(const Operation& operation) {
    const AxisSet axes = softmax_axes(operation);
    const Tensor& input = stored(operation[0]);
    const Formula place = [=](const Index& index) {
        Expr flat = 0;
        for (int axis = 0; axis < input.rank(); ++axis) {
            if ((axes >> axis & 1) != 0) flat = flat * input.extent(axis) + index[axis];
        }
        return flat;
    };
    return {grouped(input.type(), input.shape(), input, axes, {}, [=](Groups& groups, const Index& index) {
        return select(place(index) == groups.place_of_extreme(Fold::Max, false, place)(index), 1.0F, 0.0F);
    })};
}

/// (input - mean) / sqrt(variance + epsilon), over some axes.
struct Standardizing {
    AxisSet axes = 0;
    float epsilon = 0;
    /// False if the mean is taken as 0.
    bool is_centered = true;
    /// So many neighbouring channels share their statistics.
    int channels = 1;
    /// It is added to the deviation, and not to the variance.
    float floor = 0;
};

struct Moments {
    Formula mean, inverse_deviation;
};

/// `finish` of the mean of a term.
Formula mean_of(Groups& groups, int channels, const std::string& name, const Formula& term,
                const Groups::Finish& finish) {
    const Groups::Finish of_total = [&](const Expr& total) {
        const Expr mean = total / make_const(total.type(), groups.count() * channels);
        return finish ? finish(mean) : mean;
    };
    if (channels == 1) return groups.fold(name, Fold::Sum, term, of_total);
    groups.compute_whole();
    const Formula totals = groups.fold(name + "_of_channel", Fold::Sum, term);
    return groups.per_group(name, [&](const Index& index) {
        const Line channel = [&](const Expr& i) { return totals(with(index, 1, index[1] / channels * channels + i)); };
        return of_total(folded(Fold::Sum, channels, channel));
    });
}

// The variance takes a second pass, since the mean of the squares would cancel against the square of the mean.
Moments moments_of(Groups& groups, const Standardizing& how) {
    Moments moments;
    moments.mean = [](const Index&) { return Expr(0.0F); };
    if (how.is_centered) {
        moments.mean = mean_of(groups, how.channels, "mean", [&](const Index& at) { return groups.element(at); }, {});
    }
    const Formula square = [&](const Index& at) { return pow(groups.element(at) - moments.mean(at), 2); };
    moments.inverse_deviation = mean_of(groups, how.channels, "inverse_deviation", square, [&](const Expr& variance) {
        const Expr deviation = sqrt(variance + how.epsilon);
        return inverse(how.floor == 0 ? deviation : deviation + how.floor);
    });
    return moments;
}

/// Then times the first of `affine` and plus the second, where it has them. Both are broadcast to the input.
Tensor standardized(const Tensor& input, const Standardizing& how, Type type, const Tensors& affine) {
    Tensors others = {stored(input)};
    for (const Tensor& tensor : affine) {
        if (!tensor.type().is_float() || broadcast_shape(input.shape(), tensor.shape()) != input.shape()) {
            fail("a scale or bias of ", tensor.type(), " and shape ", tensor.shape(), " does not fit the input of ",
                 input.type(), " and shape ", input.shape());
        }
        others.push_back(stored(tensor));
    }
    const auto define = [=](Groups& groups, const Index& index) {
        const Moments moments = moments_of(groups, how);
        Expr value = (working(input(index)) - moments.mean(index)) * moments.inverse_deviation(index);
        if (!affine.empty()) value = value * affine[0].broadcast(index);
        return affine.size() > 1 ? value + affine[1].broadcast(index) : value;
    };
    return grouped(type, input.shape(), joined(input, how.axes), how.axes, others, define);
}

Tensors normalize_layer(const Operation& operation) {
    const Tensor& input = float_input(operation, 1);
    Standardizing how;
    how.axes = axes_from(axis_of(operation.integer("axis", -1), input.rank()), input.rank());
    how.epsilon = operation.real("epsilon", 1e-5F);
    how.is_centered = operation.node.op == "LayerNormalization";
    Tensors affine = {operation[1]};
    if (operation.has(2)) affine.push_back(operation[2]);
    Tensors results = {standardized(input, how, (how.is_centered ? input : operation[1]).type(), affine)};
    const Shape shape = without(input.shape(), how.axes);
    for (size_t output = 1; output < operation.node.outputs.size(); ++output) {
        if (input.size() == 0 && size_of(shape) > 0) fail("the input ", input.shape(), " has no element to measure");
        const Type type = type_from_onnx(operation.integer("stash_type", 1));
        results.push_back(grouped(type, shape, input, how.axes, {}, [=](Groups& groups, const Index& index) {
            const Moments moments = moments_of(groups, how);
            return output == 1 ? moments.mean(index) : moments.inverse_deviation(index);
        }));
    }
    return results;
}

/// A list with a number for each `repeats` channels, as a tensor that broadcasts to the input.
Tensor along_channels(const Tensor& list, const Tensor& input, int repeats) {
    const Shape wanted = {input.extent(1) / repeats};
    if (list.shape() != wanted) fail("the scale and the bias must have shape ", wanted, ", not ", list.shape());
    Shape shape(input.rank() - 1, 1);
    shape[0] = input.extent(1);
    return formula(list.type(), shape, {}, {list}, [=](const Index& index) { return list({index[0] / repeats}); });
}

Tensors normalize_channels(const Operation& operation) {
    const Tensor& input = float_input(operation, 2);
    Standardizing how;
    how.axes = axes_from(2, input.rank());
    how.epsilon = operation.real("epsilon", 1e-5F);
    if (operation.node.op == "GroupNormalization") {
        const int groups = extent_of(operation.integer("num_groups"), "num_groups", 1);
        if (input.extent(1) % groups != 0) fail(groups, " groups do not divide ", input.extent(1), " channels");
        how.channels = std::max(input.extent(1) / groups, 1);
    }
    // Opset 18 has one scale and bias for each group.
    const int repeats = operation.node.opset < 21 && operation[1].size() != input.extent(1) ? how.channels : 1;
    const Tensors affine = {along_channels(operation[1], input, repeats), along_channels(operation[2], input, repeats)};
    return {standardized(input, how, input.type(), affine)};
}

Tensors normalize_mean_and_variance(const Operation& operation) {
    const Tensor& input = float_input(operation);
    Standardizing how;
    how.axes = axis_set(operation.integers("axes", {0, 2, 3}), input.rank());
    if (how.axes == 0) how.axes = axes_from(0, input.rank());
    how.floor = operation.real("epsilon", 1e-9F);
    return {standardized(input, how, input.type(), {})};
}

Tensors normalize_length(const Operation& operation) {
    const Tensor& input = stored(float_input(operation, 1));
    const AxisSet axes = 1U << axis_of(operation.integer("axis", -1), input.rank());
    const int power = static_cast<int>(operation.integer("p", 2));
    return {grouped(input.type(), input.shape(), input, axes, {}, [=](Groups& groups, const Index& index) {
        const Formula term = [&](const Index& at) { return pow(abs(groups.element(at)), power); };
        const Groups::Finish finish = [&](const Expr& total) { return select(total == 0, 1, root_of(total, power)); };
        return groups.element(index) / groups.fold("length", Fold::Sum, term, finish)(index);
    })};
}

}  // namespace

Operators normalization_operators() {
    return {
        {"Softmax", softmax, Operator::Plain, "axis"},
        {"LogSoftmax", softmax, Operator::Plain, "axis"},
        {"Hardmax", hardmax, Operator::Plain, "axis"},
        {"LayerNormalization", normalize_layer, Operator::Plain, "axis epsilon stash_type", 0, 3},
        {"RMSNormalization", normalize_layer, Operator::Plain, "axis epsilon stash_type"},
        {"InstanceNormalization", normalize_channels, Operator::Plain, "epsilon"},
        {"GroupNormalization", normalize_channels, Operator::Plain, "epsilon num_groups stash_type"},
        {"MeanVarianceNormalization", normalize_mean_and_variance, Operator::Plain, "axes epsilon"},
        {"LpNormalization", normalize_length, Operator::Plain, "axis p=1|2"},
    };
}

}  // namespace mh::dnn
