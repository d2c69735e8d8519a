"""Kernels on Dask arrays give what their undecorated functions give on the whole image."""

import pickle
import threading

import minihalide as mh
import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")
dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

GAIN = 3
SIDE = 5


def picture(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same(lazy, expected):
    if isinstance(expected, tuple):
        for pair in zip(lazy, expected, strict=True):
            assert_same(*pair)
        return
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(lazy.compute(), expected, strict=True)


def edges(img, level=60):
    g = cv2.GaussianBlur(cv2.cvtColor(img, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    dx, dy = cv2.Sobel(g, cv2.CV_16S, 1, 0), cv2.Sobel(g, cv2.CV_16S, 0, 1)
    return cv2.threshold(cv2.add(cv2.convertScaleAbs(dx), cv2.convertScaleAbs(dy)), level, 255, cv2.THRESH_BINARY)[1]


@mh.kernel
def smooth(img):
    return cv2.blur(img, (SIDE, SIDE))


CHUNKINGS = [-1, (16, 20, 3), (2, 30, 3), (20, 1, 3), (16, 16, 1), ((1, 30, 0, 6), (40, 2, 3), (2, 1))]


@pytest.mark.parametrize("chunks", CHUNKINGS, ids=str)
def test_any_chunking_gives_the_whole_images_result(chunks):
    image = picture(37, 45, 3)
    lazy = da.from_array(image, chunks)
    assert_same(mh.kernel(edges)(lazy, 90), edges(image, 90))
    assert_same(smooth(lazy), cv2.blur(image, (5, 5)))
    assert smooth(lazy).chunks == lazy.chunks


def assigned(a):
    a = a.copy()
    a[5:20, ::3] = 9
    a[a > 200] = 0
    return a


LOCAL = {
    "cv2 borders": lambda a: cv2.blur(cv2.blur(a, (7, 3), borderType=cv2.BORDER_CONSTANT), (3, 9), borderType=1),
    "cv2 morphology": lambda a: cv2.morphologyEx(cv2.medianBlur(a, 3), cv2.MORPH_OPEN, np.ones((5, 3), np.uint8)),
    "cv2 pyramid": lambda a: (cv2.pyrDown(a), cv2.pyrUp(cv2.pyrDown(a))),
    "cv2 shrink": lambda a: cv2.resize(a, (11, 7), interpolation=cv2.INTER_NEAREST),
    "cv2 enlarge": lambda a: cv2.resize(a, (130, 90), interpolation=cv2.INTER_LINEAR_EXACT),
    "cv2 turn": lambda a: cv2.rotate(cv2.flip(a, 1), cv2.ROTATE_90_CLOCKWISE),
    "cv2 pad": lambda a: cv2.copyMakeBorder(a, 3, 4, 5, 6, cv2.BORDER_REFLECT),
    "cv2 results": lambda a: (cv2.Sobel(a, cv2.CV_16S, 1, 0), cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), a),
    "arithmetic": lambda a: np.clip(a.astype(np.float32) * 1.5 - 7, 0, 255).astype(np.uint8)[..., ::-1],
    "slices": lambda a: a[2:, :-3] - a[:-2, 3:],
    "steps": lambda a: a[::-2, 1::3, 0],
    "planes": lambda a: a.transpose(2, 0, 1) + 1,
    "channels": lambda a: (a.max(axis=2), np.dstack([a[..., 0], a[..., 2] // 2])),
    "table": lambda a: np.arange(256, dtype=np.int16)[::-1][a],
    "assignment": assigned,
}


@pytest.mark.parametrize("name", LOCAL)
def test_local_operations_need_no_large_task(name):
    image = picture(60, 75, 3)
    with dask.config.set({"array.chunk-size": "1KiB"}):
        assert_same(mh.kernel(LOCAL[name])(da.from_array(image, (13, 16, 3))), LOCAL[name](image))


FAR = {
    "cv2 histogram": cv2.equalizeHist,
    "cv2 integral": cv2.integral,
    "cv2 normalize": lambda a: cv2.normalize(a, None, 10, 200, cv2.NORM_MINMAX),
    "cv2 remap": lambda a: cv2.remap(a, a.astype(np.float32) / 4, a.astype(np.float32) / 5, cv2.INTER_NEAREST),
    "cv2 wrap": lambda a: cv2.copyMakeBorder(a, 2, 2, 2, 2, cv2.BORDER_WRAP),
}


@pytest.mark.parametrize("name", FAR)
def test_far_reads_are_right_on_a_small_image_and_refused_on_a_large_one(name):
    image, kernel = picture(60, 75), mh.kernel(lambda a: FAR[name](a))
    assert_same(kernel(da.from_array(image, 16)), FAR[name](image))
    with pytest.raises(mh.Error, match=r"test_dask\.py:\d+: one chunk of the result depends on"):
        kernel(da.zeros((40_000, 40_000), dtype=np.uint8, chunks=4000))


REDUCTIONS = {
    "stretch": lambda a: (a - a.min()) / (a.max() - a.min()),
    "centre": lambda a: cv2.blur(a, (3, 3)) - np.mean(a, axis=(0, 1)),
    "rows": lambda a: (a // 2).sum(1, keepdims=True),
    "count": lambda a: np.count_nonzero(a > 100) + a.sum(),
    "dtypes": lambda a: a.sum(0, dtype=np.int32) + a.cumsum(1, dtype=np.int16),
    "scan": lambda a: np.cumsum(a, axis=0) + 1,
}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_numpys_reductions_need_no_large_task(name):
    image = picture(60, 75, 3) // 2 + 20
    with dask.config.set({"array.chunk-size": "1KiB"}):
        assert_same(mh.kernel(REDUCTIONS[name])(da.from_array(image, (13, 16, 3))), REDUCTIONS[name](image))


def test_several_dask_and_numpy_arrays_and_numbers_go_together():
    def mix(a, pair, row, weight):
        return {"sum": cv2.blur(a, (3, 3)) * weight + pair[0] - pair[1] + row, "width": a.shape[1]}

    a, b, c, row = picture(40, 50), picture(40, 50, seed=1), picture(40, 50, seed=2), picture(50)
    result = mh.kernel(mix)(da.from_array(a, 16), (da.from_array(b, (7, 50)), c), da.from_array(row, 9), weight=0.5)
    assert result["width"] == 50
    assert_same(result["sum"], mix(a, (b, c), row, 0.5)["sum"])


@pytest.mark.parametrize("shape", [(), (90,), (6, 9, 40), (5, 8, 10, 3), (2, 3, 4, 5, 40)], ids=str)
def test_any_rank(shape):
    def function(a):
        return (a[1:] + a[:-1])[..., ::-1] if a.ndim else a // 3

    array = picture(*shape)
    assert_same(mh.kernel(function)(da.from_array(array, tuple(n // 3 + 1 for n in shape))), function(array))


STEPS = [
    lambda a, axis: np.flip(a, axis),
    lambda a, axis: np.swapaxes(a, 0, axis),
    lambda a, axis: np.roll(a, 2, axis) ^ a,
    lambda a, axis: np.concatenate([a, a // 2], axis),
    lambda a, axis: np.pad(a, [(2 * (each == axis), 1) for each in range(a.ndim)], "edge"),
    lambda a, axis: a[(slice(None),) * axis + (slice(None, None, 2),)],
    lambda a, axis: a - a[(slice(None),) * axis + (slice(-1, None),)],
    lambda a, axis: a + a.max(axis, keepdims=True),
    lambda a, axis: a.repeat(2, axis),
]


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_on_random_chunks(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 3, 5, 12, 37], random.integers(1, 5), p=[0.1, 0.2, 0.3, 0.2, 0.2]).tolist()
    steps = [(STEPS[random.integers(len(STEPS))], int(random.integers(len(shape)))) for _ in range(3)]
    cuts = [np.sort(random.integers(1, n + 1, 2)) for n in shape]
    chunks = [
        tuple(size for size in np.diff([0, *each, n]).tolist() if size) for each, n in zip(cuts, shape, strict=True)
    ]

    def function(a):
        for step, axis in steps:
            a = step(a, axis)
        return a

    array = picture(*shape)
    assert_same(mh.kernel(function)(da.from_array(array, tuple(chunks))), function(array))


def test_a_huge_image_is_read_only_around_what_is_computed():
    loaded = []

    def load(block_id=None):
        loaded.append(block_id)
        return picture(1000, 1000, seed=block_id)

    huge = da.map_blocks(load, chunks=((1000,) * 100,) * 2, meta=np.empty((0, 0), np.uint8))
    corner = mh.kernel(lambda a: cv2.blur(a, (5, 5))[98_990:99_010, -10:])(huge)
    assert not loaded
    result = corner.compute()
    assert sorted(loaded) == [(98, 99), (99, 99)]
    np.testing.assert_array_equal(result, cv2.blur(np.vstack([load((98, 99)), load((99, 99))]), (5, 5))[990:1010, -10:])


def test_constants_of_a_huge_images_size_are_not_allocated():
    def function(a, top=0):
        y, x = np.mgrid[top : top + a.shape[0], : a.shape[1]]
        columns, rows = np.meshgrid(np.arange(a.shape[1]), top + np.arange(a.shape[0]))
        down, across = np.ogrid[top : top + a.shape[0], : a.shape[1]]
        result = np.zeros(a.shape, np.int64)
        result[:, 1:] = (3 * y - x + rows * columns + (down + across) % 7 + np.indices(a.shape)[1] + a)[:, 1:]
        return result

    chunks = ((*[5000] * 19, 4990, 10), (20, 4980, *[5000] * 19))
    result = mh.kernel(function)(da.ones((10**5, 10**5), dtype=np.uint8, chunks=chunks))
    assert_same(result.blocks[-1, 0], function(np.ones((10, 20), np.uint8), 99_990))


def test_sides_of_a_million_pixels_allocate_nothing():
    result = smooth(da.full((10**6, 10**6), 7, dtype=np.uint8, chunks=(10**6 // 8 // 2, 10**6 // 2 // 100)))
    assert (result.shape, result.numblocks) == ((10**6, 10**6), (16, 200))


def test_later_changes_do_not_reach_a_result(monkeypatch):
    table = np.arange(50, dtype=np.uint8)
    kernel = mh.kernel(lambda a, b: a * GAIN + b + table)
    image, other = picture(40, 50), picture(40, 50, seed=1)
    result, expected = kernel(da.from_array(image, 16), other), image * 3 + other + table
    monkeypatch.setitem(globals(), "GAIN", 5)
    table[:] = other[:] = 1
    assert_same(result, expected)
    assert_same(pickle.loads(pytest.importorskip("cloudpickle").dumps(result)), expected)
    assert_same(kernel(da.from_array(image, 16), other), image * 5 + 2)


def test_a_worker_that_traces_other_steps_is_an_error(monkeypatch):
    sent = pickle.dumps(smooth(da.from_array(picture(40, 50), 16)))
    monkeypatch.setitem(globals(), "SIDE", 3)
    with pytest.raises(mh.Error, match="takes other steps in a Dask worker"):
        pickle.loads(sent).compute()


def test_a_kernel_that_cannot_be_pickled_runs_in_threads():
    lock = threading.Lock()
    image = picture(40, 50)
    result = mh.kernel(lambda a: cv2.blur(a, (3, 3)) if lock else a)(da.from_array(image, 8))
    np.testing.assert_array_equal(result.compute(scheduler="threads"), cv2.blur(image, (3, 3)))
    with pytest.raises(mh.Error, match="cannot be sent to another process"):
        pickle.dumps(result)


def test_breaks_on_other_values_are_allowed():
    def function(a, weights):
        before = a + weights
        weights = weights.copy()
        weights.sort()
        return before - np.unique(weights * 2)[-1]

    image, weights = picture(40, 50), picture(50)
    assert_same(mh.kernel(function)(da.from_array(image, 16), weights), function(image, weights))


def caught(a):
    try:
        return np.sort(a)
    except Exception:
        return a


def written(a, canvas=picture(40, 50)):  # noqa: B008
    canvas[...] = a
    return a


@pytest.mark.parametrize(
    "function",
    [
        lambda a: cv2.findContours(a, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[1],
        lambda a: a if a.mean() > 100 else 255 - a,
        lambda a: a + int(a[0, 0]),
        lambda a: a[a > 100],
        lambda a: cv2.filter2D(np.ones((9, 9), np.uint8), -1, a[:3, :3].astype(np.float32)).tolist(),
        caught,
        written,
    ],
)
def test_what_needs_a_dask_arrays_values_is_refused(function):
    with pytest.raises(mh.Error, match=r"test_dask\.py:\d+: .*all of a Dask array in memory"):
        mh.kernel(function)(da.from_array(picture(40, 50), 16))


def test_an_index_out_of_range_raises_when_it_is_computed():
    kernel, labels = mh.kernel(lambda a: np.arange(100)[a] * 2), picture(40, 50) % 100
    with dask.config.set({"array.chunk-size": "100B"}):
        assert_same(kernel(da.from_array(labels, 8)), labels.astype(np.int64) * 2)
        labels[39, 49] = 100
        result = kernel(da.from_array(labels, 8))
    with pytest.raises(IndexError):
        result.compute()


def test_bad_arguments_are_errors():
    lazy = da.from_array(picture(40, 50), 16)
    with pytest.raises(mh.Error, match="takes no out"):
        smooth(lazy, out=picture(40, 50))
    with pytest.raises(mh.Error, match="chunk sizes are unknown"):
        smooth(lazy[lazy[:, 0] > 9])
    with pytest.raises(mh.Error, match="complex"):
        smooth(lazy.astype(complex))
    with pytest.raises(mh.Error, match="MaskedArray"):
        smooth(da.ma.masked_equal(lazy, 0))


def test_per_pixel_kernels_see_the_whole_images_coordinates():
    @mh.per_pixel(dtype=np.int32)
    def ramp(y, x, a, reach: int):
        total = 1000 * y + x
        for step in range(-reach, reach + 1):
            total += a[y, x + step]
        return total

    image = picture(40, 50)
    padded = np.pad(image.astype(np.int32), ((0, 0), (2, 2)), "reflect")
    y, x = np.indices(image.shape, np.int32)
    expected = 1000 * y + x + sum(padded[:, step : step + 50] for step in range(5))
    with dask.config.set({"array.chunk-size": "100B"}):
        result = ramp(da.from_array(image, 8), 2)
    assert_same(result, expected)
    assert_same(pickle.loads(pickle.dumps(result)), expected)


def test_explain_and_batch_take_dask_arrays():
    assert "blur" in str(smooth.explain(da.zeros((10**5, 10**5), dtype=np.uint8, chunks=10**4)))
    frames = picture(3, 20, 30)
    assert_same(smooth.batch(da.from_array(frames, (2, 8, 16))), np.stack([cv2.blur(each, (5, 5)) for each in frames]))


def test_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    image, gain = picture(200, 300, 3), 2

    def nested(a):
        gray = cv2.cvtColor(a, cv2.COLOR_BGR2GRAY)
        return edges(a), cv2.pyrDown(gray - gray.min()) * gain

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster),
        dask.config.set(scheduler="distributed"),
    ):
        assert_same(mh.kernel(nested)(da.from_array(image, (64, 70, 2))), nested(image))
