"""Calls of cv2's functions, as text, so that each can be made through cv2 and through minihalide."""

import numpy as np

_random = np.random.default_rng(8)


def noise(shape, dtype=np.uint8, low=0, high=256):
    if np.dtype(dtype).kind == "f":
        return _random.uniform(low, high, shape).astype(dtype)
    return _random.integers(low, high, shape).astype(dtype)


SIZE = (22, 34)
# A call may name any of these. Each one that it names becomes an argument.
INPUTS = {
    "bgr": noise((*SIZE, 3)),
    "other": noise((*SIZE, 3)),
    "bgra": noise((*SIZE, 4)),
    "gray": noise(SIZE),
    "gray2": noise(SIZE),
    "deep": noise((*SIZE, 1)),
    "mask": noise(SIZE, high=2) * 200,
    "sparse": noise(SIZE, high=20),
    "u16": noise(SIZE, np.uint16, high=65536),
    "s16": noise(SIZE, np.int16, -3000, 3000),
    "s16b": noise(SIZE, np.int16, -3000, 3000),
    "s32": noise(SIZE, np.int32, -(10**6), 10**6),
    "s64": noise(SIZE, np.int64, -1000, 1000),
    "f32": noise(SIZE, np.float32, 0.5, 4),
    "f32b": noise(SIZE, np.float32, 0.5, 4),
    "f32c": noise((*SIZE, 3), np.float32, 0, 1),
    "f64": noise(SIZE, np.float64, 0.5, 4),
    "table": noise(256),
    "tables": noise((256, 1, 3)),
    "low": np.array([20, 60, 50]),
    "high": np.array([200, 240, 245]),
    "mixing": noise((3, 3), np.float32, -0.5, 1),
    "affine": np.array([[0.9, 0.2, 1.5], [-0.1, 1.1, -2.25]]),
    "homography": np.array([[0.9, 0.2, 1.5], [-0.1, 1.1, -2.25], [0.001, 0.002, 1]]),
    "xs": noise(SIZE, np.float32, -2, 36),
    "ys": noise(SIZE, np.float32, -2, 24),
    "row": noise(40),
    "level": 99.5,
    "count": 3,
}

