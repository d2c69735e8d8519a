"""Directives, schedule files and tuning."""

import pickle
import re

import minihalide as mh
import numpy as np
import pytest
from minihalide import cv

y, x, yo, xo, yi, xi, t = (mh.Var(name) for name in ["y", "x", "yo", "xo", "yi", "xi", "t"])
IMAGE = np.random.default_rng(3).integers(0, 1000, (45, 70), np.uint16)


def blur():
    source = mh.BoundaryConditions.repeat_edge(IMAGE)
    rows, out = mh.Func("rows"), mh.Func("out")
    rows[y, x] = source[y, x - 1] + source[y, x] + source[y, x + 1]
    out[y, x] = (rows[y - 1, x] + rows[y, x] + rows[y + 1, x]) / 9
    return rows, out


def check_blur(out, target=""):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(IMAGE, 1, "edge"), (3, 3))
    np.testing.assert_array_equal(out.realize(IMAGE.shape, target), windows.sum((2, 3)) // 9)


SCHEDULES = {
    "sliding": lambda f, g: (g.split(y, yo, yi, 8).parallel(yo).vectorize(x, 16), f.store_at(g, yo).compute_at(g, yi)),
    "tiles": lambda f, g: (g.tile(y, x, yo, xo, yi, xi, 8, 32).fuse(yo, xo, t).parallel(t), f.compute_at(g, t)),
    "short tiles": lambda f, g: g.tile([y, x], [yi, xi], [2, 16], mh.TailStrategy.GuardWithIf).unroll(yi),
    "columns": lambda f, g: (g.reorder(x, y).rename(y, t).serial(t), f.compute_root().reorder_storage(x, y)),
    "ring": lambda f, g: f.store_root().compute_at(g, y).fold_storage(y, 4).async_(),
    "hoisted": lambda f, g: f.compute_at(g, y).hoist_storage(g, mh.Var.outermost()).hoist_storage_root(),
    "bounded": lambda f, g: g.bound(x, 0, 70).bound_extent(y, 45).set_estimate(x, 0, 70),
    "aligned": lambda f, g: f.compute_root().align_bounds(x, 8).align_extent(y, 2).align_storage(x, 16),
    "wrapped": lambda f, g: f.in_(g).compute_at(g, y).bound_storage(y, 3),
    "cloned": lambda f, g: (f.clone_in([g]).compute_root(), f.compute_inline()),
    "prefetched": lambda f, g: g.prefetch(f.compute_root(), y, offset=2).parallel(y, 4).unroll(x, 2),
    "specialized": lambda f, g: g.specialize(mh.Param(np.int32) == 0).vectorize(x, 8),
    "gpu tiles": lambda f, g: (g.gpu_tile(y, x, yi, xi, 8, 16), f.compute_root().gpu_tile(x, xo, xi, 8)),
    "gpu grid": lambda f, g: (g.gpu_blocks(y).gpu_threads(x), f.compute_root().gpu_single_thread()),
    "automatic": lambda f, g: g.auto_schedule(),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_no_schedule_changes_the_result(name):
    rows, out = blur()
    SCHEDULES[name](rows, out)
    check_blur(out)
    check_blur(out, "interpreter")


def loops_of(func):
    return re.findall(
        r"^ *(?:for|parallel|vectorized|unrolled) (?:\S+\.)?(\w+)", func.explain("interpreter"), re.MULTILINE
    )


def test_lists_of_loops_end_with_the_innermost():
    assert loops_of(blur()[1]) == ["y", "x"]
    assert loops_of(blur()[1].reorder(x, y)) == ["x", "y"]
    assert loops_of(blur()[1].tile(y, x, yo, xo, yi, xi, 8, 32)) == ["yo", "xo", "yi", "xi"]
    text = mh.ScheduleFile.of(blur()[1].tile(y, x, yo, xo, yi, xi, 8, 32).fuse(yo, xo, t)).text()
    assert re.search(r"x: 32", text) and re.search(r"y: 8", text) and "src: [xo, yo]" in text


def test_print_loop_nest_writes_to_pythons_stdout(capsys):
    blur()[1].print_loop_nest()
    assert "out" in capsys.readouterr().out


def test_a_reduction_is_split_with_rfactor():
    r, total, outer, inner = mh.RDom(IMAGE), mh.Func(), mh.RVar(), mh.RVar()
    total[()] += mh.i32(mh.Buffer(IMAGE)[r.y, r.x])
    parts = total.update().split(r.x, outer, inner, 16).rfactor([(r.y, y), (inner, x)])
    assert [var.name() for var in parts.args()] == ["y", "x"]
    parts.compute_root().update().parallel(y).vectorize(x)
    assert total.realize() == IMAGE.sum()


def test_a_race_needs_permission():
    r, counts = mh.RDom(IMAGE), mh.Func()
    counts[mh.Buffer(IMAGE)[r.y, r.x] % 8] += 1
    with pytest.raises(mh.Error):
        counts.update().parallel(r.y)
    counts.update().atomic().parallel(r.y)
    assert counts.realize(8).tolist() == np.bincount(IMAGE.ravel() % 8).tolist()


def test_outputs_share_loops():
    first, second = mh.lambda_func(y, x, x + y), mh.lambda_func(y, x, x - y)
    second.compute_with(first, y)
    pipeline = mh.Pipeline(first, second)
    assert "compute_with" in mh.ScheduleFile.of(pipeline).text()
    assert [result.tolist() for result in pipeline.realize((2, 2))] == [[[0, 1], [1, 2]], [[0, 1], [-1, 0]]]


def test_requirements_are_checked_at_each_run():
    size = mh.Param(np.int32, "size", 3)
    f = mh.lambda_func(x, x % size)
    f.add_requirement(size % 2 == 1, "an odd size is needed")
    size.set_range(1, 5)
    assert f.realize(4).tolist() == [0, 1, 2, 0]
    for value, words in (4, "an odd size"), (7, "'size'"):
        size.set(value)
        with pytest.raises(mh.Error, match=words):
            f.realize(4)


MISTAKES = {
    "'t'": lambda f, g: g.vectorize(t),
    "named by a Var": lambda f, g: g.parallel(x + 1),
    "a size for each": lambda f, g: g.tile(y, x, yi, 8, 8),
    "one to three": lambda f, g: g.gpu_blocks(),
    "TailStrategy": lambda f, g: g.vectorize(x, 8, 2),
    "a Func is expected": lambda f, g: f.compute_at(x, y),
    "update": lambda f, g: g.update(),
    "'yi'": lambda f, g: (f.compute_at(g, yi), g.compile_jit()),
    "missing.yml": lambda f, g: mh.ScheduleFile.load("missing.yml"),
    "mine:2": lambda f, g: mh.ScheduleFile.parse("scheduling:\n  out: {spin: x}", "mine"),
    "stranger": lambda f, g: mh.ScheduleFile.parse("scheduling: {stranger: {parallel: y}}").apply(g),
    "a Func, a Pipeline": lambda f, g: mh.ScheduleFile.of(x),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_names_its_line_and_cause(words):
    with pytest.raises(mh.Error, match=words) as caught:
        MISTAKES[words](*blur())
    assert str(caught.value).startswith(f"test_func_schedules.py:{MISTAKES[words].__code__.co_firstlineno}: ")


def test_a_saved_schedule_gives_the_same_loops_elsewhere(tmp_path):
    rows, out = blur()
    SCHEDULES["sliding"](rows, out)
    mh.ScheduleFile.of(out).save(tmp_path / "blur.yml")
    file = pickle.loads(pickle.dumps(mh.ScheduleFile.load(tmp_path / "blur.yml")))
    assert {"rows", "out"} <= set(file.entries())
    assert not file.apply_to_layer(mh.lambda_func(x, x))
    other = blur()[1]
    file.apply(other)
    assert loops_of(other)[:2] == ["yo", "yi"]
    assert mh.ScheduleFile.of(other).text() == file.text()
    check_blur(other)


def slopes(image, gain):
    return cv.convertScaleAbs(cv.Sobel(cv.blur(image, (3, 3)), cv.CV_32F, 1, 0), alpha=gain)


def test_a_kernel_follows_a_file():
    kernel = mh.kernel(slopes)
    kernel(IMAGE, 3)
    output = mh.ScheduleFile.of(kernel, IMAGE, 3).entries()[-1]
    mh.ScheduleFile.parse(f"scheduling: {{'{output}': {{split: {{y: 5}}}}}}").apply(kernel)
    np.testing.assert_array_equal(kernel(IMAGE, 3), slopes(IMAGE, 3))
    assert "y: 5" in mh.ScheduleFile.of(kernel, IMAGE, 3).text()
    mh.ScheduleFile.parse("scheduling: {stranger: {parallel: y}}").apply(kernel)
    with pytest.raises(mh.Error, match="stranger"):
        kernel(IMAGE, 3)


def test_a_tuned_kernel_uses_the_best_schedule_and_keeps_its_results():
    kernel, reports = mh.kernel(slopes), []
    tuning = kernel.tune(IMAGE, gain=3, seconds=60, progress=lambda so_far: reports.append(so_far) or len(reports) < 3)
    assert [report.candidates for report in reports] == [1, 2, 3]
    assert tuning.candidates == 3 and not tuning.faults and 0 < tuning.best_seconds <= tuning.automatic_seconds
    assert mh.ScheduleFile.of(kernel, IMAGE, 3).text() == tuning.schedule.text()
    later = mh.kernel(slopes)
    tuning.schedule.apply(later)
    for each, image in (kernel, IMAGE[5:]), (kernel, IMAGE.astype(np.float32)), (later, IMAGE):
        np.testing.assert_array_equal(each(image, 4), slopes(image, 4), strict=True)


def test_tuning_writes_no_argument_and_can_be_interrupted():
    @mh.kernel
    def double(image):
        cv.add(image, image, dst=image)

    def interrupt(so_far):
        raise KeyboardInterrupt

    image = IMAGE.copy()
    double.tune(image, seconds=0)
    np.testing.assert_array_equal(image, IMAGE)
    with pytest.raises(KeyboardInterrupt):
        mh.kernel(slopes).tune(IMAGE, 3, progress=interrupt)
