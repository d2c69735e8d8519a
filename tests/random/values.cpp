#include "random/values.hpp"

#include <algorithm>
#include <cmath>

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

Value called(const char* name, Expr result, const std::vector<Value>& operands) {
    return {std::move(result), concat(name, "(", joined(operands), ")")};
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
        {numbers * 3, [&] { return weighted_bytes(); }},
        {numbers * 2, [&] { return blend(); }},
        {numbers * 3, [&] { return rounded_dyadic(); }},
        {numbers * inner * 4, [&] { return regrouped_bytes(depth); }},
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

/// As in a conversion of colours.
Value ValueGenerator::weighted_bytes() {
    const std::vector<Value> taps = leaves_.taps();
    const int bits = choices_.between(7, 21);
    const int shift = choices_.percent(70) ? bits : choices_.between(1, 30);
    const bool has_signs = choices_.percent(50);
    const int unit = choices_.percent(20) ? 1 << choices_.below(7) : 1;
    Value sum = int_constant(choices_.percent(30) ? choices_.around_zero(1 << 24) : 1 << (shift - 1));
    for (size_t i = 0; i < 3; ++i) {
        const Value byte = converted(i < taps.size() ? taps[i] : leaves_.read(), UInt(8));
        const int weight = has_signs ? choices_.around_zero(1 << bits) : choices_.below(1 << bits);
        sum = infix(infix(cast_to(Int(32), byte), "*", operator*, int_constant(weight / unit * unit)), "+", operator+,
                    sum);
    }
    return infix(sum, ">>", operator>>, int_constant(shift));
}

/// a * w + b * (k - w), where w may also be negative or exceed k.
Value ValueGenerator::blend() {
    const Type narrow = choices_.among<Type>({UInt(8), UInt(8), Int(8), UInt(16), Int(16)});
    const Type wide = choices_.among<Type>({Int(32), Int(32), UInt(32), UInt(16), Int(16)});
    const int bits = choices_.between(1, 8);
    const auto number = [&](int value) { return typed_constant(wide, word_from_wide(wide, value)); };
    const Type byte_type = choices_.percent(10) ? Int(8) : UInt(8);
    const Value byte = converted(leaves_.read(), byte_type);
    const Value weight = infix(cast_to(wide, byte), ">>", operator>>, number(8 - bits));
    const Value rest = infix(number((1 << bits) - choices_.weighted({6, 3, 1})), "-", operator-, weight);
    const std::vector<Value> taps = leaves_.taps();
    const Value a = cast_to(wide, converted(taps[0], narrow));
    const Value b = cast_to(wide, converted(taps.back(), choices_.percent(20) ? Int(8) : narrow));
    const Value sum = infix(infix(a, "*", operator*, weight), "+", operator+, infix(rest, "*", operator*, b));
    if (choices_.percent(30)) return sum;
    return infix(infix(sum, "+", operator+, number(1 << (bits - 1))), ">>", operator>>, number(bits));
}

/// A float that is made of small integers and of constants with few binary digits, and so is often exact.
Value ValueGenerator::dyadic(int depth) {
    const Choices::Scope scope(choices_, 'd');
    const auto fraction = [&] {
        const int numerator = choices_.around_zero(choices_.percent(15) ? 300 : 9);
        const int bits = choices_.below(choices_.percent(15) ? 14 : 4);
        return typed_constant(Float(32), word_from_real(Float(32), std::ldexp(numerator, -bits)));
    };
    if (depth == 0) {
        const Value read = leaves_.read();
        return cast_to(Float(32), converted(read, choices_.among<Type>({UInt(8), UInt(8), UInt(8), Int(8), Int(16)})));
    }
    const Value a = dyadic(depth - 1);
    const Value b = choices_.percent(40) ? fraction() : dyadic(choices_.below(depth));
    const Value factor = fraction();
    const Value scaled = infix(a, "*", operator*, factor);
    return choices_.one_of<Value>({
        {4, [&] { return infix(scaled, "+", operator+, b); }},
        {3, [&] { return infix(b, "-", operator-, scaled); }},
        {2,
         [&] {
             return called("fma", fma(a.expr, factor.expr, b.expr), {a, factor, b});
         }},
        {1, [&] { return infix(scaled, "*", operator*, b); }},
        {1,
         [&] {
             return called("min", min(scaled.expr, b.expr), {scaled, b});
         }},
        {1,
         [&] {
             return called("max", max(scaled.expr, b.expr), {scaled, b});
         }},
        {1, [&] { return called("abs", abs(scaled.expr - b.expr), {infix(scaled, "-", operator-, b)}); }},
    });
}

Value ValueGenerator::rounded_dyadic() {
    const Value real = dyadic(choices_.between(1, 3));
    const Value whole = choices_.one_of<Value>({
        {2, [&] { return Value(real); }},
        {4, [&] { return called("round", round(real.expr), {real}); }},
        {2, [&] { return called("floor", floor(real.expr), {real}); }},
        {1, [&] { return called("ceil", ceil(real.expr), {real}); }},
    });
    return converted(whole, choices_.among<Type>({Int(32), Int(32), UInt(8), Int(16)}));
}

/// Whole bytes out of wider values, put together again as the factors of a dot product.
Value ValueGenerator::regrouped_bytes(int depth) {
    const Type wide = choices_.among<Type>({UInt(32), Int(32), UInt(16), Int(16), UInt(64)});
    const Type narrow =
        wide.bits() == 16 ? UInt(8) : choices_.among<Type>({UInt(8), UInt(8), Int(8), Int(16), UInt(16)});
    const Type sum_type = choices_.among<Type>({Int(32), Int(16), UInt(16)});
    Value whole = make(wide, depth - 1);
    Value sum;
    choices_.repeat('g', 1, 4, [&] {
        if (sum.expr.defined() && choices_.percent(30)) whole = make(wide, 0);
        const Value part = cast_to(
            narrow, infix(whole, ">>", operator>>, typed_constant(wide, int64_t{8} * choices_.below(wide.bytes()))));
        const Value term = infix(cast_to(sum_type, part), "*", operator*, uniform(sum_type));
        sum = sum.expr.defined()     ? infix(sum, "+", operator+, term)
              : choices_.percent(50) ? term
                                     : cast_to(sum_type, part);
    });
    return sum;
}

Value ValueGenerator::condition(int depth) {
    if (choices_.percent(8)) {
        const Value argument = int_argument(choices_, choices_.below(2), 100, leaves_.make_scalar);
        return infix(argument, ">", operator>, int_constant(0));
    }
    if (depth >= 0 && choices_.percent(12)) {
        const std::vector<Value> parts = {condition(-1), condition(-1)};
        return choices_.percent(50) ? infix(parts[0], "||", operator||, parts[1])
                                    : infix(parts[0], "&&", operator&&, parts[1]);
    }
    if (!leaves_.coordinate || !choices_.percent(50)) return make(Bool(), std::max(depth, 0));
    const Value coordinate = leaves_.coordinate();
    const Value limit =
        int_argument(choices_, choices_.below(choices_.percent(40) ? 150 : 20), 30, leaves_.make_scalar);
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
