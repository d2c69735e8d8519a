"""Views, assignment, joining, lookup and reductions, decorated against undecorated."""

import copy
import pickle

import minihalide as mh
import numpy as np
import pytest
from numpy_checks import DTYPES, assert_same, check, edge_values, function_of, random_array

# `a` and `b` are colour images, `g` is a grey one, `f` has float32 and `t` is a table of 256 bytes.
VIEWS = [
    "a[1:-1, 2:] + b[:-2, :-2], a[::2, ::-3] + 1, a[..., ::-1] + 1, a[-3:, -2] + 1, a[None, 3, ..., None] + 1",
    "(a + 1)[5:1:-2, -100:100, 1:], (a + 1)[2, 3], (a + 1)[2, 3, 1], (a + 1)[2, 3, 1, ...], a[::-1]",
    "a.transpose(2, 0, 1) / 2, (g + 1).T, np.moveaxis(a, -1, 0) + 1, a.swapaxes(0, 1) + 1",
    "np.flip(a) + 1, np.fliplr(a) + np.flipud(b), np.rot90(a) + 1, np.rot90(g, 2) + 1, np.rot90(a, -1) + 1",
    "a.reshape(-1, 3) + 1, (a + 1).reshape(3, -1, 2), g.T.ravel() + 1, g.flatten(), g.reshape(6, 2, 5, 4).max((1, 3))",
    "np.expand_dims(g, -1) * a, np.squeeze(a[:1]) + 1, np.atleast_3d(g) + 1",
    "np.broadcast_to(g[..., None], a.shape) + 1",
    "r, s, u = np.split(a, 3, axis=2); r + s - u",
    "r, s, u = a.transpose(2, 0, 1); r + s - u, [each + 1 for each in np.array_split(g, 5)]",
    "np.ascontiguousarray(a[..., ::-1]), np.array(a, np.float32, ndmin=4), np.asarray(g), np.copy(g)",
    "a.ndim, a.size, a.nbytes, len(a), np.shape(g), a.real + 1",
    "a[12]",
    "a[0, 0, 0, 0]",
    "a.reshape(7, -1)",
    "a.transpose(0, 0, 1)",
]
ASSIGNMENTS = [
    "a[..., 0] = g; a[2:5, ::3] = (1, 2, 3); a[-1] = b[0]; a[3, 4, 1] = 9; a",
    "c = a.copy(); v = c[2:, ::-2]; w = c.T; v += 7; w[1] = 0; c, v + 0, w + 0, a",
    "a[1:] = a[:-1]; g[:, ::-1] = g; None",
    "a[..., [0, 2][0]] //= 2; f[1:3] = a[1:3]; g[:] = f[..., 0] * f[..., 1]; None",
    "c = g + 1; c.reshape(-1)[::7] = 0; c.T.reshape(-1)[:] = 1; c",
    "g.ravel()[5:50] = 0; np.asarray(a)[0] = 1; np.ascontiguousarray(b)[0] = 1; np.array(f)[0] = 1; None",
    "c = np.zeros_like(a); c[..., 1] = g; d = np.ones(g.shape); d[1:-1] = g[2:]; c, d, np.full_like(f, g[0, 0])",
    "c = np.empty((2, *g.shape), np.int16); c[0] = g; c[1].fill(-3); c",
    "a[g > 99] = (0, 0, 255); b[b < 50] = 0; f[g > 9, 1] = 0.5; None",
    "a[~(g > 99)] = b[~(g > 99)]; a",
    "m = g > 99; a[m] += 1; f[m] = f[m] * 0.5 + np.sqrt(b[m]) * [1, 2, 3]; None",
    "m = g > 99; b[m] = f[m].clip(0, 9).astype(np.uint8); None",
    "c = a.transpose(2, 0, 1); c[:, g > 99] = 7; a",
    "m = g > 99; s = a[m]; a += 1; b[m] = s; b",
    "np.copyto(a, b, where=(g > 99)[..., None]); np.putmask(g, g < 50, 3); np.copyto(f, 2); None",
    "a[np.where(g > 99)] = (1, 2, 3); b[np.nonzero(b & 1)] += 1; y, x = (g & 3).nonzero(); f[y, x, 1] = 0.5; None",
    "i = np.where(g > 99); g += 9; a[i] = b[i]; a[i].sum()",
    "a[:, :, [0, 2]] = a[:, :, [2, 0]]; b[..., (0, -1)] = 7, 8; f[2:, :, [1, 1]] = a[2:, :, 1:]; None",
    "a[..., [0, 1]] *= 3; b[..., [1, 2]] = b[..., :2]; c = f.T; c[[2]] = g.T; None",
    "a[..., [0, 3]] = 0; a",
    "a[..., [0, 1]] = b; a",
    "a[1:][np.where(g > 9)] = 0; a",
    "g[0] = 256; g",
    "g[0] = a; g",
    "g[a > 9] = 0; g",
    "np.broadcast_to(g, g.shape)[0] = 1; g",
    "np.copyto(a, f); a",
]
JOINS = [
    "np.stack([g, g + 1, a[..., 0]], -1), np.stack([a, b]), np.dstack([a, g]), np.dstack([g, g]), np.array([g, g])",
    "np.hstack([a, b[:, :3]]), np.vstack([g, g[0]]), np.concatenate([a, f], 2), np.column_stack([g[0], g[1]])",
    "np.concatenate([g, a], None), np.append(g, g[:1], 0), np.array([g[0, 0], 5])",
    *[f"np.pad(g, (2, 30), '{mode}'), np.pad(a, 4, '{mode}')" for mode in ("edge", "reflect", "symmetric", "wrap")],
    "np.pad(a, ((1, 2), (0, 3), (0, 0))), np.pad(f, 1, constant_values=2.5), np.pad(a[None], 1, 'reflect')",
    "np.pad(a, 1, constant_values=(7, 7)), np.pad(f[0], 2, constant_values=[(0.1, 0.1), (0.1, 0.1)])",
    "np.roll(a, 2, 1), np.roll(a, (-1, 50), (0, 2)), np.roll(g, 7)",
    "g.repeat(2, 0).repeat(3, 1), np.repeat(g[..., None], 3, 2), np.tile(a, (2, 1, 2)), np.tile(g[..., None], 3)",
    "np.diff(g), np.diff(f, 2, 0), np.diff(g > 9, axis=0), np.diff(g, prepend=0)",
    "np.gradient(g), np.gradient(f, axis=1)",
    "np.stack([a, g])",
    "np.concatenate([a, b[1:]], 1)",
]
LOOKUPS = [
    "t[a], np.take(t, g), t[g.astype(np.int8)], np.stack([t, t + 1, t * 3], 1)[g], t[:100][g // 3]",
    "a[g % 12, b[..., 0] % 20], a[..., [2, 1, 0]], a[[1, -1]]",
    "a[0, :, [0, 1]], a[:, g[0] % 9, 1], a[[0, 1], :, [2, 0]]",
    "y, x = np.mgrid[:12, :20]; g[y[::-1], (x + g) % 20], a[g % 12, g % 20], a[b % 12, b % 20, b % 3]",
    "np.take(t[:9], g, mode='clip'), t.take(f.astype(int), mode='wrap')",
    "np.isin(g, [3, 99, 300]), np.isin(a, range(9, 99), invert=True), np.digitize(a, np.array([64, 128.5]), True)",
    "np.interp(a, [0, 100, 255], (0, 170.5, 255)), np.interp(g, (9, 99), (0, 1), left=-1)",
    "np.interp(g, [0, 1], [0])",
    "t[:100][g]",
    "t[g.astype(int) - 300]",
    "a[[12]]",
    "t[f]",
]
REDUCTIONS = [
    "a.sum(), a.sum(2), a.sum(0), a.sum(1, keepdims=True), a.sum((0, 1)), g.sum(dtype=np.uint8), f.sum(), a.prod(-1)",
    "a.mean(), a.mean(2), f.mean((0, 1)), f.mean(-1), g.mean(0), a.ravel().mean(), np.mean([a, b], 0)",
    "f.std(2), a.var(2)",
    "a.min(), a.max(2), f.max((0, 1)), f.min(1), np.ptp(g), np.maximum.reduce([a, b]), (g - g.min()) / np.ptp(g)",
    "(a > 9).all(2), (a > 250).any(), np.any(g > 250, 0), np.count_nonzero(g > 99), np.count_nonzero(a > 9, 2)",
    "a.argmax(), a.argmin(2), g.argmax(0), f.argmin(1), f.argmax(-1, keepdims=True), np.linalg.norm(f, axis=2)",
    "c = np.stack([a, b]); c.sum((1, 2)), c.max((0, 2)), c.mean((0, 1, 2)), c.min(0), c.sum()",
    "m = g > 99; a[m].sum(), a[m].mean(0), g[m].max(), f[m].min(), np.mean(g[g > 255]), (g[m] > 200).sum()",
    "a @ [1, 2, 3], np.dot(a, [0.5, 0.25, 2]), f @ f[0, :3], np.tensordot(a, f[0, :3], 1), np.average(a, 2, [1, 2, 1])",
    "y, x = np.where(g > 250); y.min(), x.max(), x.mean(), (x * y).sum(), (x - g[y, x]).min(), y.dtype, x.ndim",
    "f[g > 99] = np.nan; f[3] = np.nan; np.nanmin(f), np.nanmax(f, 1), np.nansum(f, (0, 1)), np.nanmin(f, 2)",
    "f[g > 99] = np.nan; f[3] = np.nan; np.nanmean(f), np.nanmean(f, 1, keepdims=True), np.nanmean(f, -1)",
    "np.nanmin(a), np.nanmax(g, 0), np.nansum(a, 2), np.nanmean(a)",
    "np.where(g > 255)[0].min()",
    "g[g > 255].max()",
    "a.sum(3)",
    "a @ [1, 2]",
]
NOT_COMPILED = [
    "np.sort(a + 1, 0) * 2, np.median(g + 1), (g + 1).cumsum(), (g + 1).tolist()",
    "(g > 99).nonzero(), (g + 1).tobytes()",
    "y, x = np.where(g > 99); y -= 1; a[y, x] = 0; y, x, len(x), [*zip(*np.where(g > 250)[::-1])]",
    "y, x = np.where(g[:, :9] > 99); a[y, x] = 0; b[x, y] = 1; g[y] = 2; f[y, x], f[:, x], np.column_stack((x, y))",
    "i = np.where(g > 99); g[i] = np.arange(len(i[0]))[None]; a[np.where(g > 9)[0], i[1][0]] = 0; a[i]",
    "np.isin(a, g[0]), np.interp(f, [0, 1], [3, 4]), np.pad(g, 1, constant_values=(1, 2))",
    "c = g + 1; c.sort(); c + 1, c.flags.c_contiguous, c.strides, 7 in c, c.item(3), c.view(np.int8)",
    "s = g.sum(); int(s), float(s), f'{s:9d}', repr(s), str(g + 1), round(g.mean(), 2), {s: 1}[s], [*range(s % 5)]",
    "m = g > 99; a[m], (a[m] + 1).shape, len(g[m]), np.median(g[m]), a[m] + g[m][:, None], g[m][:3]",
    "m = g > 99; g[m] = np.arange(m.sum()); a[m] = b[m[::-1]]; b[[1, 2], [3, 4]] = 0; None",
    "np.fft.ifft2(np.fft.fft2(g)).real.round() + 1, (g + 1)[5:5], g.astype(complex).imag, g.astype(str)",
    "c = g + 1; c.shape = (-1,); c",
    "c = g + 1; c.flat[::3] = 0; c + 1",
    "np.from_dlpack(g + 1), np.uint8(2) * [1, 2], g[0, 0] % 3 * [1, 2], g[g[0, 0] % 5] + 1",
]


