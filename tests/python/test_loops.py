"""Explicit loops in @mh.kernel, against the undecorated function."""

import math
import random

import minihalide as mh
import numpy as np
import pytest
from programs import Generator, imported

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RNG = np.random.default_rng(6)
GRAY = RNG.integers(0, 256, (11, 37), np.uint8)
BGR = RNG.integers(0, 256, (9, 21, 3), np.uint8)


def assert_same(got, expected):
    assert type(got) is type(expected)
    if isinstance(expected, tuple):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(got, expected, strict=True)


def check(function, *args, strict=True, compiles=True):
    """Twice, since the second call may take a plan."""
    kernel = mh.kernel(function, strict=strict)
    for _ in range(2):
        own, plain = ([each.copy() if isinstance(each, np.ndarray) else each for each in args] for _ in range(2))
        assert_same(kernel(*own), function(*plain))
        assert_same(tuple(own), tuple(plain))
    explanation = str(kernel.explain(*args))
    assert ("Part 1: " in explanation and "loop" in explanation.split("Part 1: ")[1].splitlines()[0]) == compiles
    return kernel


def run_length(src):
    dst = np.zeros(src.shape, np.int32)
    for y in mh.prange(src.shape[0]):
        for x in range(src.shape[1]):
            dst[y, x] = dst[y, x - 1] + 1 if x > 0 and src[y, x] == src[y, x - 1] else 1
    return dst


def dither(src):
    work = src.astype(np.float32)
    rows, columns = src.shape
    for y in range(rows - 1):
        for x in range(1, columns - 1):
            old = work[y, x]
            new = 255 if old > 127 else 0
            work[y, x] = new
            for dy, dx, weight in ((0, 1, 7), (1, -1, 3), (1, 0, 5), (1, 1, 1)):
                work[y + dy, x + dx] += (old - new) * weight / 16
    return work


def histogram(src):
    counts = np.zeros(256, np.int64)
    for row in src:
        for value in row:
            counts[value] += 1
    return counts


def sums(src):
    wrapped, exact, real, bright = 0, 0, 0.0, 0
    for y in mh.prange(len(src)):
        for x in range(src.shape[1]):
            wrapped += src[y, x]
            exact += int(src[y, x]) ** 4
            real += math.sqrt(src[y, x])
            if src[y, x] > 128:
                bright += 1
    return wrapped, exact, real, bright, x


def from_the_end(src):
    dst = np.empty_like(src)
    for y in reversed(range(src.shape[0])):
        for x in range(src.shape[1]):
            dst[-1 - y, x] = src[y - 1, x - 2] + src[-1, -x] * 3
    return dst


def tone(src):
    dst = np.empty_like(src)
    for y in range(src.shape[0]):
        for x in range(src.shape[1]):
            dst[y, x] = min(255, int(src[y, x] * 1.5 + 3)) if x % 2 else round(255 * math.sqrt(src[y, x] / 255))
    return dst


def all_indices(src):
    dst, total = np.zeros_like(src), 0
    for y, x in np.ndindex(src.shape):
        if y * x > 200:
            break
        if src[y, x] < 0:
            raise ValueError("negative")
        dst[y, x] = src.T[x, y] // 2
    for value in src.ravel():
        total += int(value)
    return dst, total


def clamped(value, limit):
    if value < 0:
        return 0
    return value if value < limit else limit - 1


def in_place(src):
    for y in range(src.shape[0]):
        x = 0
        while x < src.shape[1]:
            src[y, x] = src[clamped(y - 1, src.shape[0]), clamped(x + 2, src.shape[1])] // 2
            x += 1 + int(src[y, x]) % 3


