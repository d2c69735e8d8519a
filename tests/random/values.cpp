#include "random/values.hpp"

#include <algorithm>

#include "random/flow_steps.hpp"
#include "support/error.hpp"
#include "support/operations.hpp"

namespace mh::test {
namespace {

Value cast_to(Type type, const Value& value) {
    if (value.type() == type) return value;
    return {cast(type, value.expr), concat(short_name(type), "(", value.text, ")")};
}

Value typed_constant(Type type, int64_t word) {
    return {constant(type, word), concat(short_name(type), "(", show(type, word), ")")};
}

/// Long formulas are rare, and so are those with no plain form, so that most of a program is ordinary arithmetic.
int weight_of(const Operation& operation, Type type) {
    if (!operation.takes(type)) return 0;
    if (!operation.has_plain_form(type)) return 1;
    const std::string text = operation.text;
    if (text == "a + b" || text == "a - b" || text == "a * b") return 30;
    return text.size() <= std::string("absd(a, b)").size() ? 5 : 2;
}

}  // namespace

std::string short_name(Type type) {
    return type.is_bool() ? "bool" : concat(type.is_float() ? "f" : type.is_int() ? "i" : "u", type.bits());
}

std::string joined(const std::vector<Value>& values) {
    std::string text;
    for (const Value& value : values) text += (text.empty() ? "" : ", ") + value.text;
    return text;
}

std::vector<Expr> exprs_of(const std::vector<Value>& values) {
    std::vector<Expr> exprs;
    exprs.reserve(values.size());
    for (const Value& value : values) exprs.push_back(value.expr);
    return exprs;
}

Value infix(const Value& a, const char* sign, Expr (*apply)(const Operand&, const Operand&), const Value& b) {
    return {apply(a.expr, b.expr), concat("(", a.text, " ", sign, " ", b.text, ")")};
}

Value int_constant(int value) { return {value, concat(value)}; }

Value int_argument(Choices& choices, int value, int percent_scalar, const MakeScalar& make) {
    if (!choices.percent(percent_scalar)) return int_constant(value);
    return {make(Int(32), value), concat("param(", value, ")")};
}

Type random_type(Choices& choices) {
    const Type types[] = {Int(32),  UInt(8), Int(16),  UInt(16),  Float(32), Int(8),
                          UInt(32), Int(64), UInt(64), Float(64), Bool()};
    return types[choices.weighted({18, 24, 12, 12, 14, 4, 5, 3, 3, 4, 2})];
}

Value ValueGenerator::make(Type type, int depth) {
    const Choices::Scope scope(choices_, 'v');
    const int inner = depth > 0 ? 1 : 0;
    const int coordinates = leaves_.coordinate ? 1 : 0;
    const int numbers = type.is_bool() ? 0 : 1;
    const Value value = choices_.one_of<Value>({
        {depth > 0 ? 12 : 60, leaves_.read},
        {coordinates * 4, leaves_.coordinate},
        {earlier_.empty() ? 0 : 8, [&] { return choices_.among(earlier_); }},
        {numbers * (depth > 0 ? 16 : 8), [&] { return weighted_sum(type); }},
        {inner * 45, [&] { return applied(type, depth, nullptr); }},
        {inner * (type.is_bool() ? 80 : 16), [&] { return make(random_type(choices_), depth - 1); }},
        {inner * 7, [&] { return selection(type, depth); }},
        {inner * coordinates * 4, [&] { return by_coordinate(type, depth); }},
        {leaves_.read_beside ? 25 : 0, [&] { return random_flow(choices_, leaves_, type); }},
    });
    // The text repeats what the expression shares.
    if (value.text.size() < 200) earlier_.push_back(value);
    return converted(value, type);
}

Value ValueGenerator::uniform(Type type) {
    const Choices::Scope scope(choices_, 'u');
    const int64_t word = choices_.one_of<int64_t>({
        {6, [&] { return word_from_wide(type, choices_.between(1, 12)); }},
        {2, [&] { return word_from_wide(type, choices_.around_zero(130)); }},
        {type.is_float() ? 6 : 0, [&] { return word_from_real(type, choices_.around_zero(40) / 7.0); }},
        {type.is_float() ? 0 : 1, [&] { return choices_.among(edge_words(type)); }},
        {1,
         [&] {
             Rng rng(choices_.below(1000));
             return random_word(type, rng);
         }},
    });
    const Value fixed = typed_constant(type, word);
    return choices_.percent(25) ? Value{leaves_.make_scalar(type, word), "param(" + fixed.text + ")"} : fixed;
}

Value ValueGenerator::converted(const Value& value, Type type) {
    const Type from = value.type();
    if (from == type) return value;
    const Choices::Scope scope(choices_, 'c');
    const bool to_integer = !type.is_float() && !type.is_bool() && !from.is_bool();
    const bool narrows = to_integer && !from.is_float() && type.bits() < from.bits();
    const auto saturate = [type](const Value& a) {
        return Value{saturating_cast(type, a.expr), concat(short_name(type), "_sat(", a.text, ")")};
    };
    const auto shifted = [&] {
        return infix(value, ">>", operator>>, typed_constant(from, from.bits() - type.bits() - choices_.below(2)));
    };
    return choices_.one_of<Value>({
        {10, [&] { return cast_to(type, value); }},
        {to_integer ? 2 : 0, [&] { return saturate(value); }},
        {to_integer && from.is_float() ? 6 : 0,
         [&] {
             return saturate({round(value.expr), "round(" + value.text + ")"});
         }},
        {narrows ? 2 : 0, [&] { return cast_to(type, shifted()); }},
        {narrows ? 1 : 0, [&] { return saturate(shifted()); }},
        {type.is_bool() ? 20 : 0, [&] { return infix(value, ">", operator>, uniform(from)); }},
        // Never from a float, whose NaNs differ between targets.
        {!from.is_float() && type.bits() == from.bits() ? 1 : 0,
         [&] {
             return Value{reinterpret(type, value.expr), concat("reinterpret<", type, ">(", value.text, ")")};
         }},
    });
}

Value ValueGenerator::combined(const Value& first, int depth) {
    const Type type = first.type();
    if (choices_.percent(45)) return converted(applied(type, depth + 1, &first), type);
    // A sum forgets nothing, so a step that is skipped or repeated shows in the result.
    const Value other = make(type, depth);
    return type.is_bool() ? infix(first, "^", operator^, other) : infix(first, "+", operator+, other);
}

Value ValueGenerator::applied(Type type, int depth, const Value* first) {
    std::vector<int> weights;
    for (const Operation& operation : operations()) {
        weights.push_back(first && operation.arity() == 1 ? 0 : weight_of(operation, type));
    }
    const Operation& operation = operations()[choices_.weighted(weights)];
    const int arity = operation.arity();
    const int uniform_place =
        arity > 1 && !type.is_bool() ? choices_.weighted({12, first ? 0 : 1, first ? 0 : 5}) - 1 : -1;
    std::array<Expr, 3> operands;
    std::array<std::string, 3> texts;
    for (int i = 0; i < arity; ++i) {
        const Value operand = first && i == 0 ? *first : i == uniform_place ? uniform(type) : make(type, depth - 1);
        operands[i] = operand.expr;
        texts[i] = operand.text;
    }
    const Value result{operation.build(type, operands[0], operands[1], operands[2]),
                       "(" + operation.show(type, texts) + ")"};
    // A bare comparison would reduce everything above it to two values.
    if (!result.type().is_bool() || type.is_bool()) return result;
    const Value otherwise = make(type, 0);
    return {select(result.expr, operands[0], otherwise.expr),
            concat("select(", result.text, ", ", texts[0], ", ", otherwise.text, ")")};
}

Value ValueGenerator::weighted_sum(Type type) {
    const std::vector<Value> taps = leaves_.taps();
    const Type from = taps[0].type();
    const Type widened = from.is_float() || from.bits() == 64 ? from : from.with_bits(std::max(16, 2 * from.bits()));
    const Type sum_type = choices_.among<Type>({type, widened, Int(32), type});
    const bool is_weighted = choices_.percent(65);
    Value sum;
    for (const Value& tap : taps) {
        Value term = cast_to(sum_type, tap);
        if (is_weighted) term = infix(term, "*", operator*, uniform(sum_type));
        sum = sum.expr.defined() ? infix(sum, "+", operator+, term) : term;
    }
    const auto number = [&](int value) { return typed_constant(sum_type, word_from_wide(sum_type, value)); };
    return choices_.one_of<Value>({
        {3, [&] { return sum; }},
        {1, [&] { return infix(sum, "/", operator/, number(choices_.between(2, 25))); }},
        {sum_type.is_float() ? 0 : 2,
         [&] {
             const int shift = choices_.between(1, 6);
             return infix(infix(sum, "+", operator+, number(1 << (shift - 1))), ">>", operator>>, number(shift));
         }},
    });
}

Value ValueGenerator::condition(int depth) {
    if (!leaves_.coordinate || !choices_.percent(40)) return make(Bool(), depth);
    const Value coordinate = leaves_.coordinate();
    const Value limit = int_argument(choices_, choices_.below(20), 30, leaves_.make_scalar);
    return choices_.one_of<Value>({
        {2, [&] { return infix(coordinate, "<", operator<, limit); }},
        {1, [&] { return infix(coordinate, ">=", operator>=, limit); }},
        {1, [&] { return infix(coordinate, "!=", operator!=, limit); }},
        {1, [&] { return infix(coordinate, "<=", operator<=, leaves_.coordinate()); }},
        {2,
         [&] { return infix(infix(coordinate, "%", operator%, int_constant(2)), "==", operator==, int_constant(0)); }},
    });
}

Value ValueGenerator::selection(Type type, int depth) {
    const std::vector<Value> parts = {condition(depth - 1), make(type, depth - 1), make(type, depth - 1)};
    return {select(parts[0].expr, parts[1].expr, parts[2].expr), "select(" + joined(parts) + ")"};
}

Value ValueGenerator::by_coordinate(Type type, int depth) {
    const Value coordinate = leaves_.coordinate();
    std::vector<Value> arms;
    choices_.repeat('m', 2, 4, [&] { arms.push_back(make(type, depth - 1)); });
    return {mux(coordinate.expr, exprs_of(arms)), concat("mux(", coordinate.text, ", {", joined(arms), "})")};
}

}  // namespace mh::test
