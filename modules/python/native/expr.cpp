// Types and Exprs, with Halide's meaning.
#include "expr.hpp"

#include <nanobind/stl/string.h>

#include <array>

#include "arrays.hpp"
#include "minihalide/fixed_point.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/special_values.hpp"

namespace mh::python {
namespace {

Expr constant(Type type, nb::handle number) {
    if (type.is_float() || PyFloat_Check(number.ptr())) return make_const(type, nb::cast<double>(nb::float_(number)));
    const auto word = PyLong_AsUnsignedLongLongMask(nb::int_(number).ptr());
    return type.is_int() ? make_const(type, static_cast<int64_t>(word)) : make_const(type, uint64_t{word});
}

using Binary = Expr (*)(const Operand&, const Operand&);
using Unary = Expr (*)(const Expr&, SourceLocation);

// A Python float is float32, but keeps its digits beside a float64.
Expr beside(Type other, nb::handle value) {
    return PyFloat_CheckExact(value.ptr()) && other == Float(64) ? constant(other, value) : to_expr(value);
}

template <typename... Handles>
std::array<Expr, sizeof...(Handles)> together(Handles... values) {
    const bool has_double = ((!PyFloat_CheckExact(values.ptr()) && to_expr(values).type() == Float(64)) || ...);
    return {beside(Float(has_double ? 64 : 32), values)...};
}

// A Python int takes the type of the other side, as a bare integer does in C++.
Expr apply(Binary operation, nb::handle a, nb::handle b) {
    const auto [left, right] = together(a, b);
    if (int64_t number = 0; PyLong_CheckExact(b.ptr()) && nb::try_cast(b, number)) return operation(left, number);
    if (int64_t number = 0; PyLong_CheckExact(a.ptr()) && nb::try_cast(a, number)) return operation(number, right);
    return operation(left, right);
}

Expr literal(Type type, nb::handle value) {
    if (type.is_float() && (PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr()))) {
        return constant(type, value);
    }
    Expr plain = to_expr(value);
    if (!PyLong_CheckExact(value.ptr())) return plain;
    int64_t number = 0;
    if (nb::try_cast(value, number) ? type.can_represent(number) : type == UInt(64)) return constant(type, value);
    throw Error(std::string(nb::repr(value).c_str()) + " does not fit in " + type.name() + ". Cast to a wider type.");
}

Expr power(const Operand& a, const Operand& b) { return pow(a.expr(), b.expr()); }

Expr floor_divide(const Operand& a, const Operand& b) {
    const Expr quotient = a / b;
    return quotient.type().is_float() ? floor(quotient) : quotient;
}

void bind_type(nb::module_& module) {
    nb::class_<Type>(module, "Type", "The type of a value. A NumPy dtype may stand wherever one is expected.")
        .def("__init__", [](Type* self, nb::handle dtype) { new (self) Type(to_type(dtype)); })
        .def_prop_ro("dtype", &to_dtype)
        .def("bits", &Type::bits)
        .def("is_bool", &Type::is_bool)
        .def("is_int", &Type::is_int)
        .def("is_uint", &Type::is_uint)
        .def("is_float", &Type::is_float)
        .def("min", &Type::min, "Its least value, which for floats is minus infinity.")
        .def("max", &Type::max, "Its greatest value, which for floats is infinity.")
        .def("__repr__", &Type::name)
        .def("__hash__", [](Type type) { return type.code() * 256 + type.bits(); })
        .def(
            "__eq__", [](Type a, Type b) { return a == b; }, nb::is_operator());
}

void bind_operators(nb::class_<Expr>& expr) {
    // clang-format off
    static const struct {
        const char *name, *reflected;
        Binary operation;
    } operators[] = {
        {"__add__", "__radd__", mh::operator+}, {"__sub__", "__rsub__", mh::operator-},
        {"__mul__", "__rmul__", mh::operator*}, {"__truediv__", "__rtruediv__", mh::operator/},
        {"__floordiv__", "__rfloordiv__", floor_divide}, {"__mod__", "__rmod__", mh::operator%},
        {"__pow__", "__rpow__", power}, {"__and__", "__rand__", mh::operator&},
        {"__or__", "__ror__", mh::operator|}, {"__xor__", "__rxor__", mh::operator^},
        {"__lshift__", "__rlshift__", mh::operator<<}, {"__rshift__", "__rrshift__", mh::operator>>},
        {"__eq__", nullptr, mh::operator==}, {"__ne__", nullptr, mh::operator!=},
        {"__lt__", nullptr, mh::operator<}, {"__le__", nullptr, mh::operator<=},
        {"__gt__", nullptr, mh::operator>}, {"__ge__", nullptr, mh::operator>=}};
    // clang-format on
    for (const auto& row : operators) {
        expr.def(row.name, [&row](nb::handle a, nb::handle b) { return apply(row.operation, a, b); });
        if (!row.reflected) continue;
        expr.def(row.reflected, [&row](nb::handle b, nb::handle a) { return apply(row.operation, a, b); });
    }
    expr.def("__pos__", [](nb::handle a) { return to_expr(a); });
    expr.def("__neg__", [](nb::handle a) { return -to_expr(a); });
    expr.def("__invert__", [](nb::handle a) { return to_expr(a).type().is_bool() ? !to_expr(a) : ~to_expr(a); });
    expr.def("__abs__", [](nb::handle a) { return abs(to_expr(a)); });
    expr.def("__bool__", [](const Expr&) -> bool {
        throw Error("a symbolic condition has no truth value yet. Use select, and &, | and ~ for and, or and not.");
    });
}

template <typename Function>
struct Row {
    const char* name;
    Function function;
    const char* contract;
};

// clang-format off
#define MH_ROW(name, contract) {#name, name, contract}
const Row<Unary> kUnary[] = {
    MH_ROW(abs, "The magnitude; of an integer, as the unsigned type of its width."),
    MH_ROW(floor, "The next whole number down, as a float."),
    MH_ROW(ceil, "The next whole number up, as a float."),
    MH_ROW(round, "The nearest whole number, ties to even, as a float."),
    MH_ROW(trunc, "The next whole number towards zero, as a float."),
    MH_ROW(fract, "x - trunc(x)."),
    MH_ROW(is_nan, "Whether a float is NaN."),
    MH_ROW(is_inf, "Whether a float is infinite."),
    MH_ROW(is_finite, "Whether a float is neither NaN nor infinite."),
    MH_ROW(strict_float, "The same formula with every operation in it rounded on its own."),
    MH_ROW(sqrt, "The square root."), MH_ROW(exp, "e to the power x."), MH_ROW(log, "The natural logarithm."),
    MH_ROW(sin, "The sine."), MH_ROW(cos, "The cosine."), MH_ROW(tan, "The tangent."),
    MH_ROW(asin, "The inverse sine."), MH_ROW(acos, "The inverse cosine."), MH_ROW(atan, "The inverse tangent."),
    MH_ROW(sinh, "The hyperbolic sine."), MH_ROW(cosh, "The hyperbolic cosine."),
    MH_ROW(tanh, "The hyperbolic tangent."), MH_ROW(asinh, "The inverse of sinh."),
    MH_ROW(acosh, "The inverse of cosh."), MH_ROW(atanh, "The inverse of tanh."),
    MH_ROW(erf, "The error function, of a float32."),
    MH_ROW(popcount, "How many bits of an integer are set."),
    MH_ROW(count_leading_zeros, "How many zeros stand above an integer's highest set bit."),
    MH_ROW(count_trailing_zeros, "How many zeros stand below an integer's lowest set bit.")};

const Row<Expr (*)(const Expr&, const Expr&, SourceLocation)> kBinary[] = {
    MH_ROW(absd, "|a - b| without overflow; of integers, as the unsigned type of their width."),
    MH_ROW(pow, "x to the power y. An int as y multiplies instead, and keeps the type of x."),
    MH_ROW(hypot, "sqrt(x * x + y * y)."),
    MH_ROW(atan2, "atan2(y, x): the angle of a point, from -pi to pi.")};

const Row<Expr (*)(const Expr&, const Expr&, const Expr&, SourceLocation)> kTernary[] = {
    MH_ROW(select, "select(condition, if_true, if_false). Both are always evaluated."),
    MH_ROW(clamp, "clamp(value, lowest, highest), in the type of the value."),
    MH_ROW(fma, "a * b + c of floats, rounded once."),
    MH_ROW(lerp, "lerp(a, b, weight). The weight is a float from 0 to 1, or unsigned with its greatest value for 1.")};

const Row<Expr (*)(Type, const Expr&, SourceLocation)> kConversions[] = {
    MH_ROW(cast, "cast(type, value): integers wrap, floats truncate towards zero, and bool keeps the low bit."),
    MH_ROW(saturating_cast, "saturating_cast(type, value): clamps to the type's range, then truncates. NaN gives 0."),
    MH_ROW(reinterpret, "reinterpret(type, value): the same bits as another type of that width.")};

const Row<Binary> kMatched[] = {
    {"min", detail::lesser, "a if a < b else b."}, {"max", detail::greater, "a if a > b else b."},
    MH_ROW(widening_add, "The exact sum, in twice the width."),
    MH_ROW(widening_sub, "The exact difference, signed and in twice the width."),
    MH_ROW(widening_mul, "The exact product, in twice the width."),
    MH_ROW(saturating_add, "The exact sum, clamped to the type."),
    MH_ROW(saturating_sub, "The exact difference, clamped to the type."),
    MH_ROW(halving_add, "(a + b) / 2 without overflow, rounded down."),
    MH_ROW(halving_sub, "(a - b) / 2 without overflow, rounded down."),
    MH_ROW(rounding_halving_add, "(a + b + 1) / 2 without overflow, rounded down."),
    MH_ROW(rounding_shift_right, "a / 2^count to the nearest integer, ties upwards."),
    MH_ROW(div_round_to_zero, "Integer division as in C, and 0 for a zero divisor."),
    MH_ROW(mod_round_to_zero, "The remainder as in C, and 0 for a zero divisor.")};
#undef MH_ROW
// clang-format on

void bind_functions(nb::module_& module) {
    for (const auto& row : kUnary) {
        const auto function = [&row](nb::handle x) { return row.function(to_expr(x), {}); };
        module.def(row.name, function, row.contract);
    }
    for (const auto& row : kBinary) {
        const auto function = [&row](nb::handle a, nb::handle b) {
            const auto values = together(a, b);
            return row.function(values[0], values[1], {});
        };
        module.def(row.name, function, row.contract);
    }
    for (const auto& row : kTernary) {
        const auto function = [&row](nb::handle a, nb::handle b, nb::handle c) {
            const auto values = together(a, b, c);
            return row.function(values[0], values[1], values[2], {});
        };
        module.def(row.name, function, row.contract);
    }
    for (const auto& row : kConversions) {
        const auto function = [&row](nb::handle type, nb::handle x) {
            return row.function(to_type(type), beside(to_type(type), x), {});
        };
        module.def(row.name, function, row.contract);
    }
    for (const auto& row : kMatched) {
        const auto function = [&row](nb::handle a, nb::handle b) { return apply(row.function, a, b); };
        module.def(row.name, function, row.contract);
    }
    module.def(
        "constant", [](nb::handle type, nb::handle number) { return constant(to_type(type), number); },
        "A constant of any type, converted as `cast` would.");
    module.def(
        "literal", [](Type type, nb::handle value) { return literal(type, value); },
        "An Expr, for which a bare number takes this type. An int must fit in it.");
    module.def("mux", [](nb::handle index, nb::handle values) { return mux(to_expr(index), to_exprs(values)); });
    module.def(
        "random_float", [](nb::handle seed) { return random_float(to_expr(seed)); }, nb::arg("seed") = 0,
        "A float32 from 0 up to 1: a hash of the variables of its definition, of an int32, and of which call it is.");
    module.def(
        "random_uint", [](nb::handle seed) { return random_uint(to_expr(seed)); }, nb::arg("seed") = 0,
        "As random_float, but 32 bits.");
}

}  // namespace

