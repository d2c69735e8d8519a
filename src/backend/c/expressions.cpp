// Each op's exact meaning, in C that never overflows a signed type.
#include <cmath>
#include <cstdio>

#include "arith/expand.hpp"
#include "backend/c/printer.hpp"
#include "ir/evaluate.hpp"
#include "ir/index.hpp"
#include "ir/traverse.hpp"
#include "support/error.hpp"

namespace mh::backend::c {
namespace {

using ir::Expr;

std::string cast(Type type, const std::string& value) { return concat("(", name_of(type), ")", value); }

std::string integer_literal(Type type, int64_t word) {
    if (type == UInt(64)) return cast(type, std::to_string(static_cast<uint64_t>(word)) + "ul");
    if (type == UInt(32)) return concat(static_cast<uint32_t>(word), "u");
    const char* suffix = type == Int(64) ? "l" : "";
    // The most negative number is no literal.
    return word < 0 ? concat("(", word + 1, suffix, " - 1)") : concat(word, suffix);
}

std::string real_literal(Type type, double value) {
    char digits[40];
    std::snprintf(digits, sizeof digits, type.bits() == 32 ? "(%af)" : "(%a)", value);
    // A locale may have another decimal point.
    for (char& c : digits) c = c == ',' ? '.' : c;
    return digits;
}

std::string literal(Expr e) {
    if (!e->type.is_float()) return integer_literal(held_type(e), e->value);
    const double value = ir::word_to_real(e->type, e->value);
    if (std::isfinite(value)) return real_literal(e->type, value);
    return concat(e->type.bits() == 32 ? "as_float(" : "as_double(", integer_literal(UInt(e->type.bits()), e->value),
                  ")");
}

// The type that holds all of an operation's operands and its result.
Type common_type(Expr e) {
    const auto is_small = [](Expr each) { return each->type.is_bool() || fits(each, Int(32)); };
    if (is_small(e) && std::all_of(e->args.begin(), e->args.end(), is_small)) return Int(32);
    return e[0]->type == ir::kIndex ? Int(64) : e[0]->type.bits() < 32 ? Int(32) : e[0]->type;
}

Type stored_type(Type type) { return type == ir::kIndex ? Int(64) : type; }

bool is_plain_division(Expr e) { return e[0]->range.lo >= 0 && e[1]->range.lo > 0; }

}  // namespace

std::string Printer::value(Expr e) {
    uses_doubles |= e->type == Float(64);
    if (is_const(e)) return literal(e);
    if (e->op == Op::Var) return concat("v", e->value);
    if (const std::string* known = find(e->id * uint64_t{2})) return *known;
    if (is_given(e)) return given(e);
    if (e->op == Op::Result) {
        if (!is_printed(e[0])) {
            e[0]->op == Op::Loop ? iterate({e[0]}) : guard(e[0]);
            remember(e[0]->id * uint64_t{2}, "");
        }
        return cast(held_type(e), concat("r", e[0]->id, "_", e->value));
    }
    const bool is_division = (e->op == Op::Div || e->op == Op::Mod) && !e->type.is_float();
    const bool is_basic = is_division ? is_plain_division(e) : e->op == Op::Cast && !e[0]->type.is_float();
    if (const Expr expansion = is_basic ? Expr() : arith::expand(e))
        return remember(e->id * uint64_t{2}, value(expansion, held_type(e)));
    if (e->op == Op::Cast && !e->wraps && !e[0]->type.is_float() && held_type(e) == held_type(e[0])) return value(e[0]);
    return define(e, formula(e));
}

std::string Printer::value(Expr e, Type type) { return held_type(e) == type ? value(e) : cast(type, value(e)); }

std::string Printer::formula(Expr e) {
    switch (e->op) {
        case Op::Load: return element(e[0], e[1], e->type) + (e->type.is_bool() ? " != 0" : "");
        case Op::Sum:
            return cast(held_type(e), concat("(", sum(e, UInt(held_type(e).bits()), held_type(e) == Int(32)), ")"));
        case Op::Cast:
        case Op::Reinterpret: return conversion(e);
        case Op::Select: {
            const std::string condition = value(e[0]), a = value(e[1], held_type(e)), b = value(e[2], held_type(e));
            return concat(condition, " ? ", a, " : ", b);
        }
        default: return e[0]->type.is_float() ? real(e) : integer(e);
    }
}

std::string Printer::real(Expr e) {
    std::string operands[3];
    for (size_t i = 0; i < e->args.size(); ++i) operands[i] = value(e[i]);
    const auto& [a, b, c] = operands;
    // NVIDIA's compiler would use its own min(a, 0) and max(a, -0), which give the other zero.
    const bool is_min = e->op == Op::Min;
    if ((is_min || e->op == Op::Max) && is_const(e[1]) && ir::word_to_real(e->type, e[1]->value) == 0 &&
        (e[1]->value == 0) == is_min) {
        const std::string least = real_literal(e->type, e->type.bits() == 32 ? 0x1p-149 : 0x1p-1074);
        return concat(a, is_min ? " <= -" : " >= ", least, " ? ", a, " : ", b);
    }
    switch (e->op) {
        case Op::Min: return concat(a, " < ", b, " ? ", a, " : ", b);
        case Op::Max: return concat(a, " > ", b, " ? ", a, " : ", b);
        case Op::Abs: return concat("fabs(", a, ")");
        case Op::Round: return concat("rint(", a, ")");
        case Op::Fma: return concat("fma(", a, ", ", b, ", ", c, ")");
        default:
            return e->args.size() == 1 ? concat(mh::name_of(e->op), "(", a, ")")
                                       : concat(a, " ", mh::name_of(e->op), " ", b);
    }
}

std::string Printer::integer(Expr e) {
    const Type type = stored_type(e[0]->type), bits = UInt(std::max(type.bits(), 32));
    Type work = common_type(e);
    if (e->op == Op::Popcount || e->op == Op::Clz) {
        const std::string low = cast(bits, cast(UInt(type.bits()), value(e[0])));
        return concat(mh::name_of(e->op), "(", low, ") - ", e->op == Op::Clz ? bits.bits() - type.bits() : 0);
    }
    if (e->op == Op::Shl || e->op == Op::Shr) {
        if (e->op == Op::Shl || !e[1]->range.within({0, 31}))
            work = e->op == Op::Shl || type.is_uint() ? bits : Int(bits.bits());
        const std::string a = value(e[0], work), count = value(e[1], Int(32));
        return cast(type, concat("(", a, " ", mh::name_of(e->op), " (", count, " & ", type.bits() - 1, "))"));
    }
    const bool is_ring = e->op == Op::Add || e->op == Op::Sub || e->op == Op::Mul;
    if (is_ring && e->wraps) work = bits;
    if (e->op == Op::Div || e->op == Op::Mod) work = UInt(work.bits());
    if (e->op == Op::MulHigh) work = type;
    const std::string a = value(e[0], work), b = value(e[1], work);
    switch (e->op) {
        case Op::Min:
        case Op::Max: return concat(mh::name_of(e->op), "(", a, ", ", b, ")");
        case Op::MulHigh: return concat("mul_hi(", a, ", ", b, ")");
        case Op::Absd: {
            const std::string x = cast(UInt(work.bits()), a), y = cast(UInt(work.bits()), b);
            return concat(a, " < ", b, " ? ", y, " - ", x, " : ", x, " - ", y);
        }
        default: break;
    }
    const std::string result = concat(a, " ", mh::name_of(e->op), " ", b);
    return is_ring && e->wraps ? cast(type, concat("(", result, ")")) : result;
}

std::string Printer::conversion(Expr e) {
    const Type from = stored_type(e[0]->type), to = stored_type(e->type);
    std::string a = value(e[0]);
    if (e->op == Op::Reinterpret && from.is_float() != to.is_float()) {
        if (to.is_float()) return concat(to.bits() == 32 ? "as_float(" : "as_double(", cast(UInt(to.bits()), a), ")");
        return cast(to, concat(to.bits() == 32 ? "as_uint(" : "as_ulong(", a, ")"));
    }
    if (from.is_float() && !to.is_float()) {
        const Type whole = Int((to.bits() > 32 || to == UInt(32)) && !fits(e[0], Int(32)) ? 64 : 32);
        const std::string limit = real_literal(from, std::ldexp(1.0, whole.bits() - 1));
        a = fits(e[0], whole) ? cast(whole, a)
                              : concat("(fabs(", a, ") < ", limit, " ? ", cast(whole, a), " : ",
                                       integer_literal(whole, whole.lowest()), ")");
    }
    return to.is_bool() ? concat("(", a, " & 1) != 0") : cast(to, a);
}

// What the caller can work out is left to it, as one term.
std::string Printer::sum(Expr e, Type type, bool only_low_bits) {
    ir::Linear given_part;
    std::string total;
    const auto add = [&](Expr term, int64_t weight) {
        const std::string name = only_low_bits ? low_bits(term) : value(term, type);
        total += concat(weight < 0 ? " - " : " + ", name);
        if (std::abs(weight) != 1) total += " * " + integer_literal(type, std::abs(weight));
    };
    for (size_t i = 0; i < e->args.size(); ++i) {
        is_given(e[i]) ? void(given_part.add(e[i], e->weights[i])) : add(e[i], e->weights[i]);
    }
    if (!given_part.terms.empty()) add(given_part.build(*e->builder), 1);
    return integer_literal(type, e->value) + total;
}

// Sums and products need no more of their operands than of themselves.
std::string Printer::low_bits(Expr e) {
    const bool is_ring = e->op == Op::Sum || (e->op == Op::Mul && e->type == ir::kIndex);
    if (!is_ring || is_given(e) || held_type(e) == Int(32)) return value(e, UInt(32));
    const uint64_t key = e->id * uint64_t{2} + 1;
    if (const std::string* known = find(key)) return *known;
    std::string result = e->op == Op::Sum ? sum(e, UInt(32), true) : low_bits(e[0]);
    if (e->op == Op::Mul) result += " * " + low_bits(e[1]);
    line(concat("const u32 o", e->id, " = ", result, ";"));
    return remember(key, concat("o", e->id));
}

std::string Printer::offset(Expr e) {
    return wide_offsets_ || held_type(e) == Int(32) ? value(e) : cast(Int(32), low_bits(e));
}

void Printer::iterate(ir::LoopView loop) {
    // A C compiler would not move a whole loop out of another.
    ir::Dependence is_inside(loop.counter());
    std::vector<Expr> body{loop.condition()};
    for (size_t i = 0; i < loop.carried(); ++i) {
        is_inside.add(loop.variable(i));
        body.push_back(loop.next(i));
    }
    visit(body, [&](Expr e) {
        if (e->op == Op::Result && e[0]->op == Op::Loop && !is_inside(e)) value(e);
        return e->op != Op::Result && is_inside(e);
    });

    const std::string begin = value(loop.begin()), end = value(loop.end()), step = concat("s", loop.loop->id);
    const auto state = [&](size_t i) { return concat("r", loop.loop->id, "_", i); };
    for (size_t i = 0; i < loop.carried(); ++i) {
        const std::string initial = value(loop.initial(i));
        line(concat(name_of(held_type(loop.variable(i))), " ", state(i), " = ", initial, ";"));
    }
    const bool is_small = held_type(loop.begin()) == Int(32) && held_type(loop.end()) == Int(32);
    open(concat("for (", is_small ? "i32 " : "i64 ", step, " = ", begin, "; ", step, " < ", end, "; ++", step, ")"));
    line("const " + declaration(loop.counter(), step));
    for (size_t i = 0; i < loop.carried(); ++i) line("const " + declaration(loop.variable(i), state(i)));
    if (!is_const(loop.condition(), 1)) line(concat("if (!", value(loop.condition()), ") break;"));
    for (size_t i = 0; i < loop.carried(); ++i) line(concat(state(i), " = ", value(loop.next(i)), ";"));
    close();
}

void Printer::guard(Expr e) {
    const auto results = static_cast<size_t>(e->value);
    for (size_t i = results + 1; i < e->args.size(); ++i) value(e[i]);
    const std::string condition = value(e[0]);
    for (size_t i = 0; i < results; ++i) line(concat(name_of(held_type(e[i + 1])), " r", e->id, "_", i, " = 0;"));
    open(concat("if (", condition, ")"));
    for (size_t i = 0; i < results; ++i) line(concat("r", e->id, "_", i, " = ", value(e[i + 1]), ";"));
    close();
}

}  // namespace mh::backend::c
