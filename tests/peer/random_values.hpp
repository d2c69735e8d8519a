// Random arithmetic. Every intermediate value is an output, so the first one that differs names the faulty operation.
#pragma once

#include "peer/draft.hpp"

namespace peer {

using namespace Halide;

class RandomValues {
public:
    explicit RandomValues(Draft& draft) : draft_(draft) {}

    Func output() {
        constexpr int kInputs = 4, kOperations = 14;
        for (int i = 0; i < kInputs; ++i) keep(input());
        using Form = Term (RandomValues::*)();
        const std::vector<Form> forms = {
            &RandomValues::mixed, &RandomValues::mixed,      &RandomValues::with_literal, &RandomValues::bitwise,
            &RandomValues::shift, &RandomValues::conversion, &RandomValues::unary,        &RandomValues::same_typed,
            &RandomValues::blend, &RandomValues::choice,     &RandomValues::with_literal};
        for (int i = 0; i < kOperations; ++i) keep((this->*draft_.pick(forms))());
        record(approximate(), 1e-4);

        Func f("values");
        f(x_, y_) = Tuple(outputs_);
        const int lanes = draft_.pick<int>({1, 4, 8, 16});
        if (lanes > 1) f.vectorize(x_, lanes);
        draft_.note("lanes: ", lanes);
        return f;
    }

private:
    Term record(const Term& term, double tolerance) {
        const std::string name = text("v", outputs_.size());
        draft_.note(name_of(term.expr.type()), " ", name, " = ", term.text);
        draft_.labels.push_back({name, "", {}, {}, tolerance});
        outputs_.push_back(term.expr);
        return {term.expr, name};
    }

    /// Floats are exact, and are kept far from infinity.
    void keep(Term term) {
        const bool is_float = term.expr.type().is_float();
        term.expr = strict_float(term.expr);
        term = record(term, 0);
        if (is_float) term.expr = clamp(term.expr, -1e9f, 1e9f);
        pool_.push_back(term);
    }

    Type any_type() {
        return draft_.pick<Type>(
            {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32), UInt(64), Int(64), Float(32), Float(64)});
    }
    Term input() {
        const Type type = any_type();
        Expr bits = draft_.bits(90, 40)(x_, y_);
        if (type.is_float()) return {cast(type, cast<int16_t>(bits)) / 8, "input"};
        return {reinterpret(type, cast(UInt(type.bits()), bits)), "input"};
    }

    /// Out of its range a float has no defined conversion.
    static Term as(const Type& type, const Term& a) {
        if (a.expr.type() == type) return a;
        if (a.expr.type().is_float() && !type.is_float()) {
            return {saturating_cast(type, a.expr), text("saturating_cast<", name_of(type), ">(", a.text, ")")};
        }
        return {cast(type, a.expr), text(name_of(type), "(", a.text, ")")};
    }
    Term number() {
        const Term a = draft_.pick(pool_);
        return a.expr.type().is_bool() ? as(UInt(8), a) : a;
    }
    Term integer() {
        const Term a = number();
        return a.expr.type().is_float() ? as(Int(16), a) : a;
    }
    /// Small enough that no sum or product overflows, where the result is of a type that does not wrap.
    static Term tamed(const Term& a, bool is_signed) {
        if (!is_signed || a.expr.type().is_float() || a.expr.type().bits() < 32) return a;
        return {a.expr % 30011 - (a.expr.type().is_int() ? 15000 : 0), text("small(", a.text, ")")};
    }
    int literal(const Type& type) {
        const int value = draft_.one_in(2) ? 1 << draft_.below(7) : draft_.between(1, 127);
        return !type.is_uint() && draft_.one_in(3) ? -value : value;
    }

