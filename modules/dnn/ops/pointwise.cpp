// Operators that compute each element from those at the same place: arithmetic, logic, activations and casts.
#include <algorithm>
#include <cfloat>

#include "arguments.hpp"
#include "formulas.hpp"
#include "minihalide/fixed_point.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"

namespace mh::dnn {
namespace {

/// The elements of the inputs, and after them the attributes, all of one type.
using Values = const std::vector<Expr>&;

enum Types : uint8_t { kFloats = 1, kIntegers = 2, kBools = 4, kNumbers = kFloats | kIntegers, kAll = 7 };
constexpr int kAnyCount = 0;

struct Parameter {
    const char* name = nullptr;
    float usual = 0;
};

/// An operator that is no more than its formula.
struct Rule {
    const char* name;
    int inputs;
    Types types;
    Expr (*value)(Values);
    const char* attributes = "";
    Parameter parameters[2] = {};
};

// min and max give their second argument if either is NaN, so the order of the arguments below matters.
Expr between(const Expr& x, const Expr& lowest, const Expr& highest) { return min(highest, max(lowest, x)); }
Expr unit_clipped(const Expr& x) { return between(x, make_zero(x.type()), make_one(x.type())); }
Expr leaky(Values x) { return select(x[0] < 0, x[0] * x[1], x[0]); }
Expr elu(const Expr& x, const Expr& exponent, const Expr& alpha) {
    return select(x < 0, exp(exponent) * alpha - alpha, x);
}

Expr sum(Values x) {
    Expr result = x[0];
    for (size_t i = 1; i < x.size(); ++i) result = result + x[i];
    return result;
}

Expr extreme(Values x, bool is_least) {
    Expr result = x[0];
    for (size_t i = 1; i < x.size(); ++i) {
        const Expr next = is_least ? min(result, x[i]) : max(result, x[i]);
        result = next.type().is_float() ? select(is_nan(result), result, next) : next;
    }
    return result;
}

Expr sign(Values x) {
    const Expr one = make_one(x[0].type());
    return select(x[0] > 0, one, select(x[0] < 0, -one, x[0]));
}

Expr shrink(Values x) {
    return select(x[0] < -x[2], x[0] + x[1], select(x[0] > x[2], x[0] - x[1], make_zero(x[0].type())));
}

// clang-format off
constexpr Rule kRules[] = {
    {"Add", 2, kNumbers, sum},
    {"Sub", 2, kNumbers, [](Values x) { return x[0] - x[1]; }},
    {"Mul", 2, kNumbers, [](Values x) { return x[0] * x[1]; }},
    {"Div", 2, kNumbers, [](Values x) { return x[0].type().is_float() ? x[0] / x[1] : div_round_to_zero(x[0], x[1]); }},
    {"Neg", 1, kNumbers, [](Values x) { return -x[0]; }},
    {"Abs", 1, kNumbers, [](Values x) { return cast(x[0].type(), abs(x[0])); }},
    {"Sign", 1, kNumbers, sign},
    {"Sum", kAnyCount, kNumbers, sum},
    {"Mean", kAnyCount, kFloats, [](Values x) { return sum(x) / static_cast<float>(x.size()); }},
    {"Min", kAnyCount, kNumbers, [](Values x) { return extreme(x, true); }},
    {"Max", kAnyCount, kNumbers, [](Values x) { return extreme(x, false); }},

    {"Equal", 2, kAll, [](Values x) { return x[0] == x[1]; }},
    {"Less", 2, kNumbers, [](Values x) { return x[0] < x[1]; }},
    {"LessOrEqual", 2, kNumbers, [](Values x) { return x[0] <= x[1]; }},
    {"Greater", 2, kNumbers, [](Values x) { return x[0] > x[1]; }},
    {"GreaterOrEqual", 2, kNumbers, [](Values x) { return x[0] >= x[1]; }},
    {"IsNaN", 1, kFloats, [](Values x) { return is_nan(x[0]); }},
    {"And", 2, kBools, [](Values x) { return x[0] && x[1]; }},
    {"Or", 2, kBools, [](Values x) { return x[0] || x[1]; }},
    {"Xor", 2, kBools, [](Values x) { return x[0] != x[1]; }},
    {"Not", 1, kBools, [](Values x) { return !x[0]; }},
    {"BitwiseAnd", 2, kIntegers, [](Values x) { return x[0] & x[1]; }},
    {"BitwiseOr", 2, kIntegers, [](Values x) { return x[0] | x[1]; }},
    {"BitwiseXor", 2, kIntegers, [](Values x) { return x[0] ^ x[1]; }},
    {"BitwiseNot", 1, kIntegers, [](Values x) { return ~x[0]; }},

    {"Floor", 1, kFloats, [](Values x) { return floor(x[0]); }},
    {"Ceil", 1, kFloats, [](Values x) { return ceil(x[0]); }},
    {"Round", 1, kFloats, [](Values x) { return round(x[0]); }},
    {"Reciprocal", 1, kFloats, [](Values x) { return 1 / x[0]; }},
    {"Sqrt", 1, kFloats, [](Values x) { return sqrt(x[0]); }},
    {"Exp", 1, kFloats, [](Values x) { return exp(x[0]); }},
    {"Expm1", 1, kFloats, [](Values x) { return exp_minus_one(x[0]); }},
    {"Log", 1, kFloats, [](Values x) { return log(x[0]); }},
    {"Log1p", 1, kFloats, [](Values x) { return log_one_plus(x[0]); }},
    {"Sin", 1, kFloats, [](Values x) { return sin(x[0]); }},
    {"Cos", 1, kFloats, [](Values x) { return cos(x[0]); }},
    {"Tan", 1, kFloats, [](Values x) { return tan(x[0]); }},
    {"Asin", 1, kFloats, [](Values x) { return asin(x[0]); }},
    {"Acos", 1, kFloats, [](Values x) { return acos(x[0]); }},
    {"Atan", 1, kFloats, [](Values x) { return atan(x[0]); }},
    {"Sinh", 1, kFloats, [](Values x) { return sinh(x[0]); }},
    {"Cosh", 1, kFloats, [](Values x) { return cosh(x[0]); }},
    {"Tanh", 1, kFloats, [](Values x) { return tanh(x[0]); }},
    {"Asinh", 1, kFloats, [](Values x) { return asinh(x[0]); }},
    {"Acosh", 1, kFloats, [](Values x) { return acosh(x[0]); }},
    {"Atanh", 1, kFloats, [](Values x) { return atanh(x[0]); }},
    {"Erf", 1, kFloats, [](Values x) { return error_function(x[0]); }},

    {"Relu", 1, kNumbers, [](Values x) { return max(0, x[0]); }},
    {"PRelu", 2, kNumbers, leaky},
    {"LeakyRelu", 1, kFloats, leaky, "alpha", {{"alpha", 0.01F}}},
    {"ThresholdedRelu", 1, kFloats, [](Values x) { return select(x[0] > x[1], x[0], 0); }, "alpha", {{"alpha", 1}}},
    {"Shrink", 1, kNumbers, shrink, "bias lambd", {{"bias", 0}, {"lambd", 0.5F}}},
    {"Sigmoid", 1, kFloats, [](Values x) { return times_sigmoid(make_one(x[0].type()), x[0]); }},
    {"Swish", 1, kFloats, [](Values x) { return times_sigmoid(x[0], x[0] * x[1]); }, "alpha", {{"alpha", 1}}},
    {"SwiGLU", 2, kFloats, [](Values x) { return times_sigmoid(x[0], x[0] * x[2]) * x[1]; }, "alpha", {{"alpha", 1}}},
    {"HardSigmoid", 1, kFloats, [](Values x) { return unit_clipped(x[0] * x[1] + x[2]); },
     "alpha beta", {{"alpha", 0.2F}, {"beta", 0.5F}}},
    {"HardSwish", 1, kFloats, [](Values x) { return x[0] * unit_clipped(x[0] * (1.0F / 6) + 0.5F); }},
    {"Elu", 1, kFloats, [](Values x) { return elu(x[0], x[0], x[1]); }, "alpha", {{"alpha", 1}}},
    {"Celu", 1, kFloats, [](Values x) { return elu(x[0], x[0] * (1 / x[1]), x[1]); }, "alpha", {{"alpha", 1}}},
    {"Selu", 1, kFloats, [](Values x) { return elu(x[0], x[0], x[1]) * x[2]; },
     "alpha gamma", {{"alpha", 1.6732632F}, {"gamma", 1.050701F}}},
    {"Softplus", 1, kFloats, [](Values x) { return softplus(x[0]); }},
    {"Softsign", 1, kFloats, [](Values x) { return x[0] / (1 + abs(x[0])); }},
    {"Mish", 1, kFloats, [](Values x) { return mish(x[0]); }},
};
// clang-format on

bool is_short_float(Type type) { return type.is_float() && type.bits() == 16; }

void require_types(const Tensor& tensor, Types types) {
    const Type type = tensor.type();
    if (!(types & (type.is_float() ? kFloats : type.is_bool() ? kBools : kIntegers))) fail("it takes no ", type);
}

/// Throws unless there are `count` inputs, all of the same one of these types.
void require_alike(const Operation& operation, size_t count, Types types) {
    require_inputs(operation, count, count);
    require_types(operation[0], types);
    for (const Tensor& input : operation.inputs) require_same_type(operation[0], input);
}

/// The formula of the inputs, in which floats of 16 bits are float32. It is a bool, or has the first input's type.
Tensors computed(const Tensors& inputs, const std::function<Expr(Values)>& value) {
    const auto widened = [value](std::vector<Expr> elements) {
        for (Expr& element : elements) {
            if (is_short_float(element.type())) element = cast<float>(element);
        }
        return value(elements);
    };
    std::vector<Expr> samples;
    for (const Tensor& input : inputs) samples.push_back(make_one(input.type()));
    const Type type = widened(samples).type().is_bool() ? Bool() : inputs[0].type();
    return {pointwise(type, inputs, [=](Values x) { return cast(type, widened(x)); })};
}

Tensors apply_rule(const Operation& operation) {
    const Rule& rule = *std::find_if(std::begin(kRules), std::end(kRules),
                                     [&](const Rule& other) { return operation.node.op == other.name; });
    require_alike(operation, rule.inputs == kAnyCount ? operation.inputs.size() : rule.inputs, rule.types);
    std::vector<float> numbers;
    for (const Parameter& parameter : rule.parameters) {
        if (parameter.name) numbers.push_back(operation.real(parameter.name, parameter.usual));
    }
    return computed(operation.inputs, [&rule, numbers](std::vector<Expr> x) {
        const Type type = x[0].type().is_float() ? x[0].type() : Float(64);
        if (!numbers.empty()) x[0] = cast(type, x[0]);
        for (const float number : numbers) x.push_back(make_const(type, number));
        return rule.value(x);
    });
}

Tensors clip(const Operation& operation) {
    require_inputs(operation, 1, operation.node.opset < 11 ? 1 : 3);
    require_types(operation[0], kNumbers);
    if (operation.node.opset < 11) {
        require_types(operation[0], kFloats);
        const float lowest = operation.real("min", -FLT_MAX), highest = operation.real("max", FLT_MAX);
        return computed({operation[0]}, [=](Values x) { return between(x[0], lowest, highest); });
    }
    Tensors inputs = {operation[0]};
    for (const int bound : {1, 2}) {
        if (!operation.has(bound)) continue;
        require_same_type(operation[0], operation[bound]);
        inputs.push_back(scalar_of(operation[bound], "a bound"));
    }
    return computed(inputs, [has_lowest = operation.has(1), has_highest = operation.has(2)](Values x) {
        const Expr raised = has_lowest ? max(x[1], x[0]) : x[0];
        return has_highest ? min(x.back(), raised) : raised;
    });
}

/// Gelu, and GeGLU, which has a factor.
Tensors gaussian_unit(const Operation& operation) {
    require_alike(operation, operation.node.op == "Gelu" ? 1 : 2, kFloats);
    const auto gate = operation.word("approximate") == "tanh" ? gelu_by_tanh : gelu;
    return computed(operation.inputs, [gate](Values x) { return x.size() == 1 ? gate(x[0]) : gate(x[0]) * x[1]; });
}

Tensors raise(const Operation& operation) {
    require_inputs(operation, 2, 2);
    for (const Tensor& input : operation.inputs) require_types(input, kNumbers);
    const Tensor& exponent = operation[1];
    const double known = exponent.is_constant() && exponent.size() == 1 ? reals_of(exponent)[0] : 0;
    return computed(operation.inputs, [known](Values x) {
        if (known == 0.5 && x[0].type().is_float()) return sqrt(x[0]);
        for (const int small : {1, 2, 3, 4}) {
            if (known == small) return pow(x[0], small);
        }
        return power(x[0], x[1]);
    });
}

Tensors modulo(const Operation& operation) {
    require_alike(operation, 2, kNumbers);
    const auto rest = operation.integer("fmod", 0) != 0 ? truncated_remainder : floored_remainder;
    return computed(operation.inputs, [rest](Values x) { return rest(x[0], x[1]); });
}

Tensors shift(const Operation& operation) {
    require_alike(operation, 2, kIntegers);
    if (!operation.find("direction")) fail("it needs the attribute 'direction'");
    const bool is_left = operation.word("direction") == "LEFT";
    return computed(operation.inputs, [is_left](Values x) { return shifted(x[0], x[1], is_left); });
}

Tensors find_infinities(const Operation& operation) {
    require_alike(operation, 1, kFloats);
    const Expr below(operation.integer("detect_negative", 1) != 0), above(operation.integer("detect_positive", 1) != 0);
    return computed(operation.inputs, [=](Values x) { return is_inf(x[0]) && select(x[0] < 0, below, above); });
}

Tensors choose(const Operation& operation) {
    require_inputs(operation, 3, 3);
    if (!operation[0].type().is_bool()) fail("its condition is ", operation[0].type(), ", but must be bool");
    require_same_type(operation[1], operation[2]);
    return {pointwise(operation[1].type(), operation.inputs, [](Values x) { return select(x[0], x[1], x[2]); })};
}

Tensors converted(const Tensor& tensor, Type type) {
    if (tensor.type() == type) return {tensor};
    return {pointwise(type, {tensor}, [type](Values x) { return type.is_bool() ? x[0] != 0 : cast(type, x[0]); })};
}

Tensors convert(const Operation& operation) {
    require_inputs(operation, 1, 1);
    return converted(operation[0], type_from_onnx(operation.integer("to")));
}

Tensors convert_like(const Operation& operation) {
    require_inputs(operation, 2, 2);
    return converted(operation[0], operation[1].type());
}

Tensors convert_bits(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const Type from = operation[0].type(), type = type_from_onnx(operation.integer("to"));
    if (from.bytes() != type.bytes()) fail(from, " and ", type, " differ in size");
    if (from.is_bool() || type.is_bool()) return converted(operation[0], type);
    return {pointwise(type, operation.inputs, [type](Values x) { return reinterpret(type, x[0]); })};
}

}  // namespace

Operators pointwise_operators() {
    constexpr auto kKind = Operator::Pointwise;
    Operators table = {
        {"Clip", clip, kKind, "min max"},
        {"Gelu", gaussian_unit, kKind, "approximate=none|tanh"},
        {"GeGLU", gaussian_unit, kKind, "approximate=none|tanh"},
        {"Pow", raise, kKind},
        {"Mod", modulo, kKind, "fmod=0|1"},
        {"BitShift", shift, kKind, "direction=LEFT|RIGHT"},
        {"IsInf", find_infinities, kKind, "detect_negative detect_positive"},
        {"Where", choose, kKind},
        // The values are the types that we have. The other attributes matter only for floats of 8 bits.
        {"Cast", convert, kKind, "to=1|2|3|4|5|6|7|9|10|11|12|13|16 saturate round_mode"},
        {"CastLike", convert_like, kKind, "saturate round_mode"},
        {"BitCast", convert_bits, kKind, "to=1|2|3|4|5|6|7|9|10|11|12|13|16"},
    };
    for (const Rule& rule : kRules) table.push_back({rule.name, apply_rule, kKind, rule.attributes});
    return table;
}

}  // namespace mh::dnn
