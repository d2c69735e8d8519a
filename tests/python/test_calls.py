"""Breaks, arguments and results of a kernel's call."""

import array
import collections
import gc
import weakref

import cv2
import minihalide as mh
import numpy as np
import pytest
from numpy_checks import Tensor
from test_tracing import IMAGE, assert_same, check, traces_of


def outlines(image, level):
    mask = cv2.threshold(cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5)), level, 255, cv2.THRESH_BINARY)[1]
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    canvas = image // 2
    before = canvas + 1
    cv2.drawContours(canvas, [each for each in contours if cv2.contourArea(each) > 4], -1, (0, 255, 0))
    return cv2.absdiff(canvas, before), len(contours)


def brighten(image):
    steps = 0
    while image.mean() < 200:
        image, steps = cv2.add(image, np.full_like(image, 9)), steps + 1
    return image, steps


def test_a_real_call_runs_between_fused_parts():
    kernel = mh.kernel(outlines)
    for level in (120, 128, 140):
        check(kernel, IMAGE, level)
    assert "cv2.findContours" in str(kernel.explain(IMAGE, 120))


def test_a_function_with_breaks_follows_all_that_changes():
    weights, table = np.ones((3, 3), np.float32), np.arange(256, dtype=np.uint8)

    @mh.kernel
    def kernel(image, other, level, taps):
        out = np.zeros(image.shape, np.float32)
        out[1:, ::2] += cv2.filter2D(table[image], -1, weights)[1:, ::2]
        view = out[..., 1]
        view *= level
        if out[0, 0, 0] + image[0, 0, 0] > 127:
            out[other > level] = -0.0
        blurred = cv2.filter2D(other, -1, taps)
        return out.transpose(2, 0, 1) / int(blurred.max() | 1), blurred + image, level * 2

    random = np.random.default_rng(5)
    for _ in range(40):
        image, other = random.integers(0, 256, (2, *IMAGE.shape), np.uint8)
        weights[0, 0], table[7] = random.integers(0, 2, 2)
        taps = np.float32([[random.integers(0, 2), 1, 0]])
        args = image, image if random.random() < 0.3 else other, int(random.integers(2, 4)), taps
        assert_same(kernel(*args), kernel.__wrapped__(*args))


