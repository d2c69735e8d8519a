#include "random/flow_formulas.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"
#include "support/operations.hpp"

namespace mh::test {
namespace {

/// -1 for a constant border.
int64_t inside(int64_t x, int64_t size, int border) {
    if (x >= 0 && x < size) return x;
    if (border == BORDER_CONSTANT) return -1;
    if (border == BORDER_REPLICATE || size == 1) return x < 0 ? 0 : size - 1;
    const int64_t period = border == BORDER_WRAP ? size : border == BORDER_REFLECT ? 2 * size : 2 * size - 2;
    const int64_t phase = (x % period + period) % period;
    return phase < size ? phase : period - phase - (border == BORDER_REFLECT ? 1 : 0);
}

Formula apply(const Operation& operation, std::vector<Formula> operands) {
    const Type type = operands[0].type;
    std::array<std::string, 3> texts;
    for (size_t i = 0; i < operands.size(); ++i) texts[i] = operands[i].text;
    const Expr sample = scalar(type, 0);
    const Type result = operation.build(type, sample, sample, sample).type();
    // Shared, or each level would copy all those below it.
    const auto parts = std::make_shared<const std::vector<Formula>>(std::move(operands));
    return {result, "(" + operation.show(type, texts) + ")",
            [=, &operation](const Tracing& tracing) {
                std::array<Expr, 3> exprs;
                for (size_t i = 0; i < parts->size(); ++i) exprs[i] = (*parts)[i].trace(tracing);
                return operation.build(type, exprs[0], exprs[1], exprs[2]);
            },
            [=, &operation](const Running& running) {
                std::array<int64_t, 3> words{};
                for (size_t i = 0; i < parts->size(); ++i) words[i] = (*parts)[i].run(running);
                return operation.plain(type, result, words);
            }};
}

int64_t converted_word(Type from, Type to, int64_t word) {
    if (!from.is_float()) return word_from_wide(to, wide_of(from, word));
    const double real = real_of(from, word);
    if (to.is_float()) return word_from_real(to, real);
    const Wide whole = std::isnan(real) ? 0 : static_cast<Wide>(std::clamp(real, -0x1p70, 0x1p70));
    return word_from_wide(to, saturated(to, whole));
}

}  // namespace

int64_t Grid::read(int64_t x, int64_t y, int channel) const {
    x = inside(x, width, border);
    y = inside(y, height, border);
    return x < 0 || y < 0 ? 0 : words[(channel * int64_t{height} + y) * width + x];
}

void Grid::store(int64_t x, int64_t y, int channel, int64_t word) {
    if (x >= 0 && x < width && y >= 0 && y < height) words[(channel * int64_t{height} + y) * width + x] = word;
}

Formula given(const Value& value, int64_t word) {
    return {value.type(), value.text, [expr = value.expr](const Tracing&) { return expr; },
            [word](const Running&) { return word; }};
}

Formula number(Type type, int64_t word) {
    const std::string digits = show(type, word);
    return given({constant(type, word), type == Int(32) ? digits : concat(short_name(type), "(", digits, ")")}, word);
}

Formula variable_at(size_t place, Type type) {
    return {type, concat("v", place),
            [place](const Tracing& tracing) {
                const Tracing::Variable& variable = tracing.variables[place];
                return variable.local ? Expr(*variable.local) : variable.fixed;
            },
            [place](const Running& running) { return running.variables[place][0]; }};
}

Formula apply(const char* name, const std::vector<Formula>& operands) {
    for (const Operation& operation : operations()) {
        if (operation.name == std::string_view(name)) return apply(operation, operands);
    }
    MH_UNREACHABLE();
}

Formula convert(const Formula& formula, Type type) {
    const Type from = formula.type;
    if (from == type) return formula;
    if (type.is_bool()) return apply("not_equal", {formula, number(from, 0)});
    const bool saturates = from.is_float() && !type.is_float();
    return {type, concat(short_name(type), saturates ? "_sat(" : "(", formula.text, ")"),
            [=, trace = formula.trace](const Tracing& tracing) {
                return saturates ? saturating_cast(type, trace(tracing)) : cast(type, trace(tracing));
            },
            [=, run = formula.run](const Running& running) { return converted_word(from, type, run(running)); }};
}

Formula FormulaGenerator::uniform(Type type, int value) {
    const int64_t word = word_from_wide(type, value);
    const Formula fixed = number(type, word);
    return choices_.percent(25) ? given({make_scalar_(type, word), "param(" + fixed.text + ")"}, word) : fixed;
}

Formula FormulaGenerator::variable(Type preferred) {
    std::vector<int> weights = {1};
    for (const FlowVariable& each : variables_) {
        const bool is_readable = each.use != FlowVariable::Accumulated && (each.size == 0 || nesting_ < 2);
        weights.push_back(is_readable ? (each.type == preferred ? 30 : 10) * (each.use == FlowVariable::Free ? 2 : 1)
                                      : 0);
    }
    const int place = choices_.weighted(weights) - 1;
    if (place < 0) return uniform(preferred, 1);
    const FlowVariable chosen = variables_[place];
    if (chosen.size == 0) return variable_at(place, chosen.type);
    const Formula at = index(chosen.size);
    return {chosen.type, concat("v", place, "[", at.text, "]"),
            [=](const Tracing& tracing) { return Expr((*tracing.variables[place].array)[at.trace(tracing)]); },
            [=](const Running& running) {
                return running.variables[place][std::clamp<int64_t>(at.run(running), 0, chosen.size - 1)];
            }};
}

Formula FormulaGenerator::read() {
    ++nesting_;
    const Formula result = read_();
    --nesting_;
    return result;
}

Formula FormulaGenerator::make(Type type, int depth) {
    const Choices::Scope scope(choices_, 'f');
    const int inner = depth > 0 ? 1 : 0;
    return convert(choices_.one_of<Formula>({
                       {6, [&] { return uniform(type, choices_.around_zero(20)); }},
                       {24, [&] { return variable(type); }},
                       {nesting_ == 0   ? 20
                        : nesting_ == 1 ? 6
                                        : 0,
                        [&] { return read(); }},
                       {inner * 70, [&] { return operation(type, depth, nullptr); }},
                       {inner * 8, [&] { return make(random_type(choices_), depth - 1); }},
                   }),
                   type);
}

Formula FormulaGenerator::operation(Type type, int depth, const Formula* first) {
    std::vector<int> weights;
    for (const Operation& each : operations()) {
        const std::string_view name = each.name;
        const bool is_usable = each.takes(type) && each.has_plain_form(type) && !(first && each.arity() == 1);
        weights.push_back(!is_usable ? 0 : name == "add" || name == "subtract" ? 25 : name == "bit_xor" ? 8 : 1);
    }
    const Operation& chosen = operations()[choices_.weighted(weights)];
    std::vector<Formula> operands;
    for (int i = 0; i < chosen.arity(); ++i) operands.push_back(first && i == 0 ? *first : make(type, depth - 1));
    const Formula result = apply(chosen, operands);
    // A bare product might become part of a fused multiply-add.
    if (chosen.name != std::string_view("multiply_floats") && chosen.name != std::string_view("divide_floats"))
        return result;
    return apply("min", {result, number(type, word_from_wide(type, 1000000))});
}

Formula FormulaGenerator::combined(const Formula& first) {
    // A long formula makes its arm worth a branch.
    const int depth = choices_.weighted({50, 30, 12, 0, 8});
    if (choices_.percent(35)) return convert(operation(first.type, depth + 1, &first), first.type);
    return apply(first.type.is_bool() ? "bit_xor" : "add", {first, make(first.type, depth)});
}

Formula FormulaGenerator::below(int count) {
    return apply("modulo", {make(Int(32), choices_.percent(25) ? 1 : 0), number(Int(32), count)});
}

Formula FormulaGenerator::index(int size) {
    const Choices::Scope scope(choices_, 'x');
    ++nesting_;
    const Formula result = choices_.one_of<Formula>({
        {3, [&] { return number(Int(32), choices_.below(size)); }},
        {3, [&] { return below(size); }},
        // The scalar keeps it from being a constant, which would have to exist.
        {1,
         [&] {
             return apply("subtract", {below(size + 2), given({make_scalar_(Int(32), 1), "param(1)"}, 1)});
         }},
    });
    --nesting_;
    return result;
}

Formula FormulaGenerator::near(const Formula& centre) {
    const Choices::Scope scope(choices_, 'x');
    const auto moved = [&](const Formula& offset) { return apply("add", {centre, offset}); };
    return choices_.one_of<Formula>({
        {10, [&] { return centre; }},
        {6, [&] { return moved(uniform(Int(32), choices_.around_zero(3))); }},
        {4, [&] { return moved(convert(variable(Int(32)), Int(32))); }},
        {2, [&] { return moved(below(5)); }},
        {1,
         [&] {
             return apply("subtract", {uniform(Int(32), choices_.below(40)), centre});
         }},
        {1, [&] { return below(choices_.between(1, 40)); }},
        {1, [&] { return make(Int(32), 0); }},
    });
}

Formula FormulaGenerator::condition() {
    const Choices::Scope scope(choices_, 'q');
    const auto compare = [&](const Formula& a, const Formula& b) {
        return apply(choices_.among<const char*>({"less", "greater_or_equal", "equal", "not_equal", "greater"}),
                     {a, b});
    };
    const auto join = [&](const char* name) {
        const Formula first = condition();
        return apply(name, {first, condition()});
    };
    return choices_.one_of<Formula>({
        {8,
         [&] {
             const Formula a = variable(Int(32));
             return a.type.is_bool() ? a : compare(a, uniform(a.type, choices_.below(20)));
         }},
        {6,
         [&] {
             const Type type = random_type(choices_);
             const Formula a = make(type, choices_.below(2));
             return type.is_bool() ? a : compare(a, make(type, 0));
         }},
        // Rare enough for whole vectors to agree.
        {3,
         [&] {
             return apply("equal", {below(choices_.among({2, 3, 7, 41})), number(Int(32), 1)});
         }},
        {1, [&] { return uniform(Bool(), choices_.below(2)); }},
        {1, [&] { return join("logical_and"); }},
        {1, [&] { return join("logical_or"); }},
    });
}

}  // namespace mh::test
