"""Definitions, arrays and runs at the Func level, against NumPy."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import minihalide as mh
import numpy as np
import pytest

y, x, c = mh.Var("y"), mh.Var("x"), mh.Var("c")
DTYPES = [np.dtype(code).name for code in "?BbHhIiQqefd"]


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(7).integers(0, 256, shape).astype(dtype)


def same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


def each(function, *arrays):
    return mh.lambda_func(x, function(*(mh.Buffer(array)[x] for array in arrays))).realize(arrays[0].shape)


def test_the_last_axis_is_innermost():
    f = mh.Func("ramp")
    f[y, x, c] = 100 * y + 10 * x + c
    result = f.realize((2, 4, 3))
    same(result, np.fromfunction(lambda y, x, c: 100 * y + 10 * x + c, (2, 4, 3), dtype=np.int32))
    assert result.flags.c_contiguous and result.flags.writeable
    assert [var.name() for var in f.args()] == ["y", "x", "c"]
    assert (f.dimensions(), f.type(), f.outputs()) == (3, mh.Int(32), 1)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_goes_in_and_out(dtype):
    array = (noise(37) % 2 if dtype == "bool" else noise(37)).astype(dtype)
    same(each(lambda value: value, array), array)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a.T,
        lambda a: a[::-1, 1::2],
        lambda a: np.broadcast_to(a[0], (5, 23)),
        lambda a: a[:1, :1],
        lambda a: a[:0],
        memoryview,
    ],
)
def test_an_array_is_read_in_place_in_any_layout(view):
    memory = noise((19, 23), np.int16)
    array = view(memory)
    f = mh.lambda_func(y, x, mh.Buffer(array)[y, x] * 2)
    same(f.realize(array.shape), np.asarray(array) * 2)
    memory += 5
    same(f.realize(array.shape), np.asarray(array) * 2)


def test_dlpack_is_read_and_written():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    source, target = noise(9), np.zeros(9, np.uint8)
    mh.lambda_func(x, ~mh.Buffer(Foreign(source))[x]).realize(Foreign(target))
    same(target, ~source)


def test_an_array_lives_as_long_as_what_reads_it():
    array = noise(5)
    expected, alive = array + 1, weakref.ref(array)
    f = mh.lambda_func(x, mh.Buffer(array)[x] + 1)
    del array
    result = f.realize(5)
    assert alive() is not None
    del f
    gc.collect()
    assert alive() is None
    same(result, expected)


def test_realizing_into_views_and_in_place():
    image = noise((8, 10))
    expected = image.copy()
    expected[::2, ::-2] = np.add.outer(np.arange(4), np.arange(5))
    view = image[::2, ::-2]
    assert mh.lambda_func(y, x, mh.u8(y + x)).realize(out=view) is view
    same(image, expected)
    mh.lambda_func(y, x, mh.Buffer(image)[7 - y, x]).realize(image)
    same(image, expected[::-1])


def test_a_buffer_starts_at_its_mins():
    window = mh.Buffer(np.empty((2, 3), np.int32), mins=(10, -1))
    mh.lambda_func(y, x, 10 * y + x).realize(window)
    assert np.asarray(window).tolist() == [[99, 100, 101], [109, 110, 111]]


def test_params_change_between_runs():
    image, gain = mh.ImageParam(np.uint8, 2, "image"), mh.Param(mh.Float(32), "gain", 0.5)
    f = mh.lambda_func(y, x, mh.u8_sat(gain * image[image.shape[0] - 1 - y, x]))
    for shape, value in [((5, 40), 0.5), ((33, 2), np.float32(3))]:
        image.set(array := noise(shape))
        gain.set(value)
        same(f.realize(shape), np.clip(array[::-1] * value, 0, 255).astype(np.uint8))
    assert gain.get() == 3


def test_interleaved_channels_are_compiled_in_and_may_change():
    image = mh.ImageParam(np.uint8, 3)
    halved = mh.lambda_func(y, x, c, image[y, x, c] / 2).auto_schedule()
    for channels in 3, 9, 1, 4, 3:
        image.set(array := noise((5, 70, channels)))
        same(halved.realize(array.shape), array // 2)
    source = mh.Buffer(array)
    gray = mh.lambda_func(y, x, source[y, x, 0] ^ source[y, x, 2]).auto_schedule()
    same(gray.realize((5, 70)), array[..., 0] ^ array[..., 2])
    assert "gather" not in halved.explain() + gray.explain()
    last = mh.Buffer(np.empty((5, 70, 2), np.uint8), mins=(0, 0, 1))
    same(np.asarray(halved.realize(last)), array[..., 1:] // 2)


def test_threads_realize_one_func_with_different_channels():
    f = mh.lambda_func(y, x, c, y + x + c)
    shapes = [(9, 20, 2 + i % 4) for i in range(24)]
    with ThreadPoolExecutor(4) as pool:
        for shape, result in zip(shapes, pool.map(f.realize, shapes), strict=True):
            same(result, np.indices(shape).sum(0, np.int32))


def test_arithmetic_is_halides():
    a = np.array([-7, 7, -7, 7, 5], np.int32)
    b = np.array([2, -2, -2, 2, 0], np.int32)
    assert each(lambda a, b: a / b, a, b).tolist() == [-4, -3, 4, 3, 0]
    assert each(lambda a, b: a % b, a, b).tolist() == [1, 1, 1, 1, 0]
    same(each(lambda v: v + 200, noise(40)), noise(40) + 200)
    same(each(lambda v: v**3, a), a**3)
    same(each(lambda v: (v > 0) & ~(v == 5) | False, a), a == 7)
    same(each(lambda v: mh.max(v, 0, -v), a), abs(a))
    same(each(lambda v: mh.mux(v % 3, [1, v, 0]), a), np.choose(a % 3, [np.int32(1), a, np.int32(0)]))
    same(each(lambda v: mh.select(v < 0, -1, v == 5, 0, 0.5), a), np.float32([-1, 0.5, -1, 0.5, 0]))
    same(each(mh.rounding_halving_add, noise(40), ~noise(40)), np.full(40, 128, np.uint8))
    same(each(lambda v: v & 2**63, np.uint64([1, 2**64 - 1])), np.uint64([0, 2**63]))


def test_a_float_keeps_its_digits_beside_float64():
    values = noise(20, np.float64) / 255
    same(each(lambda v: v * 0.1, values), values * 0.1)
    same(each(lambda v: mh.clamp(v, 0.1, 0.7), values), values.clip(0.1, 0.7))
    same(each(lambda v: mh.select(v > 0.3, v, 0.1), values), np.where(values > 0.3, values, 0.1))
    same(each(lambda v: v + mh.f64(0.1), values), values + 0.1)
    same(each(lambda v: v * 0.1, values.astype(np.float32)), values.astype(np.float32) * 0.1)


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "floor", "ceil", "trunc", "round"])
def test_math(name):
    values = noise(50, np.float32) / 50 + 0.25
    np.testing.assert_allclose(each(getattr(mh, name), values), getattr(np, name)(values), rtol=1e-5)


def test_a_histogram_and_its_scan():
    image = noise((31, 45))
    r, level = mh.RDom(image), mh.RDom(1, 255)
    histogram, cumulative = mh.Func(), mh.Func()
    histogram[mh.Buffer(image)[r.y, r.x]] += 1
    cumulative[x] = histogram[x]
    cumulative[level] += cumulative[level - 1]
    assert cumulative.realize(256).tolist() == np.bincount(image.ravel(), minlength=256).cumsum().tolist()


def test_an_rdom_runs_in_numpys_order():
    r = mh.RDom([(0, 2), (0, 3)])
    row, column = r
    assert (row.name(), column.name()) == (r.y.name(), r.x.name()) == (r[0].name(), r[-1].name())
    r.where((row != 1) | (column != 1))
    digits = mh.Func()
    digits[()] = 0
    digits[()] = digits[()] * 10 + 3 * row + column + 1
    assert digits.realize() == 12346


def test_a_number_in_an_update_takes_the_funcs_type():
    f = mh.Func()
    f[x] = mh.u8(x)
    f[1] = 255
    f[x] += 2
    f[x] *= 3
    same(f.realize(3), np.uint8([6, 3, 12]))


def test_changing_a_read_value_is_no_update():
    f = mh.lambda_func(x, x)
    value = f[x]
    value += 1
    assert f.num_update_definitions() == 0
    assert mh.lambda_func(x, value).realize(2).tolist() == [1, 2]


def test_tuples():
    f = mh.Func()
    f[x] = x, mh.f32(x) / 2
    f[x] += 1, 2
    f[x][0] *= 10
    f[x] = mh.select(x == 1, (0, 0.25), f[x])
    whole, real = f.realize(3)
    same(whole, np.int32([10, 0, 30]))
    same(real, np.float32([2, 0.25, 3]))


def test_reductions():
    image = noise((12, 17), np.int32)
    source, r, row = mh.Buffer(image), mh.RDom(image), mh.RDom([(0, 17)])
    for ours, theirs in [(mh.sum, np.sum), (mh.product, np.prod), (mh.minimum, np.min), (mh.maximum, np.max)]:
        same(mh.lambda_func(y, ours(source[y, row] | 1)).realize(12), theirs(image | 1, axis=1).astype(np.int32))
    for ours, theirs in [(mh.argmin, np.argmin), (mh.argmax, np.argmax)]:
        place = np.unravel_index(theirs(image), image.shape)
        assert mh.lambda_func(ours(r, source[r.y, r.x], "found")).realize() == (*place, image[place])


@pytest.mark.parametrize(
    "rule, mode",
    [
        ("repeat_edge", "edge"),
        ("repeat_image", "wrap"),
        ("mirror_image", "symmetric"),
        ("mirror_interior", "reflect"),
        ("constant_exterior", "constant"),
    ],
)
def test_boundary_conditions(rule, mode):
    image, rule = noise((4, 7)), getattr(mh.BoundaryConditions, rule)
    param = mh.ImageParam(np.uint8, 2)
    param.set(image)
    func = mh.lambda_func(mh.Buffer(image)[...])
    for source in rule(image), rule(param), rule(func, bounds=[(0, 4), (0, 7)]):
        same(mh.lambda_func(y, x, source[y - 5, x - 3]).realize((14, 13)), np.pad(image, ((5, 5), (3, 3)), mode))
    same(
        mh.lambda_func(y, x, rule(func, bounds=[None, (0, 7)])[y, x]).realize((4, 9)),
        np.pad(image, ((0, 0), (0, 2)), mode),
    )


def test_a_pipeline_of_outputs_with_different_shapes():
    table = mh.lambda_func(y, x, y * x)
    squares = mh.lambda_func(x, table[x, x])
    outputs = np.empty((3, 4), np.int32), np.empty(3, np.int32)
    mh.Pipeline([table, squares]).realize(outputs)
    same(outputs[0], np.outer(np.arange(3), np.arange(4)).astype(np.int32))
    assert outputs[1].tolist() == [0, 1, 4]


def test_other_threads_run_meanwhile_and_may_replace_the_input():
    image, r = mh.ImageParam(np.int32, 1), mh.RDom(0, 1 << 20)
    f = mh.lambda_func(x, mh.maximum(image[r] + x))
    image.set(np.ones(1 << 20, np.int32))
    f.compile_jit()
    results, enough = [], threading.Event()

    def work():
        while len(results) < 5000 and not enough.is_set():
            results.append(f.realize(20).tolist())

    # Now the worker gives up the GIL only inside realize, or by ending.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        (worker := threading.Thread(target=work)).start()
        assert worker.is_alive() and len(results) < 5000
        while len(results) < 5 and worker.is_alive():
            image.set(np.ones(1 << 20, np.int32))
            worker.join(0.0005)
        enough.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert results and all(result == list(range(1, 21)) for result in results)


def ramp():
    return mh.lambda_func(y, x, x + y)


MISTAKES = {
    "before it is defined": lambda: mh.Func()[x] + 1,
    "no truth value": lambda: 0 < x < 3,
    "Name the axis": lambda: x + mh.RDom([(0, 2), (0, 2)]),
    "no axis -2": lambda: mh.RDom(0, 2).y,
    "only names a loop": lambda: x + mh.RVar(),
    "a pair": lambda: mh.RDom(0, 2, 3),
    "2 dimensions": lambda: ramp().realize(3),
    "cannot be negative": lambda: ramp().realize((3, -1)),
    "an int of 32 bits": lambda: ramp().realize((3, 2.5)),
    "read-only": lambda: ramp().realize(np.broadcast_to(np.int32(0), (2, 2))),
    "not that of `out`": lambda: ramp().realize((1, 2), out=np.zeros((2, 2), np.int32)),
    "int32": lambda: ramp().realize(np.zeros((2, 2))),
    "nowhere": lambda: ramp().realize((2, 2), "nowhere"),
    "slice": lambda: ramp()[:, x],
    "complex128": lambda: mh.Buffer(np.zeros(2, complex)),
    "aligned": lambda: mh.Buffer(np.zeros(9, np.uint8)[1:].view(np.int32)),
    "'short'": lambda: mh.lambda_func(x, mh.Buffer(np.zeros(2), "short")[x]).realize(3),
    "'unset'": lambda: mh.lambda_func(x, mh.ImageParam(np.uint8, 1, "unset")[x]).realize(3),
    "300": lambda: mh.Param(np.uint8, "level", 300),
    "takes a number": lambda: mh.Param(np.uint8).set("3"),
    "256": lambda: mh.select(x > 0, mh.u8(x), 256),
    "64 bits": lambda: x + 2**70,
    "missing one": lambda: mh.select(x > 0, 1),
    "12 bits": lambda: mh.Int(12),
    "has no shape": lambda: mh.BoundaryConditions.repeat_edge(ramp()),
    "mh.Buffer": lambda: np.zeros((2, 2))[y, x],
    "a Func is expected": lambda: mh.Pipeline([x]),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_names_its_line_and_cause(words):
    with pytest.raises(mh.Error, match=words) as caught:
        MISTAKES[words]()
    assert str(caught.value).startswith(f"test_func.py:{MISTAKES[words].__code__.co_firstlineno}: ")
    assert "pp:" not in str(caught.value)