# Those with a number may differ by so much: on integers absolutely, on floats as a share of the largest value.
ROUNDING = 2e-6
FUSED = {
    **dict.fromkeys(
        """
        cv2.add(bgr, other)
        cv2.add(bgr, 5)
        cv2.add(bgr, level - 0.25)
        cv2.add(bgr, (5, 60, 200))
        cv2.add(bgr, (5, count, 200, 0))
        cv2.add(bgr, (5,))
        cv2.add(bgr, low)
        cv2.add(bgr, np.array([50.0]))
        cv2.add(deep, gray)
        cv2.add(s64, 1)
        cv2.add(gray, s16, dtype=cv2.CV_32F)
        cv2.add(bgr, other, dtype=cv2.CV_16SC3)
        cv2.add(bgr, other, mask=mask)
        cv2.add(bgr, other, bgr, mask), bgr
        cv2.add(bgr, other, dst=other) is other, other
        cv2.add(bgr, other, gray), gray
        cv2.add(gray, gray2, deep), deep
        cv2.add(gray[2:9, 3:20], 7, gray[2:9, 3:20]), gray
        cv2.add(bgr[::-1, ::2], other[:, 1::2, ::-1])
        cv2.subtract(255, bgr)
        cv2.subtract(src1=f32, src2=f32b)
        cv2.multiply(bgr, 1.55)
        cv2.multiply(bgr, other, scale=1 / 255)
        cv2.multiply(f32, count)
        cv2.divide(bgr, other, scale=255)
        cv2.divide(100, gray)
        cv2.divide(f32, 3)
        cv2.absdiff(bgr, other)
        cv2.absdiff(bgr, 40)
        cv2.min(bgr, 100)
        cv2.max(100, gray)
        cv2.max(s16, s16b)
        cv2.compare(gray, level, cv2.CMP_GT)
        cv2.compare(gray, gray2, cv2.CMP_LE)
        cv2.inRange(bgr, (20, 60, 50), (200, 240, 245))
        cv2.inRange(bgr, low, high)
        cv2.inRange(bgr, np.array([20, 60, 50], np.uint8), np.array([200, 240, 245], np.uint8))
        cv2.inRange(gray, 50, level)
        cv2.inRange(bgr, 0, 200)
        cv2.inRange(gray, sparse, gray2)
        cv2.bitwise_and(bgr, bgr, mask=mask)
        cv2.bitwise_and(bgr, 15)
        cv2.bitwise_or(gray, gray2)
        cv2.bitwise_xor(bgr, (1, 2, 3))
        cv2.bitwise_not(bgr, other, mask), other
        cv2.convertScaleAbs(s16)
        cv2.convertScaleAbs(s16, alpha=0.25, beta=count)
        cv2.LUT(bgr, table)
        cv2.LUT(bgr, tables)
        cv2.LUT(gray, np.arange(256)[::-1] * 3)
        cv2.sqrt(f64)
        cv2.pow(f32, 2)
        cv2.accumulate(gray, f32, mask), f32
        cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
        cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)
        cv2.cvtColor(bgr, cv2.COLOR_BGR2LAB)
        cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        cv2.cvtColor(gray[:18], cv2.COLOR_YUV2BGR_NV12)
        cv2.cvtColor(deep, cv2.COLOR_GRAY2BGRA)
        cv2.split(bgra)
        cv2.split(gray)
        cv2.merge([gray, gray2, mask])
        cv2.merge((bgr, gray))
        cv2.mixChannels([bgra], [bgr, gray], [0, 2, 3, 3]), bgr, gray
        cv2.extractChannel(bgr, 1)
        cv2.insertChannel(gray, bgr, 2), bgr
        cv2.flip(bgr, 1)
        cv2.flip(bgr, -1, bgr), bgr
        cv2.rotate(bgr, cv2.ROTATE_90_CLOCKWISE)
        cv2.transpose(f32)
        cv2.hconcat([bgr, other[:, :5]])
        cv2.vconcat((gray, gray2, mask))
        cv2.copyMakeBorder(bgr, 1, count, 0, 4, cv2.BORDER_CONSTANT, value=7)
        cv2.copyMakeBorder(bgr, 1, 2, 3, 4, cv2.BORDER_CONSTANT, value=[114, 114, 114])
        cv2.copyMakeBorder(gray[4:9, 4:9], 2, 2, 2, 2, cv2.BORDER_REFLECT)
        cv2.copyTo(bgr, mask)
        cv2.copyTo(bgr, mask, other), other
        cv2.dnn.blobFromImage(bgr, 1 / 255, (16, 12), (104, 117, 123), swapRB=True)
        cv2.dnn.blobFromImage(bgr, size=(12, 12), crop=True)
        cv2.dnn.blobFromImage(gray, mean=3)
        cv2.dnn.blobFromImage(bgr, mean=3)
        cv2.GaussianBlur(bgr, (5, 5), 0)
        cv2.GaussianBlur(gray[3:15, 5:25], (0, 0), 1.2, sigmaY=0.7, borderType=cv2.BORDER_REPLICATE)
        cv2.GaussianBlur(gray, [count, count], 0, gray), gray
        cv2.blur(bgr, (5, 3))
        cv2.boxFilter(gray, cv2.CV_32S, (4, 3), anchor=(0, 1), normalize=False)
        cv2.medianBlur(bgr, count)
        cv2.filter2D(bgr, -1, np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]))
        cv2.sepFilter2D(gray, cv2.CV_16S, np.array([1.0, 2, 1]), np.array([[-1.0], [0], [1]]), delta=count)
        cv2.Sobel(gray, cv2.CV_64F, 1, 0, ksize=5)
        cv2.Scharr(gray, cv2.CV_16S, 0, 1)
        cv2.Laplacian(bgr, cv2.CV_16S, ksize=3, scale=2)
        cv2.spatialGradient(gray)
        cv2.erode(gray, None, iterations=2)
        cv2.erode(bgr, np.ones((3, 3), np.uint8), borderValue=3)
        cv2.dilate(gray, (3, 3))
        cv2.dilate(gray, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
        cv2.morphologyEx(gray, cv2.MORPH_TOPHAT, np.ones((3, 5)))
        cv2.morphologyEx(cv2.compare(mask, 0, cv2.CMP_GT), cv2.MORPH_HITMISS, np.array([[0, 1, 0], [1, -1, 0]]))
        cv2.pyrDown(bgr)
        cv2.pyrUp(gray, dstsize=(68, 44))
        cv2.resize(bgr, (20, 31))
        cv2.resize(bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        cv2.resize(gray, (0, 0), None, count, 1.3, cv2.INTER_NEAREST)
        cv2.resize(deep, (gray.shape[1] // 2, count))
        cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 5, count)
        cv2.Canny(gray, level, 400)
        cv2.Canny(s16, s16b, 500, 2500, L2gradient=True)
        cv2.distanceTransform(sparse, cv2.DIST_L1, 3)
        cv2.sumElems(bgr)
        cv2.countNonZero(mask)
        cv2.minMaxLoc(s16)
        cv2.minMaxLoc(f32, mask)
        cv2.norm(bgr, cv2.NORM_L1)
        cv2.norm(gray, gray2, cv2.NORM_INF, mask)
        cv2.reduce(bgr, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
        cv2.reduce(gray, 1, cv2.REDUCE_MAX)
        cv2.integral(bgr)
        cv2.integral2(gray)
        cv2.integral3(gray)
        cv2.calcHist([gray], [0], None, [256], [0, 256])
        cv2.calcHist([bgr], [0, 2], mask, [8, 4], [0, 256, 0, 128])
        cv2.calcHist([bgr], [0, 1, 2], None, [4, 3, 2], [0, 256] * 3)
        cv2.equalizeHist(gray)
        cv2.createCLAHE(2.0, (3, 2)).apply(gray)
        cv2.createCLAHE(clipLimit=count).apply(gray, gray2), gray2
        cv2.threshold(gray, level, 255, cv2.THRESH_BINARY)
        cv2.threshold(gray, count, 200, cv2.THRESH_BINARY_INV, gray), gray
        cv2.threshold(f32, 1.7, 1, cv2.THRESH_TRUNC)
        cv2.threshold(gray, 0, 255, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
        cv2.threshold(gray, None, 255, cv2.THRESH_TRIANGLE)
        cv2.threshold(gray, cv2.mean(gray)[0], 255, cv2.THRESH_BINARY)[1]
        cv2.subtract(bgr, cv2.mean(bgr))
        cv2.absdiff(gray, cv2.mean(gray)[0])
        cv2.multiply(gray, 255 / cv2.minMaxLoc(sparse)[1] / 16)
        cv2.add(gray, cv2.countNonZero(mask) / 17)
        """.strip()
        .replace("\n        ", "\n")
        .split("\n"),
        0,
    ),
    "cv2.addWeighted(bgr, 1.5, other, -0.5, 0)": 1,
    "cv2.addWeighted(f32, level, f32b, 0.3, count)": ROUNDING,
    "cv2.scaleAdd(f32, 0.3, f32b)": ROUNDING,
    "cv2.exp(f32)": ROUNDING,
    "cv2.log(f32)": ROUNDING,
    "cv2.pow(f32, 0.45)": ROUNDING,
    "cv2.magnitude(f32, f32b)": ROUNDING,
    "cv2.phase(f32, f32b, angleInDegrees=True)": ROUNDING,
    "cv2.cartToPolar(f32, f32b)": ROUNDING,
    "cv2.polarToCart(f32, f32b)": ROUNDING,
    "cv2.polarToCart(None, f32b)": ROUNDING,
    "cv2.transform(bgr, mixing)": 1,
    "cv2.transform(f32c, np.array([[0.2, 0.5, 0.3, 1]]))": ROUNDING,
    "cv2.accumulateSquare(gray, f32)": ROUNDING,
    "cv2.accumulateProduct(f32, f32b, f64), f64": ROUNDING,
    "cv2.accumulateWeighted(gray, f32, 0.1), f32": ROUNDING,
    "cv2.blendLinear(bgr, other, f32, f32b)": 1,
    "cv2.cvtColor(f32c, cv2.COLOR_BGR2GRAY)": ROUNDING,
    "cv2.GaussianBlur(f32, (7, 7), 1.5)": ROUNDING,
    "cv2.bilateralFilter(bgr, 5, level, 3)": 1,
    "cv2.filter2D(bgr, -1, mixing)": 1,
    "cv2.resize(bgr, (50, 40), interpolation=cv2.INTER_CUBIC)": 1,
    "cv2.resize(f32, (50, 9))": ROUNDING,
    "cv2.cornerHarris(gray, 3, 3, 0.04)": ROUNDING,
    "cv2.cornerMinEigenVal(f32, 3)": 1e-5,
    "cv2.distanceTransform(sparse, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)": ROUNDING,
    "cv2.matchTemplate(gray, gray2[:5, :4], cv2.TM_CCOEFF_NORMED)": 1e-4,
    "cv2.mean(bgr, mask)": 1e-15,
    "cv2.meanStdDev(bgr)": 1e-14,
    "cv2.norm(f32)": ROUNDING,
    "cv2.norm(bgr, other)": 1e-15,
    "cv2.normalize(s16, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)": 1,
    "cv2.normalize(f32, f32, norm_type=cv2.NORM_L1, mask=mask), f32": ROUNDING,
}

