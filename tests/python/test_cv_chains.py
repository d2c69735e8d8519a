"""Random chains of exact cv2 and NumPy operations give the same result with the decorator as without."""

import minihalide as mh
import numpy as np
import pytest
from cv_cases import assert_same
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

cv2 = pytest.importorskip("cv2", reason="cv2 is the reference")

# Each makes a uint8 image `a` of one or three channels from the last one. `b` is an earlier one, at a's size and
# channels, `n` a number from 0 to 255 that the function is given, {k} an odd window, and {border} a border.
STEPS = [
    "a = cv2.add(a, b)",
    "a = cv2.subtract(a, n)",
    "a = cv2.absdiff(a, b)",
    "a = cv2.multiply(a, b)",
    "a = cv2.min(a, b)",
    "a = cv2.bitwise_xor(a, b)",
    "a = cv2.bitwise_and(a, b, mask=cv2.compare(gray(b), n, cv2.CMP_GT))",
    "a = a.copy(); cv2.bitwise_not(a, a, gray(b) & 1)",
    "a = cv2.addWeighted(a, 0.75, b, 0.25, 1)",
    "a = cv2.LUT(a, np.arange(256, dtype=np.uint8) * 7)",
    "a = cv2.threshold(a, n, 200, cv2.THRESH_TOZERO)[1]",
    "a = cv2.threshold(gray(a), 0, 255, cv2.THRESH_OTSU)[1]",
    "a = cv2.inRange(colour(a), (n // 4, 0, 10), (255, 200, 250))",
    "a = gray(a)",
    "a = cv2.cvtColor(colour(a), cv2.COLOR_BGR2HSV)",
    "a = cv2.merge([gray(a), gray(b), cv2.split(a)[-1]])",
    "a = cv2.GaussianBlur(a, ({k}, {k}), 0, borderType={border})",
    "a = cv2.blur(a, ({k}, 3), borderType={border})",
    "a = cv2.medianBlur(a, 3)",
    "a = cv2.convertScaleAbs(cv2.Sobel(a, cv2.CV_16S, 1, 0, ksize={k}, borderType={border}))",
    "a = cv2.erode(a, np.ones(({k}, 2), np.uint8))",
    "a = cv2.morphologyEx(a, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, ({k}, {k})))",
    "a = cv2.flip(a, -1)",
    "a = cv2.transpose(a)",
    "a = cv2.copyMakeBorder(a, 1, 0, {k}, n % 3, {border})",
    "a = cv2.resize(a, (n % 20 + 5, 11))",
    "a = cv2.pyrDown(a)",
    "a = cv2.equalizeHist(gray(a))",
    "a = cv2.subtract(a, cv2.minMaxLoc(gray(b))[0])",
    "a = a + b",
    "a = 255 - a",
    "a = (a >> 1) | (b & 128)",
    "a = np.where(a > n, a, b)",
    "a = np.clip(a.astype(np.int16) * 2 - b, 0, 255).astype(np.uint8)",
    "a = a[::-1]",
    "a = a[:, ::2]",
    "a = a[a.shape[0] // 3 :, : a.shape[1] // 2 + 1]",
    "a = colour(a)[..., ::-1]",
    "a = colour(a)[..., 1]",
    "a = a.copy(); a[a < b] = 9",
    "a = a.copy(); a[1:4, 2:] = 50",
]
HELPERS = """
def gray(a):
    return a if a.ndim == 2 else cv2.cvtColor(a, cv2.COLOR_BGR2GRAY)

def colour(a):
    return a if a.ndim == 3 else cv2.cvtColor(a, cv2.COLOR_GRAY2BGR)

def like(b, a):
    if b.shape[:2] != a.shape[:2]:
        b = cv2.resize(b, a.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return gray(b) if a.ndim == 2 else colour(b)
"""


@st.composite
def programs(draw):
    lines = ["def chain(a, b, n):", "    seen = [b, a]"]
    for step in draw(st.lists(st.sampled_from(STEPS), min_size=2, max_size=6)):
        text = step.format(k=draw(st.sampled_from([3, 5])), border=draw(st.sampled_from([0, 1, 2, 4])))
        lines += [f"    b = like(seen[{draw(st.integers(0, 7))} % len(seen)], a)", f"    {text}", "    seen.append(a)"]
    return "\n".join([*lines, "    return a"])


@settings(max_examples=120, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(programs(), st.integers(1, 40), st.integers(1, 90), st.booleans(), st.integers(0, 255))
def test_a_random_chain_is_unchanged_by_the_decorator(program, rows, columns, is_gray, n):
    scope = {"cv2": cv2, "np": np, "__name__": __name__}
    exec(HELPERS + program, scope)
    random = np.random.default_rng(n)
    fused = mh.kernel(scope["chain"])
    calls = []
    with_effect = mh.kernel(lambda *args: (calls.append(None), scope["chain"](*args))[1])
    # The second call repeats the first one's plan with another number, and the last two reuse nodes on other pixels.
    for kernel, number in [(fused, n), (fused, 255 - n), (with_effect, n), (with_effect, n), (with_effect, 255 - n)]:
        a, b = random.integers(0, 256, (2, rows, columns) + (() if is_gray else (3,)), np.uint8)
        try:
            wanted = scope["chain"](a, b, number)
        except cv2.error:
            # cv2 mistakes some images of a few pixels for scalars.
            with pytest.raises(cv2.error):
                kernel(a, b, number)
        else:
            assert_same(kernel(a, b, number), wanted)
