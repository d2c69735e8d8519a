// Types and Exprs, with Halide's meaning.
#include "expr.hpp"

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"

namespace mh::python {
namespace {

Expr constant(Type type, nb::handle number) {
    if (type.is_float() || PyFloat_Check(number.ptr())) return make_const(type, nb::cast<double>(nb::float_(number)));
    const auto word = PyLong_AsUnsignedLongLongMask(nb::int_(number).ptr());
    return type.is_int() ? make_const(type, static_cast<int64_t>(word)) : make_const(type, uint64_t{word});
}

using Binary = Expr (*)(const Operand&, const Operand&);
using Unary = Expr (*)(const Expr&, SourceLocation);

// A Python int takes the type of the other side, as a bare integer does in C++.
Expr apply(Binary operation, nb::handle a, nb::handle b) {
    if (PyLong_CheckExact(b.ptr())) return operation(to_expr(a), nb::cast<int64_t>(b));
    if (PyLong_CheckExact(a.ptr())) return operation(nb::cast<int64_t>(a), to_expr(b));
    return operation(to_expr(a), to_expr(b));
}

Expr floor_divide(const Operand& a, const Operand& b) {
    const Expr quotient = a / b;
    return quotient.type().is_float() ? floor(quotient) : quotient;
}

void bind_type(nb::module_& module) {
    nb::class_<Type>(module, "Type", "The type of a value. A NumPy dtype may stand wherever one is expected.")
        .def("__init__", [](Type* self, nb::handle dtype) { new (self) Type(to_type(dtype)); })
        .def_prop_ro("dtype", &to_dtype)
        .def("__repr__", &Type::name)
        .def("__hash__", [](Type type) { return type.code() * 256 + type.bits(); })
        .def(
            "__eq__", [](Type a, Type b) { return a == b; }, nb::is_operator());
}

void bind_operators(nb::class_<Expr>& expr) {
    static const struct {
        const char *name, *reflected;
        Binary operation;
    } operators[] = {
        {"__add__", "__radd__", mh::operator+ },
         {"__sub__", "__rsub__", mh::operator- },
          {"__mul__", "__rmul__", mh::operator* },
           {"__truediv__", "__rtruediv__", mh::operator/ }, {"__floordiv__", "__rfloordiv__", floor_divide},
            {"__mod__", "__rmod__", mh::operator% },
             {"__and__", "__rand__", mh::operator& },
              {"__or__", "__ror__", mh::operator| },
               {"__xor__", "__rxor__", mh::operator^ }, {"__lshift__", "__rlshift__", (mh::operator<<)},
                {"__rshift__", "__rrshift__", (mh::operator>>)},
                {"__eq__", nullptr, mh::operator== },
                 {"__ne__", nullptr, mh::operator!= }, {"__lt__", nullptr, (mh::operator<)},
                  {"__le__", nullptr, mh::operator<= }, {"__gt__", nullptr, (mh::operator>)},
                   {
                       "__ge__",
                       nullptr,
                       mh::operator>= },
                  };
    for (const auto& row : operators) {
        expr.def(row.name, [&row](nb::handle a, nb::handle b) { return apply(row.operation, a, b); });
        if (!row.reflected) continue;
        expr.def(row.reflected, [&row](nb::handle b, nb::handle a) { return apply(row.operation, a, b); });
    }
    expr.def("__neg__", [](const Expr& a) { return -a; });
    expr.def("__invert__", [](const Expr& a) { return a.type().is_bool() ? !a : ~a; });
    expr.def("__abs__", [](const Expr& a) { return abs(a); });
    expr.def("__bool__", [](const Expr&) -> bool {
        throw Error("a symbolic condition has no truth value yet. Use select, and &, | and ~ for and, or and not.");
    });
}

void bind_functions(nb::module_& module) {
    // clang-format off
    static const std::pair<const char*, Unary> unary[] = {
        {"abs", abs}, {"floor", floor}, {"ceil", ceil}, {"round", round}, {"trunc", trunc}, {"fract", fract},
        {"is_nan", is_nan}, {"is_inf", is_inf}, {"is_finite", is_finite}, {"strict_float", strict_float},
        {"sqrt", sqrt}, {"exp", exp}, {"log", log}, {"sin", sin}, {"cos", cos}, {"tan", tan}, {"asin", asin},
        {"acos", acos}, {"atan", atan}, {"sinh", sinh}, {"cosh", cosh}, {"tanh", tanh}, {"asinh", asinh},
        {"acosh", acosh}, {"atanh", atanh}, {"erf", erf}, {"popcount", popcount},
        {"count_leading_zeros", count_leading_zeros}, {"count_trailing_zeros", count_trailing_zeros}};
    static const std::pair<const char*, Expr (*)(const Expr&, const Expr&, SourceLocation)> binary[] = {
        {"absd", absd}, {"pow", pow}, {"hypot", hypot}, {"atan2", atan2}};
    static const std::pair<const char*, Expr (*)(const Expr&, const Expr&, const Expr&, SourceLocation)> ternary[] = {
        {"select", select}, {"clamp", clamp}, {"fma", fma}, {"lerp", lerp}};
    static const std::pair<const char*, Expr (*)(Type, const Expr&, SourceLocation)> conversions[] = {
        {"cast", cast}, {"saturating_cast", saturating_cast}, {"reinterpret", reinterpret}};
    static const std::pair<const char*, Binary> extrema[] = {{"min", detail::lesser}, {"max", detail::greater}};
    // clang-format on
    for (const auto& row : unary) module.def(row.first, [&row](nb::handle x) { return row.second(to_expr(x), {}); });
    for (const auto& row : binary) {
        module.def(row.first, [&row](nb::handle a, nb::handle b) { return row.second(to_expr(a), to_expr(b), {}); });
    }
    for (const auto& row : ternary) {
        module.def(row.first, [&row](nb::handle a, nb::handle b, nb::handle c) {
            return row.second(to_expr(a), to_expr(b), to_expr(c), {});
        });
    }
    for (const auto& row : conversions) {
        module.def(row.first,
                   [&row](nb::handle type, nb::handle x) { return row.second(to_type(type), to_expr(x), {}); });
    }
    for (const auto& row : extrema) {
        module.def(row.first, [&row](nb::handle a, nb::handle b) { return apply(row.second, a, b); });
    }
    module.def(
        "constant", [](nb::handle type, nb::handle number) { return constant(to_type(type), number); },
        "A constant of any type, converted as `cast` would.");
}

}  // namespace

Expr to_expr(nb::handle value) {
    if (nb::isinstance<Expr>(value)) return nb::cast<const Expr&>(value);
    if (PyBool_Check(value.ptr())) return Expr(value.is(Py_True));
    if (PyArray_IsScalar(value.ptr(), Generic)) return constant(to_type(value.attr("dtype")), value.attr("item")());
    if (PyFloat_Check(value.ptr())) return constant(Float(32), value);
    if (int32_t number = 0; nb::try_cast(value, number, false)) return number;
    if (Expr converted; nb::try_cast(value, converted)) return converted;
    throw Error(std::string("an Expr, a float or an int of 32 bits is expected, but got ") + nb::repr(value).c_str() +
                ".");
}

void bind_expr(nb::module_& module) {
    bind_type(module);
    nb::class_<Expr> expr(module, "Expr", "A typed scalar formula, with Halide's arithmetic.");
    expr.def("__init__", [](Expr* self, nb::handle value) { new (self) Expr(to_expr(value)); })
        .def("type", [](const Expr& self) { return self.type(); })
        .def_prop_ro("dtype", [](const Expr& self) { return to_dtype(self.type()); })
        .def("__repr__", [](const Expr& self) { return to_string(self); });
    // NumPy's scalars then leave mixed arithmetic to us.
    expr.attr("__array_ufunc__") = nb::none();
    bind_operators(expr);
    bind_functions(module);
}

}  // namespace mh::python
