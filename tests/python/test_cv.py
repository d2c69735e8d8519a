"""minihalide.cv called at once, and cv2's own functions in a kernel, against cv2."""

import inspect
import re

import minihalide as mh
import numpy as np
import pytest
from cv_cases import DISPUTED, FUSED, FUSED_FROM_5, INPUTS, LEFT_TO_CV2, ROUNDING, assert_same, fresh, function_of
from minihalide import cv

cv2 = pytest.importorskip("cv2", reason="cv2 is the reference")
IS_OLD = cv2.__version__.startswith("4.")
ALL = FUSED | FUSED_FROM_5
if cv2.__version__.startswith("4.10."):
    ALL |= {call: ROUNDING for call in ALL if "blobFromImage(bgr, 1 / 255" in call}


@pytest.fixture
def without_ipp():
    """The documented tolerances are those without IPP."""
    before = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(before)


def check_twice(ours, call, tolerance):
    """The second call repeats a plan."""
    theirs, names = function_of(call, cv2)
    for _ in range(2):
        assert_same(ours(*fresh(names)), theirs(*fresh(names)), tolerance)


@pytest.mark.parametrize("call", FUSED if IS_OLD else ALL)
def test_a_call_of_cv2_fuses_and_gives_the_same(call, without_ipp):
    check_twice(mh.kernel(function_of(call, cv2)[0], strict=True), call, ALL[call])


@pytest.mark.skipif(IS_OLD, reason="minihalide.cv follows cv2 5")
@pytest.mark.parametrize("call", ALL)
def test_a_call_at_once_gives_the_same(call, without_ipp):
    check_twice(function_of(call, cv)[0], call, ALL[call])


@pytest.mark.skipif(IS_OLD, reason="minihalide.cv follows cv2 5")
@pytest.mark.parametrize("call", ALL)
def test_our_functions_fuse_in_a_kernel(call, without_ipp):
    check_twice(mh.kernel(function_of(call, cv)[0], strict=True), call, ALL[call])


@pytest.mark.parametrize("call", [*FUSED, *DISPUTED])
def test_a_kernel_agrees_with_cv2_as_it_is_installed(call):
    check_twice(mh.kernel(function_of(call, cv2)[0]), call, ALL.get(call, 0))


@pytest.mark.parametrize("call", [*LEFT_TO_CV2, *(FUSED_FROM_5 if IS_OLD else ())])
def test_what_is_not_ours_is_left_to_cv2(call):
    function, names = function_of(call, cv2)
    try:
        function(*fresh(names))
    except cv2.error:
        with pytest.raises(cv2.error):
            mh.kernel(function)(*fresh(names))
    else:
        check_twice(mh.kernel(function), call, 0)
    with pytest.raises(mh.Error, match="not compiled"):
        mh.kernel(function, strict=True)(*fresh(names))


def test_switching_ipp_on_is_seen(without_ipp):
    function, names = function_of("cv2.resize(u16, (50, 9))", cv2)
    kernel = mh.kernel(function)
    for is_on in False, True:
        cv2.ipp.setUseIPP(is_on)
        assert_same(kernel(*fresh(names)), function(*fresh(names)))


def test_the_constants_are_those_of_cv2():
    names = [name for name in vars(cv) if name[:2].isupper() and isinstance(getattr(cv, name), int)]
    if IS_OLD:
        names = [name for name in names if hasattr(cv2, name) and not name.startswith("CV_")]
    assert len(names) > 200
    assert {name: getattr(cv, name) for name in names} == {name: getattr(cv2, name) for name in names}


def test_the_signatures_are_those_of_cv2():
    # Two forms share each of the first two names, and cv2 lacks the third.
    names = set(vars(cv)) - {"Canny", "norm", "convertTo", "CLAHE", "CV_MAKETYPE"}
    pairs = [(getattr(cv, name), getattr(cv2, name)) for name in names if callable(getattr(cv, name))]
    assert len(pairs) > 80
    for ours, theirs in [*pairs, (cv.dnn.blobFromImage, cv2.dnn.blobFromImage)]:
        listed = re.match(r"\w+\((.*?)\) ->", theirs.__doc__).group(1)
        parameters = inspect.signature(ours).parameters
        wanted = re.findall(r"\w+", listed)
        assert list(parameters)[: len(wanted)] == wanted  # older versions lack some at the end
        required = [name for name, each in parameters.items() if each.default is each.empty]
        assert required == re.findall(r"\w+", listed.partition("[")[0])