def arguments(rows=12, columns=20):
    shape = (rows, columns, 3)
    images = random_array(shape), random_array(shape, seed=1), random_array(shape[:2], seed=2)
    return *images, random_array(shape, np.float32), random_array(256, seed=3)


@pytest.mark.parametrize("source", VIEWS + ASSIGNMENTS + JOINS + LOOKUPS + REDUCTIONS)
@pytest.mark.parametrize("order", "CF")
def test_it_fuses_or_raises_as_numpy_does(source, order):
    check(function_of(source, "a, b, g, f, t"), *[each.copy(order) for each in arguments()])


@pytest.mark.parametrize("source", NOT_COMPILED)
def test_the_real_library_does_the_rest(source):
    check(function_of(source, "a, b, g, f, t"), *arguments(), strict=False)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_long_reductions_of_each_dtype(dtype):
    check(lambda a: (a.sum(), a.min(0), a.max(1), a.argmax(), a.any()), random_array((35, 9), dtype), ulps=4)
    check(lambda a: (a.min(), a.max(), a.argmin(), a[:-1].max(), a[:-1].argmin()), np.tile(edge_values(dtype), 3))


def test_float_statistics_keep_their_tolerance():
    image = np.random.default_rng(0).random((40, 50, 3), np.float32)
    check(lambda a: (a.sum(), a.std(), a.var((0, 1), ddof=1), np.linalg.norm(a), a[a > 0.5].std()), image, ulps=64)
    check(lambda a: (a @ [0.3, 0.6, 0.1], a @ a[0, :3], np.dot(a, a[0, 0])), image, ulps=4)


