"""kernel.batch equals a loop over the undecorated function."""

import tracemalloc

import minihalide as mh
import numpy as np
import pytest


def stack(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def blend(a, b, weight=2):
    return a[::-1] // weight + b


kernel = mh.kernel(blend)
FRAMES, OTHERS = stack(5, 6, 7, 3), stack(5, 6, 7, 3, seed=1)


def assert_equal(result, items):
    np.testing.assert_array_equal(result, np.stack(list(items)), strict=True)


def test_arrays_of_the_first_ones_rank_are_mapped_and_the_rest_shared():
    assert_equal(kernel.batch(FRAMES, OTHERS), map(blend, FRAMES, OTHERS))
    assert_equal(kernel.batch(FRAMES, OTHERS[0], 3), (blend(a, OTHERS[0], 3) for a in FRAMES))
    assert_equal(kernel.batch(list(FRAMES), weight=3, b=OTHERS), map(blend, FRAMES, OTHERS, [3] * 5))


@pytest.mark.parametrize("mapped", [(1, 2), ("b", "weight"), [1, "weight"]])
def test_mapped_names_arguments_by_position_or_by_name(mapped):
    expected = [blend(FRAMES[0], b, weight) for b, weight in zip(OTHERS, range(1, 6), strict=True)]
    assert_equal(kernel.batch(FRAMES[0], OTHERS, range(1, 6), mapped=mapped), expected)
    assert_equal(kernel.batch(FRAMES[0], b=OTHERS, weight=[1, 2, 3, 4, 5], mapped=mapped), expected)


def test_each_of_several_results_is_stacked():
    out = np.empty_like(FRAMES)
    halves, doubles = mh.kernel(lambda a: (a / 2, a * 2)).batch(FRAMES, out=(None, out))
    assert doubles is out
    assert_equal(halves, FRAMES / 2)
    assert_equal(doubles, FRAMES * 2)
    sums, heights = mh.kernel(lambda a: (a.sum(), a.shape[0])).batch(FRAMES)
    assert_equal(sums, (a.sum() for a in FRAMES))
    assert_equal(heights, [6] * 5)


@pytest.mark.parametrize("count", [0, 1])
def test_short_batches(count):
    result = kernel.batch(FRAMES[:count], 1)
    np.testing.assert_array_equal(result, FRAMES[:count, ::-1] // 2 + 1, strict=True)


def test_out_may_overlap_the_arguments():
    frames = FRAMES.copy()
    assert_equal(kernel.batch(frames, frames[0], out=frames), (blend(a, FRAMES[0]) for a in FRAMES))
    frames = FRAMES.copy()
    assert_equal(kernel.batch(frames[:-1], 1, out=frames[1:]), (blend(a, 1) for a in FRAMES[:-1]))


def test_items_are_written_into_their_slices():
    frames = stack(20, 200, 200)
    out = kernel.batch(frames, 1)
    tracemalloc.start()
    kernel.batch(frames, 1, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * frames[0].nbytes


def test_per_pixel_kernels():
    @mh.per_pixel(dtype=np.int32)
    def shifted(y, x, a, gain: int):
        return a[y, x] * gain + x

    frames = stack(4, 6, 7)
    expected = [a.astype(np.int32) * gain + np.arange(7, dtype=np.int32) for gain, a in enumerate(frames)]
    assert_equal(shifted.batch(frames, range(4), mapped=("a", "gain")), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernel.batch(1, 2), "no array to map over"),
        (lambda: kernel.batch(FRAMES, 1, mapped="c"), "mapped names 'c'"),
        (lambda: kernel.batch(FRAMES, 1, mapped=(0, 1)), "has no leading axis"),
        (lambda: kernel.batch(FRAMES, OTHERS[1:], mapped=(0, 1)), r"have \[5, 4\] items"),
        (lambda: kernel.batch(FRAMES, 1, out=FRAMES[1:].copy()), r"writable array of \(5, 6, 7, 3\) uint8"),
        (lambda: kernel.batch([FRAMES[0], FRAMES[1, 1:]], 1), "item 1 of the batch"),
        (lambda: mh.kernel(lambda a: {"a": a}).batch(FRAMES), "a result is a dict"),
    ],
)
def test_errors_name_the_line_and_the_cause(call, message):
    with pytest.raises(mh.Error, match=rf"test_batch\.py:\d+: .*{message}"):
        call()
