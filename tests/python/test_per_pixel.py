"""@mh.per_pixel against the same function, called by plain Python for each pixel."""

import math
import pickle
import random
import subprocess
import sys

import minihalide as mh
import numpy as np
import pytest
from programs import Generator, imported

RNG = np.random.default_rng(5)
GRAY = RNG.integers(0, 256, (9, 37), np.uint8)
BGR = RNG.integers(0, 256, (7, 21, 3), np.uint8)
PADS = {"reflect_101": "reflect", "reflect": "symmetric", "replicate": "edge", "wrap": "wrap", "constant": "constant"}


class Bordered:
    """An image whose elements are Python's numbers, with a border from np.pad."""

    MARGIN = 48

    def __init__(self, image, border):
        self.shape = image.shape
        margins = [(self.MARGIN, self.MARGIN)] * 2 + [(0, 0)] * (image.ndim - 2)
        self.padded = np.pad(image.astype(float if image.dtype.kind == "f" else int), margins, PADS[border])

    def __getitem__(self, index):
        def moved(i):
            return slice(moved(i.start), moved(i.stop)) if isinstance(i, slice) else i + self.MARGIN

        value = self.padded[(*map(moved, index[:2]), *index[2:])]
        return value if value.ndim else value.item()


def plainly(function, args, shape, dtype, border="reflect_101"):
    args = [Bordered(each, border) if np.ndim(each) > 1 else each for each in args]
    values = np.array([[function(y, x, *args) for x in range(shape[1])] for y in range(shape[0])], float)
    if np.dtype(dtype).kind in "iu":
        values = np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def check(function, *args, dtype=np.float64, border="reflect_101", tolerance=0):
    got = mh.per_pixel(function, dtype=dtype, border=border)(*args)
    assert got.dtype == dtype
    np.testing.assert_allclose(got, plainly(function, args, args[0].shape, dtype, border), tolerance, tolerance)


@mh.per_pixel(dtype=np.uint16)
def mandelbrot(y, x, step: float, limit: int):
    a = b = 0.0
    n = 0
    while n < limit and a * a + b * b < 4:
        a, b, n = a * a - b * b + x * step - 2, 2 * a * b + y * step - 1, n + 1
    return n


def test_new_sizes_and_numbers_compile_nothing():
    for step, limit, shape in [(1 / 12, 50, (24, 33)), (1 / 12, 9, (24, 33)), (0.3, 70, (1, 1)), (0.1, 0, (5, 70))]:
        expected = plainly(mandelbrot.__wrapped__, (step, limit), shape, np.uint16)
        np.testing.assert_array_equal(mandelbrot(step, limit, shape=shape), expected, strict=True)
    assert mandelbrot.compile_count() == 1


def test_an_argument_may_outgrow_32_bits():
    offset = mh.per_pixel(lambda y, x, n: x + n, dtype=np.int64)
    for n in (5, 2**40, -(2**35), 7):
        assert offset(n, shape=(1, 2)).tolist() == [[n, n + 1]]


def first_brighter(image, y, x, level, reach=6):
    for j in range(reach):
        for i in range(reach):
            if image[y + j, x + i] > level:
                return j, i
            if image[y + j, x + i] < 20:
                break
    return -1, 0.5


def helpers(y, x, image):
    def twice(value):
        return 2 * value + x

    j, i = first_brighter(image, y, x, level=230)
    return twice(j) + (lambda k: k * i)(3)


def jumps(y, x, image):
    total = 0
    for i in range(-2, 20):
        if image[y, x + i] % 3 == 0:
            continue
        if image[y, x + i] > 240:
            break
        total += 0.5 if i % 2 else i
    else:
        total = -total
    while True:
        total -= 7
        if total < 3:
            return total


def logic(y, x, image):
    v = image[y, x]
    return (v % 4 and x or y) + (10 < v <= 200 != x) * 100 + (not v & 1) + (v in (3, 40, image[0, 0])) * 1000


def floors(y, x, image):
    a, b = image[y, x] - 128, x - 18 or 5
    return a // b + a % b * 1000 + a / b + (a * 0.37) // (b / 3) + (a * 0.37) % (b / 3) + divmod(a, 7)[1] + (a >> y)


def conversions(y, x, image):
    v = (image[y, x] - 128) / 2
    return int(v) + 3 * round(v) + 5 * math.floor(v) + 7 * math.ceil(v) + abs(v) + min(v, x, 3) + max(float(y), v)