@pytest.mark.parametrize(
    "source",
    [
        "a[1:-1, 2:] // n + b[:-2, :-2]",
        "a[len(a) // 2 :, n : n + 5] + 1",
        "c = np.zeros_like(f); c[g > n] = 1.5; c[:, :2] = n; c",
        "np.hstack([np.pad(g, 1, 'edge'), np.pad(g, 1)]) > n",
        "(f - f.mean((0, 1))) / g.size * n",
        "a.reshape(-1, 3).max(0) + np.roll(t[a], n, 0)",
    ],
)
def test_a_new_size_or_number_compiles_nothing(source):
    function = function_of(source, "a, b, g, f, t, n")
    kernel = mh.kernel(function, strict=True)
    for rows, columns, n in ((40, 50, 3), (47, 61, 9), (90, 35, 1)):
        assert_same(kernel(*arguments(rows, columns), n), function(*arguments(rows, columns), n))
    assert kernel.compile_count() == 1


def test_results_have_the_order_of_each_calls_arguments():
    def function(image):
        return image * 2, image.max(2), image.copy(), np.ones_like(image) + image

    kernel = mh.kernel(function, strict=True)
    for order in "CFCF":
        image = random_array((30, 40, 3)).copy(order)
        assert [each.strides for each in kernel(image)] == [each.strides for each in function(image)]