Expr to_expr(nb::handle value) {
    if (nb::isinstance<Expr>(value)) {
        const Expr& expr = nb::cast<const Expr&>(value);
        // A subclass that holds no formula says why.
        if (!expr.defined() && nb::hasattr(value, "_refuse")) value.attr("_refuse")();
        return expr;
    }
    if (PyBool_Check(value.ptr())) return Expr(value.is(Py_True));
    if (PyArray_IsScalar(value.ptr(), Generic)) return constant(to_type(value.attr("dtype")), value.attr("item")());
    if (PyFloat_Check(value.ptr())) return constant(Float(32), value);
    if (int32_t number = 0; nb::try_cast(value, number, false)) return number;
    if (int64_t number = 0; nb::try_cast(value, number, false)) return Expr(number);
    if (uint64_t number = 0; nb::try_cast(value, number, false)) return Expr(number);
    throw Error(std::string("an Expr, a float or an int of up to 64 bits is expected, but got ") +
                nb::repr(value).c_str() + ".");
}

std::vector<Expr> to_exprs(nb::handle values) {
    std::vector<Expr> exprs;
    for (const nb::handle value : values) exprs.push_back(to_expr(value));
    return exprs;
}

void bind_expr(nb::module_& module) {
    bind_type(module);
    nb::class_<Expr> expr(module, "Expr", "A typed scalar formula, with Halide's arithmetic.");
    expr.def("__init__", [](Expr* self, nb::handle value) { new (self) Expr(to_expr(value)); })
        .def(nb::init<>())
        .def("type", [](nb::handle self) { return to_expr(self).type(); })
        .def_prop_ro("dtype", [](const Expr& self) { return to_dtype(self.type()); })
        .def("__repr__", [](const Expr& self) { return to_string(self); });
    // NumPy's scalars then leave mixed arithmetic to us.
    expr.attr("__array_ufunc__") = nb::none();
    bind_operators(expr);
    bind_functions(module);
}

}  // namespace mh::python