def wide_integers(y, x, image):
    h = 17
    for i in range(20):
        h = (h * 1000003 + image[y, x + i] ** 3) % 4294967311
    return h + (1 << y + 30) + y**y


def lists(y, x, image):
    counts = [0] * 4
    window = []
    for j in (-1, 0, 1):
        for i in range(-1, 2):
            counts[image[y + j, x + i] // 64] += 1
            window.append(image[y + j, x + i])
    window.sort()
    return window[4] + 256 * counts[x % 4 - 4] + sum(w * k for k, w in enumerate(window)) + max(counts) + len(window)


def insertion_sort(y, x, image):
    values = [image[y, x + i] for i in range(5)]
    for i in range(1, 5):
        j = i
        while j > 0 and values[j - 1] > values[j]:
            values[j - 1], values[j] = values[j], values[j - 1]
            j -= 1
    return values[1] - values[3]


SQUARES = [i * i for i in range(256)]
WEIGHTS = np.array([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])


def tables_and_windows(y, x, image):
    window = image[y - 1 : y + 2, x - 1 : x + 2]
    return SQUARES[image[y, x]] + (window * WEIGHTS).sum() + window.max() + np.median(window) + image.shape[1]


def steps(y, x, image):
    total = 0
    for i in range(x, -3, -2):
        total += i
    for i in range(y, 3 * y, x % 3 + 1):
        total += image[i, x]
    while (total := total // 2) > 9:
        total -= 1
    return total + i


def julia(y, x, image):
    z, c = 0, complex(x / 12 - 2, y / 8) + 0.125j
    for n in range(30):
        z = z**2 + c
        if z.real * z.real + z.imag * z.imag > 4:
            return n + round(abs(-z / c))
    return -1


def cases(y, x, image):
    from math import floor

    match image[y, x] % 7:
        case 0 | 3:
            return floor(x / 3)
        case 1 if x > 9:
            return all(image[y, x + i] > 50 for i in range(4) if i != y)
        case _:
            return sum(j + i for j in range(3) if j != x for i in range(3) if image[y + j, x + i] > 100)


@pytest.mark.parametrize(
    "function",
    [
        helpers,
        jumps,
        logic,
        floors,
        conversions,
        wide_integers,
        lists,
        insertion_sort,
        tables_and_windows,
        steps,
        julia,
        cases,
    ],
)
def test_it_means_what_python_means(function):
    check(function, GRAY)


def test_real_functions():
    def wave(y, x, image):
        v = image[y, x] / 255
        return (
            math.sqrt(v)
            + math.sin(x) * np.exp(v)
            + math.atan2(y, x + 1)
            + v**1.5
            + math.log(v + 1, 2)
            + np.log10(v + 2)
        )

    check(wave, GRAY, tolerance=1e-12)


@pytest.mark.parametrize("border", PADS)
def test_borders(border):
    check(lambda y, x, image: image[y - 12, x + 2] + image[-1, x * 2 - 5], GRAY, border=border)


def test_channels():
    def recolour(y, x, image):
        b, g, r = image[y, x]
        if r > g:
            return image[y, x + 1] * 1.5 - image[y - 1, x]
        return r, image[y, x, x % 3], image[y, x][-1] + b

    check(recolour, BGR, dtype=np.uint8)
    check(lambda y, x, image: sum(image[y, x + i] for i in range(3))[::-1] // 3, BGR, dtype=np.int16)

    def bright_neighbours(y, x, image):
        total = 0
        for i in range(x % 5):
            total += image[y, x + i] if image[y, x + i, 1] > 99 else 0
        return total + image[y, x]

    check(bright_neighbours, BGR)
    shifted = mh.per_pixel(lambda y, x, image: image[y, x - 1], border="constant", border_value=(1, 2, 3))(BGR)
    assert shifted[:, 0].tolist() == [[1, 2, 3]] * len(BGR)


def test_the_result_has_the_type_of_what_is_returned():
    assert mh.per_pixel(lambda y, x, image: image[y, x] if x else 0)(GRAY).dtype == np.uint8
    assert mh.per_pixel(lambda y, x, image: image[y, x] + 1)(GRAY).dtype == np.int32
    assert mh.per_pixel(lambda y, x, image: image[y, x] / 2)(GRAY).dtype == np.float64
    assert mh.per_pixel(lambda y, x, image: image[y, x] > 2)(GRAY).dtype == np.bool_
    assert mh.per_pixel(lambda y, x, image: image[y, x] * 2)(GRAY.astype(np.float32)).dtype == np.float32


def test_out_may_be_the_image():
    image = GRAY.copy()
    mirror = mh.per_pixel(lambda y, x, image: image[y, image.shape[1] - 1 - x])
    assert mirror(image, out=image) is image
    np.testing.assert_array_equal(image, GRAY[:, ::-1])


GAIN = 2


def test_changed_globals_and_closures_are_seen(monkeypatch):
    table, offset = np.arange(256), 1
    scaled = mh.per_pixel(lambda y, x, image: table[image[y, x]] * GAIN + offset)
    np.testing.assert_array_equal(scaled(GRAY), GRAY.astype(int) * 2 + 1)
    monkeypatch.setitem(globals(), "GAIN", 3)
    np.testing.assert_array_equal(scaled(GRAY), GRAY.astype(int) * 3 + 1)
    offset = 5
    table *= 2
    np.testing.assert_array_equal(scaled(GRAY), GRAY.astype(int) * 6 + 5)


def test_it_fuses_in_a_kernel():
    edge = mh.per_pixel(lambda y, x, image: abs(image[y, x] - image[y, x - 1]), dtype=np.uint8)
    fused = mh.kernel(lambda image: edge(image + image) + 1, strict=True)
    np.testing.assert_array_equal(fused(GRAY), edge(GRAY + GRAY) + 1)
    assert fused.compile_count() == 1


def test_it_pickles_and_takes_a_target():
    expected = mandelbrot(0.1, 20, shape=(9, 30))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(mandelbrot))(0.1, 20, shape=(9, 30)), expected)
    np.testing.assert_array_equal(mandelbrot.on("interpreter")(0.1, 20, shape=(9, 30)), expected)


def stores(y, x, image):
    image[y, x] = 1


def prints(y, x, image):
    print(x)


def indexes_by_a_float(y, x, image):
    return image[y / 2, x]


def branches_on_channels(y, x, image):
    return 1 if image[y, x] > 3 else 0


def sometimes_returns(y, x, image):
    if x > 3:
        return 1


@pytest.mark.parametrize(
    ("function", "line", "words"),
    [
        (stores, 1, "cannot store"),
        (prints, 1, "print has no compiled form"),
        (indexes_by_a_float, 1, "Convert it with int"),
        (branches_on_channels, 1, "ambiguous"),
        (sometimes_returns, 2, "None or a number"),
    ],
)
def test_a_mistake_names_its_line(function, line, words):
    with pytest.raises(mh.Error, match=f"test_per_pixel.py:{function.__code__.co_firstlineno + line}: .*{words}"):
        mh.per_pixel(function)(BGR)


def test_bad_calls():
    with pytest.raises(mh.Error, match="Pass shape="):
        mandelbrot(0.1, 3)
    with pytest.raises(mh.Error, match="is given no limit"):
        mandelbrot(0.1, shape=(2, 2))
    with pytest.raises(mh.Error, match="shape must be"):
        mandelbrot(0.1, 3, shape=(2, 0))
    with pytest.raises(mh.Error, match="border one of"):
        mh.per_pixel(stores, border="mirror")


def test_missing_or_edited_source_is_refused(tmp_path):
    with pytest.raises(mh.Error, match="source of '<lambda>' is not available"):
        mh.per_pixel(eval("lambda y, x: x"))(shape=(1, 1))
    function = imported(tmp_path / "edited.py", "def f(y, x):\n    return x + y\n")
    (tmp_path / "edited.py").write_text("def f(y, x):\n    return x - y\n")
    with pytest.raises(mh.Error, match="has changed"):
        mh.per_pixel(function)(shape=(1, 1))


def test_a_notebook_cell():
    pytest.importorskip("IPython")
    cell = "import minihalide as mh\n@mh.per_pixel\ndef f(y, x):\n    return x if x > y else -1\n"
    script = f"""from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
shell = InteractiveShell(config=Config(HistoryManager={{"enabled": False}}))
shell.run_cell({cell!r})
shell.run_cell("print(f(shape=(2, 3)).tolist())")"""
    assert "[[-1, 1, 2], [-1, -1, 2]]" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize("seed", range(40))
def test_random_programs(seed, tmp_path):
    body = Generator(random.Random(seed), is_pixel=True).body(1)
    function = imported(tmp_path / f"pixel{seed}.py", f"def f(y, x, src):\n{body}\n    return a + 3 * b + 7 * c\n")
    check(function, GRAY[:5, :19])