def test_whether_reshaping_copies_follows_each_calls_strides():
    def clear(image):
        image.reshape(-1)[:] = 0

    kernel = mh.kernel(clear)
    for order, is_cleared in (("C", True), ("F", False), ("C", True)):
        image = np.ones((30, 40), order=order)
        kernel(image)
        assert image.any() != is_cleared


def test_an_index_out_of_range_raises_at_any_call_and_writes_nothing():
    @mh.kernel(strict=True)
    def replace(table, image):
        image[...] = table[image]

    table, image = np.arange(100, dtype=np.uint8)[::-1], np.full((9, 9), 99, np.uint8)
    replace(table, image)
    image[4, 4] = 100
    with pytest.raises(IndexError):
        replace(table, image)
    assert image.sum() == 100


@pytest.mark.parametrize("side", [4, 12, 50])
def test_a_loop_over_elements_compiles_little(side):
    def running(image):
        result = image + 1
        for y in range(side):
            for x in range(1, side):
                result[y, x] = result[y, x - 1] // 2 + image[y, x]
        return result

    assert check(running, random_array((side, side)), strict=False).compile_count() <= 4


def test_copies_and_pickles():
    check(lambda a: (copy.copy(a + 1), copy.deepcopy(a), pickle.loads(pickle.dumps(a + 1))), np.eye(3), strict=False)