    template <typename A, typename B>
    Term binary(const A& a, const std::string& a_text, const B& b, const std::string& b_text, bool may_divide) {
        const auto infix = [&](const Expr& e, const char* op) { return Term{e, text(a_text, " ", op, " ", b_text)}; };
        switch (draft_.below(may_divide ? 12 : 8)) {
            case 0: return infix(a + b, "+");
            case 1: return infix(a - b, "-");
            case 2: return infix(a * b, "*");
            case 3: return infix(min(a, b), "min");
            case 4: return infix(max(a, b), "max");
            case 5: return infix(a < b, "<");
            case 6: return infix(a >= b, ">=");
            case 7: return infix(a == b, "==");
            case 8:
            case 9: return infix(a / b, "/");
            default: return infix(a % b, "%");
        }
    }
    Term mixed() {
        Term a = number(), b = number();
        const bool is_float = a.expr.type().is_float() || b.expr.type().is_float();
        const bool is_signed = !is_float && (a.expr.type().is_int() || b.expr.type().is_int());
        a = tamed(a, is_signed);
        b = tamed(b, is_signed);
        return binary(a.expr, a.text, b.expr, b.text, !is_float);
    }
    Term with_literal() {
        Term a = number();
        const Type type = a.expr.type();
        a = tamed(a, type.is_int());
        const int n = literal(type);
        switch (draft_.below(5)) {
            case 0: return binary(n, text(n), a.expr, a.text, !type.is_float());
            case 1: return binary(a.expr, a.text, static_cast<float>(n) / 4, text(n, " / 4.0f"), false);
            default: return binary(a.expr, a.text, n, text(n), !type.is_float());
        }
    }
    Term bitwise() {
        const Term a = integer();
        const Term b = as(a.expr.type().with_bits(8 << draft_.below(4)), integer());
        switch (draft_.below(7)) {
            case 0: return {a.expr & b.expr, a.text + " & " + b.text};
            case 1: return {a.expr | b.expr, a.text + " | " + b.text};
            case 2: return {a.expr ^ b.expr, a.text + " ^ " + b.text};
            case 3: return {popcount(a.expr), "popcount " + a.text};
            case 4: return {count_leading_zeros(a.expr), "count_leading_zeros " + a.text};
            case 5: return {count_trailing_zeros(a.expr), "count_trailing_zeros " + a.text};
            default: return {~a.expr, "~" + a.text};
        }
    }
    Term shift() {
        const Term a = integer(), small = tamed(a, a.expr.type().is_int());
        const int places = draft_.below(a.expr.type().bits());
        // A signed count is from -3 to 4, and a negative one reverses the direction.
        Term count = as(draft_.pick<Type>({UInt(8), Int(8), UInt(16), Int(32)}), integer());
        count = {count.expr % 8 - (count.expr.type().is_int() ? 3 : 0), text("count(", count.text, ")")};
        switch (draft_.below(4)) {
            case 0: return {a.expr >> places, text(a.text, " >> ", places)};
            case 1: return {small.expr << places % 16, text(small.text, " << ", places % 16)};
            case 2: return {small.expr >> count.expr, small.text + " >> " + count.text};
            default: return {small.expr << count.expr, small.text + " << " + count.text};
        }
    }
    Term conversion() {
        const Term a = number();
        const Type type = any_type();
        if (type.is_float() || draft_.one_in(2)) return as(type, a);
        return {saturating_cast(type, a.expr), "saturating_cast " + a.text};
    }
    Term unary() {
        const Term a = number(), small = tamed(a, a.expr.type().is_int());
        switch (draft_.below(9)) {
            case 0: return {-small.expr, "-" + small.text};
            case 1: return {floor(a.expr), "floor " + a.text};
            case 2: return {ceil(a.expr), "ceil " + a.text};
            case 3: return {round(a.expr), "round " + a.text};
            case 4: return {trunc(a.expr), "trunc " + a.text};
            case 5: return {clamp(a.expr, 3, 100), "clamp(" + a.text + ", 3, 100)"};
            case 6: return {pow(small.expr, 2), "pow(" + small.text + ", 2)"};
            default: return a.expr.type().is_uint() ? as(Int(8), a) : Term{abs(a.expr), "abs " + a.text};
        }
    }
    Term same_typed() {
        const Type type = draft_.pick<Type>({UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32)});
        const Term a = as(type, number()), b = as(type, number());
        const auto call = [&](const Expr& e, const char* f) {
            return Term{e, text(f, "(", a.text, ", ", b.text, ")")};
        };
        switch (draft_.below(9)) {
            case 0: return call(saturating_add(a.expr, b.expr), "saturating_add");
            case 1: return call(saturating_sub(a.expr, b.expr), "saturating_sub");
            case 2: return call(halving_add(a.expr, b.expr), "halving_add");
            case 3: return call(rounding_halving_add(a.expr, b.expr), "rounding_halving_add");
            case 4: return call(widening_mul(a.expr, b.expr), "widening_mul");
            case 5: return call(widening_sub(a.expr, b.expr), "widening_sub");
            default: return call(absd(a.expr, b.expr), "absd");
        }
    }
    Term blend() {
        const Type type = draft_.pick<Type>({UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32)});
        const Term a = as(type, number()), b = as(type, number());
        Term weight = as(UInt(8 << draft_.below(3)), number());
        if (type.bits() < 32 && draft_.one_in(3)) {
            weight = {cast<float>(weight.expr % 65) / 64, text("fraction(", weight.text, ")")};
        }
        return {lerp(a.expr, b.expr, weight.expr), text("lerp(", a.text, ", ", b.text, ", ", weight.text, ")")};
    }
    Term choice() {
        const Term a = number(), b = as(a.expr.type(), number()), c = number();
        const int n = literal(a.expr.type());
        const std::string names = text("(", a.text, ", ", b.text, ", ", c.text, ", ", n, ")");
        if (draft_.one_in(2)) return {select(c.expr > 9 && a.expr != b.expr, a.expr, n), "select" + names};
        return {select(c.expr <= 9, a.expr, !(a.expr < b.expr) || c.expr > 99, b.expr, n), "multiway select" + names};
    }
    /// An operation whose last bits Halide leaves open.
    Term approximate() {
        const Term a = as(Int(8), integer());
        const Expr v = cast<float>(a.expr) / 64;
        const auto call = [&](const Expr& e, const char* f) { return Term{e, text(f, " of ", a.text, " / 64")}; };
        switch (draft_.below(9)) {
            case 0: return call(sin(v) + cos(v), "sin and cos");
            case 1: return call(exp(v), "exp");
            case 2: return call(log(v + 3), "log");
            case 3: return call(sqrt(v + 2), "sqrt");
            case 4: return call(pow(v + 3, v), "pow");
            case 5: return call(atan2(v, v * v - 1), "atan2");
            case 6: return call(tanh(v), "tanh");
            case 7: return call(v % -0.5f + v % 0.25f, "%");
            default: return call(lerp(v, 1 / (v + 3), 0.3f), "lerp");
        }
    }

    Draft& draft_;
    Var x_{"x"}, y_{"y"};
    std::vector<Term> pool_;
    std::vector<Expr> outputs_;
};

}  // namespace peer