def test_a_branch_on_a_computed_value_is_taken_at_each_call():
    kernel = mh.kernel(brighten)
    for image in (IMAGE, IMAGE // 2, IMAGE | 224):
        check(kernel, image)
    assert kernel.compile_count() <= 3


@pytest.mark.parametrize(
    ("function", "args", "offset", "cause"),
    [(outlines, (IMAGE, 9), 2, "findContours"), (brighten, (IMAGE,), 2, "branch")],
)
def test_strict_names_the_line(function, args, offset, cause):
    with pytest.raises(mh.Error, match=f"test_calls.py:{function.__code__.co_firstlineno + offset}: .*{cause}"):
        mh.kernel(function, strict=True)(*args)


def test_errors_are_those_of_the_function():
    with pytest.raises(cv2.error):
        mh.kernel(lambda image: cv2.add(image, image[1:]))(IMAGE)
    with pytest.raises(ValueError, match="broadcast"):
        mh.kernel(lambda image: image + image[1:])(IMAGE)
    with pytest.raises(TypeError, match="argument"):
        mh.kernel(lambda image: image)(IMAGE, 2)
    with pytest.raises(mh.Error, match="nonsense"):
        mh.kernel(lambda image: image).on("nonsense")


def unaligned():
    return np.frombuffer(b"\0" + IMAGE.astype(np.float32).tobytes(), np.float32, offset=1).reshape(IMAGE.shape)


@pytest.mark.parametrize(
    "image",
    [
        IMAGE[::2, ::-3],
        IMAGE[..., ::-1],
        np.asfortranarray(IMAGE),
        IMAGE.transpose(2, 0, 1),
        IMAGE[..., 1].T,
        np.broadcast_to(IMAGE[:1], IMAGE.shape),
        np.stack([IMAGE, IMAGE])[:, 3:9],
        np.stack([IMAGE] * 5).transpose(0, 3, 1, 2),
        IMAGE.reshape(-1, 3),
        IMAGE.ravel(),
        IMAGE[:1, :1],
        IMAGE[:0],
        np.array(7, np.uint8),
        unaligned(),
        IMAGE.astype(">u2"),
        IMAGE.astype(np.complex64),
        IMAGE.astype(np.float16),
        np.ma.masked_less(IMAGE, 9),
    ],
)
def test_any_array_goes_in(image):
    check(mh.kernel(lambda image: image * 2 + image), image)


def test_one_plan_serves_every_layout():
    kernel = mh.kernel(lambda image: cv2.blur(image, (3, 3)), strict=True)
    for image in (IMAGE, np.asfortranarray(IMAGE), IMAGE[::-1, ::-1], np.tile(IMAGE, (2, 2, 1))[::2, ::2]):
        check(kernel, image)


@pytest.mark.parametrize("mark", ["is_neg", "is_conj"])
def test_a_tensor_whose_sign_is_only_marked_is_refused(mark):
    tensor, kernel = Tensor(np.ones(3)), mh.kernel(lambda values: values + 1)
    setattr(tensor, mark, lambda: False)
    assert kernel(tensor).tolist() == [2, 2, 2]
    setattr(tensor, mark, lambda: True)
    for function in (kernel, mh.Buffer, kernel.batch):
        with pytest.raises(mh.Error, match="resolve_neg"):
            function(tensor)


def test_buffers_and_dlpack_go_in_and_out_without_copies():
    kernel = mh.kernel(lambda image: image + 1, strict=True)
    out = np.zeros_like(IMAGE)
    for _ in range(2):
        assert_same(kernel(memoryview(IMAGE)), IMAGE + 1)
        assert_same(kernel(array.array("h", [1, 2])), np.int16([2, 3]))
        assert np.shares_memory(kernel(Tensor(IMAGE), out=Tensor(out)), out)
        assert_same(out, IMAGE + 1)


def test_results_keep_their_structure():
    pair = collections.namedtuple("pair", "first second")

    @mh.kernel(strict=True)
    def kernel(images, options, gain):
        total = images[0] + images[1] * options["gain"]
        return {"a": pair(total, [total[::2], None]), "b": (gain * 2, total.max(), "text", total.shape)}

    for gain in (2, 3):
        check(kernel, [IMAGE, IMAGE // 2], {"gain": gain}, gain)
    assert traces_of(kernel, [IMAGE.copy(), IMAGE], {"gain": 5}, 7) == 0


def test_out_is_written_and_returned():
    kernel = mh.kernel(lambda image: cv2.blur(image, (3, 3)), strict=True)
    expected, parent = cv2.blur(IMAGE, (3, 3)), np.zeros((80, 60, 3), np.uint8)
    for out in (np.empty_like(IMAGE), parent[:74:2, 3:56], np.empty_like(IMAGE, order="F")):
        assert kernel(IMAGE, out=out) is out
        assert_same(out, expected)
    assert not parent[1::2].any()
    image = IMAGE.copy()
    assert_same(kernel(image, out=image), expected)


def test_out_takes_several_results():
    kernel = mh.kernel(lambda image: (image + 1, image, image * 2), strict=True)
    for _ in range(2):
        first, second = np.empty_like(IMAGE), np.empty_like(IMAGE)
        assert_same(kernel(IMAGE, out=(first, second, None)), (IMAGE + 1, IMAGE, IMAGE * 2))
        assert_same((first, second), (IMAGE + 1, IMAGE))


@pytest.mark.parametrize(
    "out", [np.zeros(IMAGE.shape, np.int8), np.zeros_like(IMAGE[1:]), np.broadcast_to(IMAGE, IMAGE.shape)]
)
def test_a_wrong_out_is_refused_with_nothing_written(out):
    kernel = mh.kernel(lambda image: image + 1)
    kernel(IMAGE, out=np.empty_like(IMAGE))
    before = out.copy()
    with pytest.raises(mh.Error, match=r"test_calls.py:\d+: out is"):
        kernel(IMAGE, out=out)
    assert_same(np.array(out), before)


def test_an_argument_is_changed_in_place():
    def clear(image, other):
        old = image + 0
        image[image > 100] = 0
        return image, old, other + 0

    kernel = mh.kernel(clear)
    for is_shared in (False, False, True, True, False):
        first, second = IMAGE.copy(), IMAGE.copy()
        result = kernel(first, first if is_shared else IMAGE)
        assert result[0] is first
        assert_same(result, clear(second, second if is_shared else IMAGE))
    with pytest.raises(ValueError, match="read-only"):
        kernel(np.broadcast_to(IMAGE, IMAGE.shape), IMAGE)


@pytest.mark.parametrize("function", [lambda image, level: image + level, outlines])
def test_no_array_outlives_its_call(function):
    kernel = mh.kernel(function)
    gc.disable()
    try:
        for _ in range(2):
            image = IMAGE.copy()
            result = kernel(image, 100)
            references = [weakref.ref(each) for each in (image, result[0] if isinstance(result, tuple) else result)]
            del image, result
            assert [reference() is None for reference in references] == [True, True]
    finally:
        gc.enable()


def test_a_long_chain_is_compiled():
    def chain(image):
        for step in range(600):
            image = image * 3 + step % 7
        return image

    check(mh.kernel(chain, strict=True), IMAGE)


def test_targets_agree():
    kernel = mh.kernel(lambda image: cv2.blur(image, (3, 3)) * 1.5, strict=True)
    check(kernel.on("interpreter"), IMAGE)
    assert "interpreter" in str(kernel.on("interpreter").explain(IMAGE))


def test_a_large_result_is_an_ordinary_array_on_a_cache_line():
    image = np.tile(IMAGE, (4, 4, 1))
    kernel = mh.kernel(lambda image: image + 1)
    for _ in range(3):
        result = kernel(image)
        assert result.ctypes.data % 64 == 0
        assert result.flags.owndata
        result.resize((300, *image.shape[1:]), refcheck=False)
        assert_same(result[: len(image)], image + 1)
