"""Halide's language, in NumPy's order: the last index, size or loop of any list is the innermost."""

# fmt: off
# isort: off
from .._native import (
    Expr, Type, abs, absd, acos, acosh, asin, asinh, atan, atan2, atanh, cast, ceil, clamp, cos, cosh,
    count_leading_zeros, count_trailing_zeros, div_round_to_zero, erf, exp, floor, fma, fract, halving_add, halving_sub,
    hypot, is_finite, is_inf, is_nan, lerp, log, mod_round_to_zero, popcount, pow, random_float, random_uint,
    reinterpret, round, rounding_halving_add, rounding_shift_right, saturating_add, saturating_cast, saturating_sub,
    sin, sinh, sqrt, strict_float, tan, tanh, trunc, widening_add, widening_mul, widening_sub,
)
from ._arguments import Buffer, ImageParam, Param
from ._func import Func, Pipeline
from ._loops import RDom, RVar, Var
from ._shorthands import BoundaryConditions, argmax, argmin, lambda_func, maximum, minimum, product, saturating_sum, sum
from ._stage import Stage, TailStrategy
from ._values import (
    Bool, Float, Int, UInt, f16, f32, f64, i8, i8_sat, i16, i16_sat, i32, i32_sat, i64, i64_sat, max, min, mux, select,
    u8, u8_sat, u16, u16_sat, u32, u32_sat, u64, u64_sat,
)

__all__ = [
    "Expr", "Type", "abs", "absd", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cast", "ceil", "clamp",
    "cos", "cosh", "count_leading_zeros", "count_trailing_zeros", "div_round_to_zero", "erf", "exp", "floor", "fma",
    "fract", "halving_add", "halving_sub", "hypot", "is_finite", "is_inf", "is_nan", "lerp", "log", "mod_round_to_zero",
    "popcount", "pow", "random_float", "random_uint", "reinterpret", "round", "rounding_halving_add",
    "rounding_shift_right", "saturating_add", "saturating_cast", "saturating_sub", "sin", "sinh", "sqrt",
    "strict_float", "tan", "tanh", "trunc", "widening_add", "widening_mul", "widening_sub", "Buffer", "ImageParam",
    "Param", "Func", "Pipeline", "RDom", "RVar", "Var", "BoundaryConditions", "argmax", "argmin", "lambda_func",
    "maximum", "minimum", "product", "saturating_sum", "sum", "Stage", "TailStrategy", "Bool", "Float", "Int", "UInt",
    "f16", "f32", "f64", "i8", "i8_sat", "i16", "i16_sat", "i32", "i32_sat", "i64", "i64_sat", "max", "min", "mux",
    "select", "u8", "u8_sat", "u16", "u16_sat", "u32", "u32_sat", "u64", "u64_sat",
]
