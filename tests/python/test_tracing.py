"""However a function reaches cv2, NumPy and its helpers, it fuses; and what it reads is never stale."""

import collections
import dataclasses
import enum
import functools
import math
import sys
import types
import typing

import cv2
import minihalide as mh
import numpy as np
import pytest
from cv2 import blur as imported_blur

IMAGE = np.random.default_rng(1).integers(0, 256, (37, 53, 3), np.uint8)
LEVEL = 3
TABLE = np.arange(256, dtype=np.uint8)[::-1].copy()


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, tuple | list):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def check(kernel, *args, **kwargs):
    """The first call traces, and the second may use its plan."""
    for _ in range(2):
        assert_same(kernel(*args, **kwargs), kernel.__wrapped__(*args, **kwargs))


def traces_of(kernel, *args, **kwargs):
    """How often a call runs the function's own code."""
    count, own = 0, (kernel.__wrapped__.__name__, kernel.__wrapped__.__code__.co_filename)

    def profile(frame, event, _):
        nonlocal count
        count += event == "call" and (frame.f_code.co_name, frame.f_code.co_filename) == own

    sys.setprofile(profile)
    try:
        kernel(*args, **kwargs)
    finally:
        sys.setprofile(None)
    return count


def helper(image, size=3):
    return cv2.blur(image, (size, size))


def imports_inside(image):
    import cv2 as other
    from numpy import maximum

    return maximum(other.blur(image, (3, 3)), 9)


class Filter:
    scale = 2

    def __init__(self):
        self.size = 3
        self.operation = cv2.blur

    @property
    def window(self):
        return self.size, self.size

    def smooth(self, image):
        return self.operation(image, self.window)

    @staticmethod
    def invert(image):
        return cv2.bitwise_not(image)

    @classmethod
    def scaled(cls, image):
        return image * cls.scale

    def __call__(self, image):
        return self.scaled(self.invert(self.smooth(image)))

    @mh.kernel(strict=True)
    def fused(self, image):
        return self(image)


class Child(Filter):
    def smooth(self, image):
        return super().smooth(image) + 1


FILTER = Filter()
STEPS = [helper, functools.partial(cv2.medianBlur, ksize=3), {"f": cv2.bitwise_not}["f"]]
INNER = mh.kernel(helper)


@pytest.mark.parametrize(
    "function",
    [
        lambda image: imported_blur(image, (3, 3)) + 1,
        lambda image: helper(helper(image), size=5),
        imports_inside,
        lambda image: FILTER(image),
        FILTER.smooth,
        Child(),
        lambda image: functools.reduce(lambda so_far, step: step(so_far), STEPS, image),
        lambda image: [cv2.blur(image, (k, k)) for k in (3, 5)],
        lambda image: INNER(image) // 2,
        lambda image: np.float32(image) * math.sqrt(2) if isinstance(image, np.ndarray) else None,
        lambda image: image.astype(np.int16) - 7 if image.dtype == np.uint8 and type(image) is np.ndarray else None,
        lambda image: cv2.erode(image, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))),
        lambda image: cv2.filter2D(image, -1, np.ones((3, 3), np.float32) / 8),
        lambda image: cv2.applyColorMap(image[..., 1] + 1, cv2.COLORMAP_JET) // 2,
        lambda image: image + image.dtype.type(1) if LEVEL is not None and FILTER.operation == cv2.blur else None,
        eval("lambda image: cv2.blur(image, (3, 3))"),
    ],
)
def test_it_fuses_however_the_libraries_are_reached(function):
    check(mh.kernel(function, strict=True), IMAGE)


def test_a_method_fuses_and_follows_its_object():
    instance = Filter()
    for instance.size, instance.scale in [(3, 2), (5, 2), (5, 3)]:
        np.testing.assert_array_equal(instance.fused(IMAGE), instance(IMAGE))