# OpenCV 4 computes these otherwise, or refuses them.
FUSED_FROM_5 = {
    "cv2.warpAffine(bgr, affine, (30, 20), borderValue=(1, 2, 3))": 1,
    "cv2.warpAffine(bgr, cv2.getRotationMatrix2D((10, 8), 30, 1.2), None)": 1,
    "cv2.warpAffine(bgr, affine, (34, 22), other, borderMode=cv2.BORDER_TRANSPARENT), other": 1,
    "cv2.warpPerspective(gray, homography, (count, 20), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)": 1,
    "cv2.remap(bgr, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)": 1,
    "cv2.absdiff(s32, 7)": 0,
    "cv2.add(gray, gray2, mask=gray > 100)": 0,
    "cv2.flip(gray > 100, 1)": 0,
    "cv2.countNonZero(gray > 100)": 0,
}

# cv2's versions and builds disagree about these, and a kernel agrees exactly with the installed one.
DISPUTED = [
    "cv2.add(bgr, level)",
    "cv2.add(bgr, (1.5, 0, 7), other, mask)",
    "cv2.add(s32 * 1000, 0.5)",
    "cv2.add(u16, f32, dtype=cv2.CV_32S)",
    "cv2.add(f32, f32b, dtype=cv2.CV_64F)",
    "cv2.subtract(level, s16)",
    "cv2.subtract(gray, 2.5, dtype=cv2.CV_16S)",
    "cv2.absdiff(gray, level)",
    "cv2.absdiff(gray, count * 100)",
    "cv2.multiply(f32, 0.1)",
    "cv2.multiply(gray, count, scale=0.3)",
    "cv2.divide(f32, level)",
    "cv2.divide(level, sparse)",
    "cv2.divide(s16, count - 3)",
    "cv2.divide(gray, sparse, dtype=cv2.CV_32F)",
    "cv2.min(bgr, np.float32([3.5, 4, 5]))",
    "cv2.compare(bgr, level, cv2.CMP_GT)",
    "cv2.pow(u16, 3)",
    "cv2.resize(u16, (50, 9))",
    "cv2.resize(np.tile(u16, 40), (999, 9), interpolation=cv2.INTER_CUBIC)",
    "cv2.warpAffine(np.tile(u16, 40), affine, None, flags=cv2.INTER_CUBIC)",
    "cv2.warpPerspective(f32, homography, None)",
    "cv2.distanceTransform(sparse | 1, cv2.DIST_L1, 3)",
    "cv2.warpAffine(gray, np.float32([[1, 0, 2.5], [0, 1, 3]]), (30, 20), flags=cv2.INTER_NEAREST)",
    "cv2.distanceTransform(sparse, cv2.DIST_L2, 5)",
]