def pooled(src):
    dst = np.zeros((src.shape[0] // 2, src.shape[1] // 3), src.dtype)
    for y in range(dst.shape[0]):
        for x in range(dst.shape[1]):
            dst[y, x] = src[2 * y : 2 * (y + 1), x * 3 : (1 + x) * 3].max()
    return dst


@pytest.mark.parametrize(
    "function", [run_length, dither, histogram, sums, from_the_end, tone, all_indices, in_place, pooled]
)
def test_loops_compile_whole(function):
    check(function, GRAY // 64 if function is run_length else GRAY)


def test_a_new_size_compiles_nothing():
    for function in (run_length, dither):
        kernel = mh.kernel(function)
        for shape in [(40, 50), (30, 30), (64, 300)]:
            src = RNG.integers(0, 256, shape, np.uint8)
            assert_same(kernel(src), function(src))
        assert kernel.compile_count() == 1


def test_channels():
    def swap(src, level):
        dst = np.zeros_like(src)
        for y in mh.prange(src.shape[0]):
            for x in range(src.shape[1]):
                b, g, r = src[y, x]
                dst[y, x] = (r, g, b) if g > level else src[y, x] * 2
                for c in range(src.shape[2]):
                    dst[y, x, c] += c
        return dst

    check(swap, BGR, 100)


def test_a_radius_may_change():
    def box(src, radius):
        dst = np.zeros(src.shape)
        for y in mh.prange(radius, src.shape[0] - radius):
            for x in range(radius, src.shape[1] - radius):
                for j in range(-radius, radius + 1):
                    dst[y, x] += src[y + j, x - j] / (2 * radius + 1)
        return dst

    kernel = check(box, GRAY, 1)
    assert_same(kernel(GRAY, 3), box(GRAY, 3))
    assert kernel.compile_count() == 1


def test_a_variable_has_the_type_of_the_path_taken():
    def darkest(src, level):
        best = 1000
        for x in range(src.shape[1]):
            if level < src[0, x] < best:
                best = src[0, x]
        return best, best + 200

    check(darkest, GRAY, 100, strict=False)
    check(darkest, GRAY, 255, strict=False)


def test_return_from_a_loop():
    def find(src, value):
        for y in range(src.shape[0]):
            for x in range(src.shape[1]):
                if src[y, x] == value:
                    return y, x
        return None

    assert check(find, GRAY, int(GRAY[7, 7]), strict=False).compile_count() == 1
    check(find, GRAY, -1, strict=False)


def beyond(src):
    for y in mh.prange(src.shape[0]):
        for x in range(src.shape[1]):
            src[y, x] = src[y, x + 1]


def runs_off(src):
    x = 0
    while src[0, x] >= 0:
        src[1, x] = 0
        x += 1


def divides(src):
    for x in range(src.shape[1]):
        src[0, x] = 10 // abs(x - 5)


def leaves_the_domain(src):
    for y in mh.prange(src.shape[0]):
        for x in range(src.shape[1]):
            src[y, x] = math.sqrt(src[y, x] - 9.5)


def raises(src):
    for x in range(src.shape[1]):
        if src[0, x] > 100:
            raise KeyError("too bright")
        src[0, x] = 0


def overflows(src):
    for x in range(src.shape[1]):
        src[0, x] = x * 10


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (beyond, IndexError),
        (runs_off, IndexError),
        (divides, ZeroDivisionError),
        (overflows, OverflowError),
        (leaves_the_domain, ValueError),
        (raises, KeyError),
    ],
)
def test_mistakes_raise_as_in_python_and_change_nothing(function, error):
    with pytest.raises(error):
        function(GRAY.copy())
    src = GRAY.copy()
    with pytest.raises(error, match=r"test_loops.py:\d+"):
        mh.kernel(function, strict=True)(src)
    assert_same(src, GRAY)


def test_a_plan_checks_indices_too():
    def gather(src, table):
        for x in range(src.shape[1]):
            src[0, x] = table[src[1, x]]

    kernel = check(gather, GRAY // 2, GRAY.ravel()[:128])
    with pytest.raises(IndexError):
        kernel(GRAY.copy(), GRAY.ravel()[:128])


def test_a_loop_over_whole_arrays_is_traced():
    def repeated(src):
        count = 0
        for i in range(3):
            src = src + i
            count += i
            for x in range(1, src.shape[1]):
                src[0, x] += src[0, x - 1]
        return src, count

    check(repeated, GRAY)


def test_what_cannot_be_compiled_still_runs():
    def positions(src):
        found = []
        for y in range(src.shape[0]):
            for x in range(src.shape[1]):
                if src[y, x] > 250:
                    found.append((y, x))
        return found

    tall = np.tile(GRAY, (9, 1))
    assert mh.kernel(positions)(tall) == positions(tall)
    with pytest.raises(mh.Error, match=f"test_loops.py:{positions.__code__.co_firstlineno + 5}"):
        mh.kernel(positions, strict=True)(tall)


def test_the_bound_of_a_slice_wraps_as_in_numpy():
    def windows(levels, table):
        sums = np.zeros(len(levels), int)
        for i in range(len(levels)):
            level = levels[i]
            sums[i] = table[level : level + 2].sum()
        return sums

    arguments = np.uint8([3, 253, 254, 255]), np.arange(300)
    assert_same(mh.kernel(windows)(*arguments), windows(*arguments))


def test_arrays_may_change_places_between_passes():
    def diffuse(src):
        a, b = src.astype(np.float32), np.zeros(src.shape, np.float32)
        for _ in range(3):
            for y in mh.prange(src.shape[0]):
                for x in range(src.shape[1]):
                    b[y, x] = (a[y, x - 1] + a[y - 1, x]) / 2
            a, b = b, a
        return a

    check(diffuse, GRAY)


def test_a_store_through_flat_reaches_the_array():
    def number(src):
        corner = src[::2, ::3]
        for i in range(corner.size):
            corner.flat[i] = i

    check(number, GRAY, strict=False, compiles=False)


TOTAL = 0


def test_a_global_accumulates():
    def add_up(src):
        global TOTAL
        for x in range(src.shape[1]):
            TOTAL += int(src[0, x])

    kernel, before = mh.kernel(add_up), TOTAL
    kernel(GRAY)
    kernel(GRAY)
    assert TOTAL - before == 2 * GRAY[0].sum()


def test_two_views_of_one_array():
    def smear(src):
        shifted = src[:, 1:]
        for y in range(src.shape[0]):
            for x in range(shifted.shape[1]):
                shifted[y, x] = src[y, x]

    check(smear, GRAY, strict=False, compiles=False)


def test_prange_is_range_outside_a_kernel():
    assert mh.prange(1, 9, 2) == range(1, 9, 2)


@pytest.mark.parametrize("seed", range(24))
def test_random_programs(seed, tmp_path):
    body = Generator(random.Random(seed), is_pixel=False).body(3)
    source = f"""def f(src, dst):
    a = b = c = 1
    for y in range(src.shape[0]):
        for x in range(src.shape[1]):
            dst[y, x] += src[y, x]
{body}
    return a, b, c
"""
    function = imported(tmp_path / f"loop{seed}.py", source)
    src = GRAY[:5, :14].astype([np.uint8, np.int16, np.int32, np.float32][seed % 4])
    dst = np.zeros(src.shape, [np.uint8, np.int32, np.float64][seed % 3])
    try:
        function(src, dst.copy())
    except OverflowError:
        with pytest.raises(OverflowError):
            mh.kernel(function)(src, dst)
    else:
        assert check(function, src, dst, strict=False).compile_count() == 1