def test_what_a_library_calls_back_is_not_remembered():
    class Pair(typing.NamedTuple):
        first: int

        def amount(self):
            return self.first + amount

    pair, mapped = Pair(1), np.vectorize(lambda value: value + amount)
    kernels = [
        mh.kernel(lambda image: image + np.fromfunction(lambda index: index + amount, (3,))),
        mh.kernel(lambda image: image + np.apply_along_axis(lambda row: row + amount, 0, TABLE[-3:])),
        mh.kernel(lambda image: image + mapped(TABLE[-3:])),
        mh.kernel(lambda image: image + pair.amount()),
    ]
    for amount in (1, 2):  # noqa: B007
        for kernel in kernels:
            check(kernel, IMAGE)


def test_what_cannot_be_traced_runs_undecorated():
    check(mh.kernel(lambda image: globals()["helper"](image)), IMAGE)


def test_what_cannot_be_traced_is_an_error_if_strict():
    for function in (lambda image: globals()["helper"](image), lambda image: image.dtype.type is np.uint8):
        with pytest.raises(mh.Error, match=r"test_tracing.py:\d+: "):
            mh.kernel(function, strict=True)(IMAGE)


def test_cv2_and_numpy_stay_as_they_are():
    real = cv2, np
    seen = []
    spy = types.SimpleNamespace(look=functools.lru_cache(lambda: seen.append((cv2.blur, np.zeros))))
    mh.kernel(lambda image: (spy.look(), cv2.blur(image, (3, 3)))[1])(IMAGE)
    assert seen == [(real[0].blur, real[1].zeros)]


def test_a_repeated_call_runs_no_python():
    @mh.kernel
    def gain(image, amount=2, *, offset=0.5):
        return image * (amount / 2) + offset

    assert traces_of(gain, IMAGE, 3) == 1
    assert traces_of(gain, IMAGE.copy(), 4) == 0
    check(gain, IMAGE, 5)


