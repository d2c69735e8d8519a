"""Comparing a decorated function with the undecorated one, for which NumPy itself gives the answer."""

import warnings

import minihalide as mh
import numpy as np

DTYPES = [np.dtype(name) for name in ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")]


class Tensor:
    """Another library's array, which offers DLPack and nothing else."""

    def __init__(self, memory):
        self.memory = memory

    def __dlpack__(self, **options):
        return self.memory.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.memory.__dlpack_device__()


def random_array(shape, dtype=np.uint8, seed=0):
    """Integers over their whole range; floats in eighths, so that their sums are exact in any order."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (
        generator.random(shape) < 0.5 if dtype.kind == "b" else (generator.integers(-80, 80, shape) / 8).astype(dtype)
    )


def edge_values(dtype):
    """The values of a dtype at which arithmetic goes wrong."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = np.array(
            [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 7, 100.3, 255, 1000, limits.max, limits.tiny / 4, np.inf], dtype
        )
        return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])
    limits = np.iinfo(dtype)
    sizes = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 100, limits.max // 2, limits.max - 1, limits.max]
    return np.array(sizes + [-n for n in sizes[1:] if limits.min] + [limits.min], dtype)


def assert_same(found, expected, ulps=0, signs_of_zero=True):
    assert type(found) is type(expected), (found, expected)
    if isinstance(expected, tuple | list):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, ulps, signs_of_zero)
    elif not isinstance(expected, np.ndarray | np.generic):
        assert found == expected
    elif ulps and expected.dtype.kind == "f":
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(found, expected, ulps * float(limits.eps), ulps * float(limits.smallest_subnormal))
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
        # Where NumPy picks an unusual order we may pick C's, which a transposed view of it then lacks.
        if expected.flags.c_contiguous and getattr(expected.base, "flags", expected.flags).c_contiguous:
            assert found.flags.c_contiguous, "cv2 could not draw on it"
        if signs_of_zero and expected.dtype.kind == "f":
            np.testing.assert_array_equal(np.signbit(found) & (found == 0), np.signbit(expected) & (expected == 0))


def _copies(arguments):
    return [each.copy(order="K") if isinstance(each, np.ndarray) else each for each in arguments]


def check(function, *arguments, strict=True, **tolerance):
    """The results, what is written to the arguments and the exception must agree: when traced, and when repeated."""
    kernel = mh.kernel(function, strict=strict)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        changed = _copies(arguments)
        try:
            expected = function(*changed)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            return _check_raises(mh.kernel(function), arguments, type(error))
        for _ in range(2):
            given = _copies(arguments)
            assert_same(kernel(*given), expected, **tolerance)
            assert_same(given, changed, **tolerance)
    return kernel


def _check_raises(kernel, arguments, kind):
    try:
        kernel(*_copies(arguments))
    except kind:
        return kernel
    raise AssertionError(f"NumPy raises {kind.__name__}, but the kernel does not")


def function_of(source, parameters):
    """A function from statements that `;` separates, of which the last is its result."""
    *statements, result = source.split("; ")
    scope = {"np": np}
    exec(f"def program({parameters}):\n    " + "\n    ".join([*statements, f"return {result}"]), scope)
    return scope["program"]