# A kernel leaves these to the real function, whether that gives a result or raises.
LEFT_TO_CV2 = [
    "cv2.add(row, 1)",
    "cv2.add(bgr, gray)",
    "cv2.add(bgr, [5, 6, 7])",
    "cv2.add(bgr, np.float32(5))",
    "cv2.add(gray[:1, :1], 1)",
    "cv2.add(gray > 1, gray > 2)",
    "cv2.add(gray, gray2[:5])",
    "cv2.blur(row, (3, 1))",
    "cv2.blur(gray[:0], (3, 3))",
    "cv2.compare(bgr, (5, 50, 200), cv2.CMP_GT)",
    "cv2.inRange(bgr, low, (200, 240, 245))",
    "cv2.inRange(bgr, low, high.astype(np.uint8))",
    "cv2.cvtColor(bgr, cv2.COLOR_BGR2Luv)",
    "cv2.cvtColor(gray, cv2.COLOR_BGR2GRAY)",
    "cv2.GaussianBlur(gray, (4, 4), 0)",
    "cv2.Sobel(gray, -1, 1.0, 0)",
    "cv2.merge(bgr)",
    "cv2.minMaxLoc(bgr)",
    "cv2.resize(bgr, (9, 9), interpolation=cv2.INTER_LANCZOS4)",
    "cv2.resize(bgr, (9.0, 9))",
    "cv2.resize(bgr, None)",
    "cv2.matchTemplate(gray[:5, :5], gray2, cv2.TM_SQDIFF)",
    "cv2.warpAffine(bgr, np.array([[1, 0, 2], [0, 1, 3]]), (9, 9))",
    "cv2.threshold(gray)",
]


def function_of(call, cv2):
    """The call as a function, with `cv2` among its globals, and the names of its parameters."""
    names = [name for name in compile(call, "<case>", "eval").co_names if name in INPUTS]
    scope = {"cv2": cv2, "np": np, "__name__": __name__}
    exec(f"def case({', '.join(names)}):\n    return {call}", scope)
    return scope["case"], names


def fresh(names):
    """Copies of those inputs, since a call may write to them."""
    return [INPUTS[name].copy() if isinstance(INPUTS[name], np.ndarray) else INPUTS[name] for name in names]


def assert_same(ours, theirs, tolerance=0):
    assert type(ours) is type(theirs)
    if isinstance(theirs, tuple | list):
        for mine, wanted in zip(ours, theirs, strict=True):
            assert_same(mine, wanted, tolerance)
        return
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if tolerance == 0:
        np.testing.assert_array_equal(ours, theirs)
        return
    allowed = tolerance * np.abs(theirs).max() if theirs.dtype.kind == "f" else tolerance
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=0, atol=allowed)
