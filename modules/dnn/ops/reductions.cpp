// The Reduce operators, the global poolings, ArgMax, ArgMin, CumSum and CumProd.
#include "groups.hpp"
#include "minihalide/fixed_point.hpp"

namespace mh::dnn {
namespace {

enum class Term : uint8_t { Plain, Magnitude, Square, Power, Exponential };
enum class Ending : uint8_t { None, Mean, SquareRoot, Root, Logarithm };

struct Reduction {
    const char* name;
    Fold fold;
    Term term = Term::Plain;
    Ending ending = Ending::None;
};

constexpr Reduction kReductions[] = {
    {"ReduceSum", Fold::Sum},
    {"ReduceProd", Fold::Product},
    {"ReduceMin", Fold::Min},
    {"ReduceMax", Fold::Max},
    {"ReduceMean", Fold::Sum, Term::Plain, Ending::Mean},
    {"ReduceL1", Fold::Sum, Term::Magnitude},
    {"ReduceL2", Fold::Sum, Term::Square, Ending::SquareRoot},
    {"ReduceSumSquare", Fold::Sum, Term::Square},
    {"ReduceLogSum", Fold::Sum, Term::Plain, Ending::Logarithm},
    {"ReduceLogSumExp", Fold::Sum, Term::Exponential, Ending::Logarithm},
    {"GlobalAveragePool", Fold::Sum, Term::Plain, Ending::Mean},
    {"GlobalMaxPool", Fold::Max},
    {"GlobalLpPool", Fold::Sum, Term::Power, Ending::Root},
};

Expr term_of(const Reduction& reduction, const Expr& element, int power) {
    const bool needs_floats = reduction.ending > Ending::Mean && !element.type().is_float();
    Expr value = needs_floats ? cast<double>(element) : element;
    switch (reduction.term) {
        case Term::Magnitude: return cast(value.type(), abs(value));
        case Term::Square: return value * value;
        case Term::Power: return pow(abs(value), power);
        default: return value;
    }
}

Expr ending_of(const Reduction& reduction, const Expr& total, int count, int power) {
    const Expr divisor = make_const(total.type(), count);
    switch (reduction.ending) {
        case Ending::Mean: return total.type().is_float() ? total / divisor : div_round_to_zero(total, divisor);
        case Ending::SquareRoot: return sqrt(total);
        case Ending::Root: return root_of(total, power);
        case Ending::Logarithm: return log(total);
        default: return total;
    }
}

Expr reduce_groups(const Reduction& reduction, int power, Groups& groups, const Index& index) {
    const Formula term = [&](const Index& at) { return term_of(reduction, groups.element(at), power); };
    const Groups::Finish finish = [&](const Expr& total) { return ending_of(reduction, total, groups.count(), power); };
    if (reduction.term != Term::Exponential) return groups.fold("total", reduction.fold, term, finish)(index);
    // The greatest term becomes 1, so that none overflows.
    const Formula shift = groups.fold("greatest", Fold::Max, term, [](const Expr& greatest) {
        return select(is_finite(greatest), greatest, make_zero(greatest.type()));
    });
    const Formula exponential = [&](const Index& at) { return exp(term(at) - shift(at)); };
    return groups.fold("total", Fold::Sum, exponential, finish)(index) + shift(index);
}

/// The result keeps the axes, with an extent of 1.
Tensor reduced(const Operation& operation, AxisSet axes) {
    const Reduction* reduction = kReductions;
    while (operation.node.op != reduction->name) ++reduction;
    const int power = extent_of(operation.integer("p", 2), "p", 1);
    const Tensor& input = operation[0];
    const Type type = input.type();
    const Shape shape = without(input.shape(), axes);
    if (type.is_bool() && reduction->fold != Fold::Min && reduction->fold != Fold::Max) {
        fail("the input must have numbers, not bool");
    }
    if (input.size() == 0) {
        return formula(type, shape, {}, {}, [=](const Index&) {
            const Type terms = term_of(*reduction, make_zero(working_type(type)), power).type();
            return cast(type, ending_of(*reduction, neutral(reduction->fold, terms), 0, power));
        });
    }
    if (reduction->term == Term::Exponential) stored(input);
    return grouped(type, shape, joined(input, axes), axes, {},
                   [=](Groups& groups, const Index& index) { return reduce_groups(*reduction, power, groups, index); });
}

Tensors dropping_axes(const Operation& operation, const Tensor& result, AxisSet axes) {
    if (operation.integer("keepdims", 1) != 0 || axes == 0) return {result};
    Shape shape;
    for (int axis = 0; axis < result.rank(); ++axis) {
        if ((axes >> axis & 1) == 0) shape.push_back(result.extent(axis));
    }
    return {reshaped(result, shape)};
}

Tensors reduce(const Operation& operation) {
    const int rank = operation[0].rank();
    AxisSet axes = axis_set(operation.list(1, "axes"), rank);
    if (axes == 0 && operation.integer("noop_with_empty_axes", 0) == 0) axes = axes_from(0, rank);
    return dropping_axes(operation, reduced(operation, axes), axes);
}

Tensors pool_globally(const Operation& operation) {
    return {reduced(operation, axes_from(2, float_input(operation, 2).rank()))};
}

Tensors find_extreme(const Operation& operation) {
    const Tensor& input = stored(operation[0]);
    const int axis = axis_of(operation.integer("axis", 0), input.rank());
    const AxisSet axes = 1U << axis;
    if (input.extent(axis) == 0) fail("axis ", axis, " of the input ", input.shape(), " has no element to choose");
    const Fold fold = operation.node.op == "ArgMax" ? Fold::Max : Fold::Min;
    const bool takes_last = operation.integer("select_last_index", 0) != 0;
    const auto define = [=](Groups& groups, const Index& index) {
        return groups.place_of_extreme(fold, takes_last, [axis](const Index& at) { return at[axis]; })(index);
    };
    return dropping_axes(operation, grouped(Int(64), without(input.shape(), axes), input, axes, {}, define), axes);
}

void schedule_scan(Layer& layer, Func sums, const RDom& step, int axis, const Order& order) {
    if (machine().is_device) return;
    layer.schedule_plainly();
    sums.compute_root();
    std::vector<VarOrRVar> loops;
    for (const int other : order) loops.push_back(other == axis ? VarOrRVar(step) : layer.axes[other]);
    sums.update().reorder(loops);
    const int inner = innermost_of(order, layer.shape);
    if (inner < 0) return;
    sums.vectorize(layer.axes[inner], machine().lanes);
    if (inner != axis) sums.update().vectorize(layer.axes[inner], machine().lanes);
}

Tensors accumulate(const Operation& operation) {
    const Fold fold = operation.node.op == "CumSum" ? Fold::Sum : Fold::Product;
    const Tensor& input = operation[0];
    const std::vector<int64_t> axes = integers_of(operation[1]);
    if (axes.size() != 1) fail("the axis must be one number, not ", axes);
    if (input.type().is_bool()) fail("the input must have numbers, not bool");
    const int axis = axis_of(axes[0], input.rank()), last = input.extent(axis) - 1;
    const bool is_exclusive = operation.integer("exclusive", 0) != 0;
    const int back = operation.integer("reverse", 0) != 0 ? 1 : -1;
    if (input.size() == 0) return {input};
    return {anchored(input.type(), input.shape(), input.order(), {input}, [=](Layer& layer, const Index& index) {
        Func sums("sums");
        const auto at = [&](const Expr& position) {
            Index coordinates;
            for (const int other : input.order()) coordinates.push_back(other == axis ? position : index[other]);
            return sums(coordinates);
        };
        const Expr earlier = index[axis] + (is_exclusive ? back : 0), inside = clamp(earlier, 0, last);
        const Expr element = working(input(with(index, axis, inside)));
        at(index[axis]) = select(earlier == inside, element, neutral(fold, element.type()));
        const RDom step(1, last);
        const Expr position = back > 0 ? last - step : Expr(step);
        at(position) = combine(fold, at(position + back), at(position));
        layer.kind = "scan";
        layer.schedule = [=, &layer] { schedule_scan(layer, sums, step, axis, input.order()); };
        return cast(input.type(), at(index[axis]));
    })};
}

}  // namespace

Operators reduction_operators() {
    constexpr const char* kOfExtremes = "axis keepdims select_last_index";
    Operators operators = {
        {"ArgMax", find_extreme, Operator::Plain, kOfExtremes},
        {"ArgMin", find_extreme, Operator::Plain, kOfExtremes},
        {"CumSum", accumulate, Operator::Plain, "exclusive reverse", 1U << 1},
        {"CumProd", accumulate, Operator::Plain, "exclusive reverse", 1U << 1},
    };
    for (const Reduction& reduction : kReductions) {
        if (reduction.name[0] == 'R') {
            operators.push_back(
                {reduction.name, reduce, Operator::Plain, "axes keepdims noop_with_empty_axes", 1U << 1});
        } else {
            operators.push_back(
                {reduction.name, pool_globally, Operator::Plain, reduction.term == Term::Power ? "p" : ""});
        }
    }
    return operators;
}

}  // namespace mh::dnn