def test_new_sizes_and_scalars_compile_nothing():
    @mh.kernel(strict=True)
    def shrink(image, level=60, gain=1.5):
        height, width = image.shape[:2]
        small = cv2.resize(image, (width // 2, int(height * 0.7)))
        return cv2.threshold(small, level, 255, cv2.THRESH_BINARY)[1] * np.float32(gain / width)

    check(shrink, IMAGE)
    for size, level, gain in [(20, 1, 0.5), (31, 255, 2.0), (36, 0, 0.7)]:
        check(shrink, IMAGE[:size, :size].copy(), level, gain=gain)
    assert shrink.compile_count() == 1


def test_a_branch_on_an_argument_is_followed():
    @mh.kernel(strict=True)
    def choose(image, level, size=3):
        return cv2.blur(image, (2 * size + 1, 3)) if level > 5 else image + level

    for level, size in [(1, 1), (9, 1), (2, 1), (9, 2), (8, 2)]:
        check(choose, IMAGE, level, size)
    assert traces_of(choose, IMAGE, 3, 1) == 0


def test_an_argument_out_of_range_raises_as_numpy_does():
    add = mh.kernel(lambda image, amount: image + amount)
    check(add, IMAGE, 3)
    with pytest.raises(OverflowError):
        add(IMAGE, 300)
    divide = mh.kernel(lambda image, amount: image * (1 / amount))
    check(divide, IMAGE, 4)
    with pytest.raises(ZeroDivisionError):
        divide(IMAGE, 0)


def test_a_changed_global_is_seen(monkeypatch):
    kernel = mh.kernel(lambda image: helper(image) + LEVEL, strict=True)
    check(kernel, IMAGE)
    for name, value in [("LEVEL", 4), ("LEVEL", 4.5), ("helper", lambda image: image // 3), ("LEVEL", TABLE[:3])]:
        monkeypatch.setattr(sys.modules[__name__], name, value)
        check(kernel, IMAGE)


def test_a_changed_closure_default_or_code_is_seen():
    amount = 1

    def inner(image, extra=1):
        return image + extra

    kernel = mh.kernel(lambda image: inner(image) * amount, strict=True)
    check(kernel, IMAGE)
    amount = 2
    check(kernel, IMAGE)
    inner.__defaults__ = (5,)
    check(kernel, IMAGE)
    inner.__code__ = (lambda image, extra: image - extra).__code__
    check(kernel, IMAGE)


def test_a_changed_array_is_seen():
    table, background, weights = TABLE.copy(), IMAGE // 2, np.ones((3, 3), np.float32)
    mean = np.array([1.0, 2.0, 3.0])

    @mh.kernel(strict=True)
    def kernel(image):
        return cv2.filter2D(table[image] - background, -1, weights / 8) - mean[::-1] * 2 + int(mean[0])

    check(kernel, IMAGE)
    for array in (table, background, weights, mean):
        array[1:2] -= 3
        check(kernel, IMAGE)
    mean.shape = (1, 3)
    with pytest.raises(TypeError):
        kernel(IMAGE)


def test_changed_containers_and_objects_are_seen():
    @dataclasses.dataclass(slots=True)
    class Slots:
        amount: int = 1

    class Mode(enum.Enum):
        UP, DOWN = 1, 2

    class Settings:
        amount = 1

    module = types.ModuleType("settings")
    module.amount = 1
    items, mapping, names, slots, ordered = [1], {"a": [1]}, {"x"}, Slots(), collections.OrderedDict(a=1)
    space = types.SimpleNamespace(inner=Settings(), mode=Mode.UP)

    def amounts():
        return [sum(items), mapping["a"][0], mapping.get("b", 0), len(names), slots.amount, module.amount]

    kernel = mh.kernel(lambda image: [image + each for each in (*amounts(), space.inner.amount, space.mode.value)])
    always = mh.kernel(lambda image: image + ordered["a"])
    for change in [
        "pass",
        "items.append(2)",
        "items[0] = 5",
        "mapping['a'][0] = 7",
        "mapping['b'] = 2",
        "names.add('y')",
        "slots.amount = 4",
        "module.amount = 6",
        "Settings.amount = 8",
        "space.inner.amount = 9",
        "space.mode = Mode.DOWN",
        "ordered['a'] = 3",
    ]:
        exec(change, locals())
        check(kernel, IMAGE)
        check(always, IMAGE)
    assert traces_of(kernel, IMAGE) == 0


def test_effects_happen_once_at_each_call(capsys):
    log, state, count = [], types.SimpleNamespace(last=None), 0
    total = np.zeros(IMAGE.shape, np.int32)

    @mh.kernel
    def kernel(image):
        global LAST
        nonlocal count
        count += 1
        smooth = cv2.blur(image, (3, 3))
        log.append({"smooth": smooth})
        state.last = LAST = smooth + count
        total[...] += image
        print("call")
        return smooth

    for call in (1, 2, 3):
        result = kernel(IMAGE)
        assert count == len(log) == call
        assert_same(log[-1]["smooth"], result)
        assert_same([state.last, LAST], [result + call] * 2)
        assert_same(total, IMAGE * np.int32(call))
    assert capsys.readouterr().out == "call\n" * 3


def test_a_small_captured_array_accumulates():
    total = np.zeros(3)

    @mh.kernel
    def kernel(image):
        total[0] += 1
        total[1:] += image[0, 0, 1:]
        return image + total

    for call in (1, 2, 3):
        assert_same(kernel(IMAGE), IMAGE + call * np.array([1.0, *IMAGE[0, 0, 1:]]))


def test_random_numbers_and_clocks_are_not_remembered():
    generator = np.random.default_rng(0)
    for noise in (lambda: np.random.randint(0, 256, IMAGE.shape), lambda: generator.random()):
        kernel = mh.kernel(lambda image, noise: image + noise())
        assert not np.array_equal(kernel(IMAGE, noise), kernel(IMAGE, noise))


def test_a_constant_that_changes_after_its_use_is_read_as_it_was():
    @mh.kernel(strict=True)
    def kernel(image):
        gains = np.array([1, 2, 3], np.uint8)
        first = image * gains
        gains[0] = 9
        return first, image * gains, gains

    check(kernel, IMAGE)
    kernel(IMAGE)[2][:] = 0
    check(kernel, IMAGE)
