"""Random programs of exact NumPy operations give the same decorated and undecorated.

MH_EXAMPLES sets how many are tried.
"""

import os
import warnings

import numpy as np
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st
from numpy_checks import DTYPES, check, function_of, random_array

EXAMPLES = int(os.environ.get("MH_EXAMPLES", "150"))

# A name in braces is drawn from PARTS, or else is a variable.
FORMULAS = """
{x} {operator} {y}
{x} {operator} {number}
{number} {operator} {x}
{x} {operator} {x}[{reversal}]
np.{unary}({x})
np.{extreme}({x}, {y})
np.where({x} > {number}, {y}, {x})
np.clip({x}, {number}, {number})
{x}.astype({dtype})
{x}.copy()
{x}[{subscript}]
{x}[..., {item}]
{x}.T
np.moveaxis({x}, {axis}, {axis})
np.flip({x}, {axis})
{x}.copy().reshape({shape})
np.{join}([{x}, {x}[{reversal}]], {axis})
np.{pile}([{x}, {y}])
np.pad({x}, ({count}, {count}), {mode})
np.roll({x}, {integer}, {axis})
np.repeat({x}, {count}, {axis})
np.tile({x}, ({count}, {count}))
np.diff({x}, axis={axis})
np.{reduction}({x}, {axes}, keepdims={truth})
np.{place}({x}, {axis})
{x}.astype(np.int16).{total}({axes})
{x}[{y}.astype(np.int8) % 2]
np.take({x}, {y}.astype(np.int8), {axis}, mode='wrap')
{x}[{x} > {number}].astype(np.uint8).sum()
np.zeros_like({x})
np.full(np.shape({x}), {number})
""".strip().splitlines()  # noqa: SIM905
ASSIGNMENTS = """
{x}[{subscript}] = {number}
{x}[{subscript}] = {y}
{x}[...] = {x}[{reversal}].copy()
{x}[..., {item}] {update}= {number}
{x} {update}= {y}
{x}[{y} > {number}] = {number}
{x}[{x} > {number}] {update}= {number}
{x}[{x} < {y}] = {y}[{x} < {y}]
""".strip().splitlines()  # noqa: SIM905


def one_of(words):
    return st.sampled_from(words.split())


ENDS = st.just("") | st.integers(-5, 5).map(str)
SLICES = st.builds("{}:{}:{}".format, ENDS, ENDS, one_of("1 1 1 2 3 -1 -2"))
ITEMS = one_of(": 0 1 -1 None 1: :-1 ::2") | SLICES
PARTS = {
    "operator": one_of("+ - * / // % & | ^ << >> < <= == !="),
    "update": one_of("+ - * // |"),
    "unary": one_of("abs negative sign square floor rint isnan logical_not invert"),
    "extreme": one_of("minimum maximum"),
    "join": one_of("stack concatenate"),
    "pile": one_of("hstack vstack dstack"),
    "reduction": one_of("min max any all count_nonzero"),
    "place": one_of("argmin argmax"),
    "total": one_of("sum mean"),
    "number": one_of("0 1 2 3 7 100 255 300 (-1) (-5) 0.5 2.25 n n True np.uint8(9) np.float32(1.5)"),
    "dtype": st.sampled_from(DTYPES).map(lambda dtype: f"np.{dtype.name}"),
    "subscript": st.lists(ITEMS, min_size=1, max_size=3).map(", ".join),
    "item": ITEMS,
    "reversal": one_of("::-1 ...,::-1"),
    "axis": one_of("0 1 -1 -2"),
    "axes": one_of("None 0 1 -1 (0,1) (0,-1)"),
    "shape": one_of("-1 -1,3 2,-1 -1,2,2 1,-1,1"),
    "count": one_of("1 2 3"),
    "integer": one_of("1 -2 9 n"),
    "mode": one_of("'constant' 'edge' 'reflect' 'symmetric' 'wrap'"),
    "truth": one_of("False True"),
}
SHAPES = [(6, 8, 3), (1, 1, 3), (5, 37), (4, 1), (19, 6), (3, 6, 34), (2, 3, 4, 3), (70,), (18, 67, 2), (200, 3)]


class Drawn(dict):
    """Fills a template. Each variable's name is drawn once, and each other part anew."""

    def __init__(self, data, variables):
        self.data, self.variables = data, variables

    def __missing__(self, name):
        if name in PARTS:
            return self.data.draw(PARTS[name])
        return self.setdefault(name, self.data.draw(st.sampled_from(self.variables[::-1])))


def is_defined(source, arguments):
    """Whether NumPy runs it to small arrays, whose floats any later cast or remainder has one answer for."""
    with warnings.catch_warnings(), np.errstate(all="raise", under="ignore"):
        warnings.simplefilter("error")
        try:
            results = function_of(source, "a, b, n")(*[np.copy(each) for each in arguments[:2]], arguments[2])
        except (ArithmeticError, LookupError, TypeError, ValueError, Warning):
            return False
    return all(each.size < 1e5 and (each.dtype.kind != "f" or (abs(each) < 2e4).all()) for each in results)


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck])
@given(st.data())
def test_a_random_program(data):
    shape, dtypes = data.draw(st.sampled_from(SHAPES)), st.sampled_from(DTYPES)
    arguments = [random_array(shape, data.draw(dtypes), seed).copy(data.draw(one_of("C C F"))) for seed in range(2)]
    arguments.append(data.draw(st.integers(-3, 9)))
    statements, variables = [], ["a", "b"]
    for _ in range(data.draw(st.integers(4, 16))):
        template = data.draw(st.sampled_from(FORMULAS + ASSIGNMENTS))
        new = [f"v{len(variables)}"] if template in FORMULAS else []
        statement = " = ".join([*new, template.format_map(Drawn(data, variables))])
        if is_defined("; ".join([*statements, statement, ", ".join(variables + new)]), arguments):
            statements.append(statement)
            variables += new
    source = "; ".join([*statements, ", ".join(variables)])
    note(f"{source}\n{shape} {arguments[0].dtype} {arguments[1].dtype} n={arguments[2]}")
    # Which zero the extremes give depends on the instructions that NumPy was built with.
    check(function_of(source, "a, b, n"), *arguments, strict=False, signs_of_zero=False)
