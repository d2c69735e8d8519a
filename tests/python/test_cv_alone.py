"""What minihalide.cv does beyond agreeing with cv2, which these tests do without."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import minihalide as mh
import numpy as np
import pytest
from cv_cases import INPUTS, assert_same
from minihalide import cv

HEADERS = sorted((Path(__file__).parents[2] / "include/minihalide/imgproc").glob("*.hpp"))
BGR, GRAY = INPUTS["bgr"], INPUTS["gray"]


def test_it_needs_no_cv2():
    program = """
import sys
sys.modules["cv2"] = None
import numpy as np, minihalide as mh
assert mh.cv.add(np.full((3, 3), 250, np.uint8), 9).min() == 255
assert mh.kernel(lambda a: mh.cv.blur(a, (3, 3)), strict=True)(np.ones((3, 3))).shape == (3, 3)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_it_has_every_function_and_constant_of_the_headers():
    text = re.sub("//.*", "", "".join(header.read_text() for header in HEADERS))
    functions = set(re.findall(r"MH_API .*? (\w+)\(const Image|MH_API .*? (\w+)\(const std::vector", text))
    # NumPy's slices and assignments are the first two; the others have cv2's spellings.
    spelled_otherwise = {"crop", "setTo", "sum", "thresholdLevel", "blobFromImage"}
    assert {max(names) for names in functions} - set(vars(cv)) == spelled_otherwise
    constants = re.findall(r"\b([A-Z]+_\w+) = (-?\d+)", text)
    assert len(constants) > 200
    assert [(name, str(getattr(cv, name))) for name, _ in constants] == constants


def test_new_numbers_and_sizes_compile_nothing():
    cv.threshold(GRAY, 7, 9, cv.THRESH_BINARY)
    before = cv.threshold.compile_count()
    for level in (0, 1, 200):
        image = GRAY[level % 7 :].copy()
        assert_same(cv.threshold(image, level, 1, cv.THRESH_BINARY), (float(level), (image > level).view(np.uint8)))
    assert cv.threshold.compile_count() == before


def test_dst_may_overlap_the_source():
    for _ in range(2):
        image = GRAY.copy()
        target = image[1:]
        assert cv.flip(image[:-1], 0, target) is target
        assert_same(target, GRAY[-2::-1])


def test_an_array_of_one_dimension_is_a_row():
    row = INPUTS["row"]
    assert_same(cv.bitwise_not(row), ~row)
    assert_same(cv.max(row, 100), np.maximum(row, 100))
    assert_same(cv.flip(row, 1), row[None, ::-1])


def test_convert_to_scales_and_saturates():
    assert_same(cv.convertTo(BGR, cv.CV_8SC3, alpha=2, beta=-100), np.clip(BGR * 2.0 - 100, -128, 127).astype(np.int8))


def test_a_function_pickles():
    assert pickle.loads(pickle.dumps(cv.blur)) is cv.blur


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda dst: cv.GaussianBlur(GRAY, (4, 4), 0, dst), "GaussianBlur: .* is 4, but must be odd"),
        (lambda dst: cv.blur(None, (3, 3), dst), "blur: an image must be an array, but one is of the type NoneType"),
        (lambda dst: cv.blur(GRAY[:0], (3, 3), dst), r"cannot have the shape \(0, 34\)"),
        (lambda dst: cv.blur(GRAY, 3, dst), "a list or a tuple of ints"),
        (lambda dst: cv.blur(GRAY, (3, 2**40), dst), "too large"),
        (lambda dst: cv.blur(GRAY.astype(complex), (3, 3), dst), "complex128"),
        (lambda dst: cv.blur(GRAY, (3, 3), "dst"), "dst must be an array"),
        (lambda dst: cv.blur(GRAY, (3, 3), np.broadcast_to(dst, dst.shape)), "read-only"),
        (lambda dst: cv.add(GRAY, GRAY[1:], dst), "must be equal"),
        (lambda dst: cv.add(GRAY, "5", dst), "a scalar must be a number"),
        (lambda dst: cv.resize(GRAY, (-1, 5), dst), "a size cannot be"),
        (lambda dst: cv.resize(GRAY, None, dst), "Give a size or a larger factor"),
        (lambda dst: cv.getStructuringElement(9, (3, 3)), "shape is 9"),
        (lambda dst: cv.getGaussianKernel(0, 1), "ksize must be positive"),
    ],
)
def test_a_bad_call_names_its_line_and_writes_nothing(call, message):
    dst = np.zeros_like(GRAY)
    with pytest.raises(mh.Error, match=f"test_cv_alone.py:{call.__code__.co_firstlineno}: .*{message}"):
        call(dst)
    assert not dst.any()