CORNERS = np.float32([[0, 0], [30, 2], [28, 21], [3, 19]])
MOVED = np.float32([[1, 2], [40, 0], [33, 25], [0, 22]])


@pytest.mark.parametrize(
    "name, arguments",
    [
        *[("getStructuringElement", (shape, (7, 5))) for shape in range(3)],
        ("getStructuringElement", (cv.MORPH_CROSS, (4, 3), (0, 1))),
        *[("getGaussianKernel", (size, sigma)) for size in (1, 4, 5, 9, 11) for sigma in (0, 1.3)],
        ("getGaussianKernel", (7, 2, cv.CV_32F)),
        ("getRotationMatrix2D", ((10.1, 7), 33, 0.8)),
        ("getAffineTransform", (CORNERS[:3], MOVED[:3])),
        ("getPerspectiveTransform", (CORNERS, MOVED)),
        ("invertAffineTransform", (INPUTS["affine"],)),
        ("invertAffineTransform", (np.zeros((2, 3), np.float32),)),
    ],
)
def test_a_small_matrix_is_that_of_cv2(name, arguments):
    wanted = getattr(cv2, name)(*arguments)
    assert_same(getattr(cv, name)(*arguments), wanted, 0 if wanted.dtype == np.uint8 else 1e-12)


@pytest.mark.parametrize("module", [cv, cv2], ids=["ours", "cv2"])
def test_a_captured_equalizer_fuses_and_follows_its_settings(module):
    equalizer, gray = module.createCLAHE(2.0, (2, 2)), INPUTS["gray"]
    kernel = mh.kernel(lambda image: equalizer.apply(image), strict=True)
    for limit, grid in (2.0, (2, 2)), (5.5, (2, 2)), (5.5, (3, 1)):
        equalizer.setClipLimit(limit)
        equalizer.setTilesGridSize(grid)
        assert_same(kernel(gray), cv2.createCLAHE(limit, grid).apply(gray))


def test_new_numbers_sizes_and_tables_compile_nothing():
    def steps(image, size, gain, low, table, level):
        image = cv2.addWeighted(image, gain, cv2.LUT(image, table), 0.5, gain)
        image = cv2.copyMakeBorder(cv2.resize(image, size), size[0] // 9, 0, 0, 0, cv2.BORDER_CONSTANT, value=level)
        return cv2.threshold(cv2.inRange(image, low, low + 150), level, 255, cv2.THRESH_BINARY)

    kernel = mh.kernel(steps, strict=True)
    for step in range(4):
        image, table = INPUTS["bgr"][step:], np.roll(INPUTS["table"], step)
        arguments = image, (30 + 7 * step, 17 + step), 0.25 * (step + 1), INPUTS["low"] + step, table, 70.5 + step
        assert_same(kernel(*arguments), steps(*arguments))
    assert kernel.compile_count() == 1


def test_a_captured_kernel_or_bound_that_changes_is_seen():
    weights, low = np.float32([[1, 2, -1]]), np.array([10, 10, 10])

    def steps(image):
        return cv2.inRange(cv2.filter2D(image, -1, weights), low, np.array([255, 255, 255]))

    kernel = mh.kernel(steps, strict=True)
    for change in lambda: None, lambda: weights.fill(0.25), lambda: low.fill(90):
        change()
        assert_same(kernel(INPUTS["bgr"]), steps(INPUTS["bgr"]))


def test_a_function_that_we_lack_runs_between_fused_parts():
    def outlines(bgr):
        mask = cv2.threshold(cv2.blur(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (3, 3)), 128, 255, 0)[1]
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        canvas = cv2.flip(bgr, 1)
        cv2.drawContours(canvas, contours, -1, (0, 255, 0))
        return cv2.medianBlur(canvas, 3), len(contours)

    assert_same(mh.kernel(outlines)(INPUTS["bgr"]), outlines(INPUTS["bgr"]))
