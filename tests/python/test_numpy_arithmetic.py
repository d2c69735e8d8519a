"""Ufuncs, operators and casts give NumPy's dtypes and values, at the values where arithmetic goes wrong."""

import operator

import minihalide as mh
import numpy as np
import pytest
from numpy_checks import DTYPES, assert_same, check, edge_values, function_of, random_array

BINARY = """add subtract multiply divide bitwise_and bitwise_or bitwise_xor left_shift right_shift logical_and
    logical_or logical_xor less less_equal greater greater_equal equal not_equal copysign heaviside""".split()  # noqa: SIM905
UNARY = """negative positive absolute fabs sign signbit square conjugate invert bitwise_count logical_not isnan isinf
    isfinite rint floor ceil trunc sqrt deg2rad rad2deg""".split()  # noqa: SIM905
APPROXIMATE = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh".split()  # noqa: SIM905
APPROXIMATE += [f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")]
FLOATS = DTYPES[-3:]


def check_ufuncs(names, *operands, **tolerance):
    """One kernel computes all of those that NumPy has a loop for."""

    def has_loop(ufunc):
        try:
            return ufunc.resolve_dtypes((*[each.dtype for each in operands], None))
        except TypeError:
            return False

    ufuncs = [ufunc for ufunc in (getattr(np, name) for name in names) if has_loop(ufunc)]
    found = mh.kernel(lambda *values: [ufunc(*values) for ufunc in ufuncs], strict=True)(*operands)
    for ufunc, result in zip(ufuncs, found, strict=True):
        with np.errstate(all="ignore"):
            try:
                assert_same(result, ufunc(*operands), **tolerance)
            except AssertionError as error:
                raise AssertionError(f"{ufunc.__name__}: {error}") from None


def all_pairs(first, second):
    return [np.ascontiguousarray(each) for each in np.meshgrid(edge_values(first), edge_values(second))]


MIXED = [("u1", "i1"), ("?", "u1"), ("u8", "i8"), ("i1", "u8"), ("u1", "f2"), ("i4", "f4"), ("u4", "i2")]
PAIRS = [(dtype, dtype) for dtype in DTYPES] + [(np.dtype(a), np.dtype(b)) for a, b in MIXED]


@pytest.mark.parametrize(("first", "second"), PAIRS, ids=str)
def test_binary_ufuncs_are_exact(first, second):
    a, b = all_pairs(first, second)
    check_ufuncs(BINARY, a, b)
    # Which zero these give depends on the instructions that NumPy was built with.
    check_ufuncs(["maximum", "minimum", "fmax", "fmin"], a, b, signs_of_zero=False)
    with np.errstate(all="ignore"):
        is_promised = ~(np.isfinite(a) & (b != 0) & (abs(a / b.astype(np.longdouble)) > 2.0**100))
    check_ufuncs(["floor_divide", "remainder", "fmod"], a[is_promised], b[is_promised])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_unary_ufuncs_are_exact(dtype):
    check_ufuncs(UNARY, edge_values(dtype))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_transcendental_functions_keep_their_tolerance(dtype):
    edges = edge_values(dtype)
    values = np.concatenate([edges[abs(edges) != np.finfo(dtype).max], np.linspace(-9, 9, 999, dtype=dtype)])
    check_ufuncs(APPROXIMATE, values, ulps=8)
    check_ufuncs(["hypot", "arctan2", "power"], *all_pairs(dtype, dtype), ulps=8)
    for logarithm, base in ((np.log2, 2), (np.log10, 10)):
        whole = np.arange(5, dtype=dtype)
        assert_same(mh.kernel(logarithm)(np.array([base**n for n in range(5)], dtype)), whole)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_casts(dtype):
    values = edge_values(dtype)
    if dtype.kind != "f":
        check(lambda a: [a.astype(each) for each in DTYPES], values)
        return
    check(lambda a: [a.astype(each) for each in (bool, *FLOATS)], values)
    check(
        lambda a: [a.astype(each) for each in DTYPES if each.kind != "u" or each.itemsize < 4],
        values[abs(values) < 2e3],
    )
    check(lambda a: [a.astype(each) for each in DTYPES], values[(values > -1) & (values < 2e3)])


def test_float16_is_rounded_once():
    check(lambda a: a.astype(np.float16), np.array([1 + 2.0**-11 + 2.0**-40, 65519.99, 2.0**-25 + 2.0**-60]))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_numbers_take_the_dtype_of_the_array(dtype):
    values = edge_values(dtype)
    check(
        lambda a: (a + 3, 100 - a, a * 0.1, a / 255, 2.5 / a, a > 0.1, a == 1, a**2, a + True, a * np.float32(3)),
        values,
    )
    check(lambda a: (a < 300, -1 < a, a == 2**63 - 1, a.clip(-1000, 1000), np.clip(a, 0, 100)), values)  # noqa: SIM300
    if dtype.kind != "b":
        check(lambda a: (a != 2**70, a >= -(2**70), a**0, a**1), values)


@pytest.mark.parametrize("operation", [operator.add, operator.lt, operator.and_, np.minimum, operator.floordiv])
def test_an_argument_out_of_range_acts_as_in_numpy(operation):
    image = random_array((5, 7))
    kernel = mh.kernel(lambda a, n: operation(a, n))
    for n in (3, 300, 4, -1, 2**64, 255):
        try:
            expected = operation(image, n)
        except OverflowError:
            with pytest.raises(OverflowError):
                kernel(image, n)
        else:
            assert_same(kernel(image, n), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_powers_clips_and_roundings_are_exact(dtype):
    values = edge_values(dtype)
    check(
        lambda a: (a**2, a**-1, a.clip(0, 1), a.clip(np.nan, 1), a.clip(3, 2), np.nan_to_num(a), np.round(a, 2)), values
    )
    check(lambda a: a**0.5, values[values > 0])
    check(lambda a, n: a**n, values, 2)
    check(lambda a: np.clip(a, a[::-1], 2), values, signs_of_zero=False)


def test_a_table_of_bytes_gives_what_the_formula_does():
    kernel = mh.kernel(lambda a, n: np.log1p(a / 255) ** n + np.sin(a / a.max()), strict=True)
    image = random_array((16, 40, 3))
    for n in (2.2, 0.4):
        assert_same(kernel(image, n), kernel(image.astype(np.uint16), n))
        assert_same(kernel(image, n), kernel.__wrapped__(image, n), ulps=16)


def test_spare_lanes_do_not_divide_by_zero():
    source = "v = a.astype(int) + 3; v, 7 % v, v * v"
    check(function_of(source, "a"), random_array((2, 3, 4, 3), np.uint32))


def test_a_product_is_rounded_before_it_is_added():
    a, b, c = np.random.default_rng(0).random((3, 999), np.float32)
    check(lambda a, b, c: (a * b + c, c - a * b, a / 255, a / 3.0), a, b, c)


@pytest.mark.parametrize(
    "source",
    [
        "a += b; a",
        "a *= 0.5; a",
        "f /= a; f",
        "f += a * 0.1; f",
        "a += b[0]; a",
        "a[0] += b; a",
        "np.add(a, b, dtype=np.int16)",
        "np.multiply(a, 0.7, out=b, casting='unsafe')",
        "np.add(a, 1, b, where=a > b); b",
        "np.divide(a, f, out=np.zeros_like(f), where=f != 0)",
        "np.clip(f, 0, 1, out=f)",
        "divmod(a, b)",
        "a + np.zeros(2)",
        "(a > 9) - (b > 9)",
        "a ** -1",
        "a ** 3",
        "a + 256",
        "np.float32(a) / np.uint8(f * f)",
        "np.where(a > b, 255, 0), np.where(a, f, 1), np.where(a > 9, a, 0.5)",
        "np.select([a < 50, a < 150], [a, 7], b)",
        "np.select([a < 50, a < 150], [f, 7], b)",
        "np.isclose(f, a / 25, atol=1)",
        "a * [1, 2, 3] + (0.5, 1, 2)",
        "a[0, 0, 0] + b[1, 1, 1], a * a[1, 2, 0], np.float32(a[0, 0, 0])",
    ],
)
def test_options_and_operators(source):
    shape = (5, 9, 3)
    check(function_of(source, "a, b, f"), random_array(shape), random_array(shape, seed=1), random_array(shape, "f4"))
