"""Kernels among threads, processes and signals, and with other libraries' arrays."""

import array
import copy
import ctypes
import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import textwrap
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import minihalide as mh
import numpy as np
import pytest
from numpy_checks import Tensor

IMAGE = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
OFFSET = 7


@mh.kernel
def shifted(a, gain=2):
    return a[1:] * gain - a[:-1] + OFFSET


EXPECTED = shifted.__wrapped__(IMAGE)


@mh.per_pixel(dtype=np.int32)
def ramp(y, x, a):
    return a[y, x] + x


class Dataset:
    """As a data loader's workers get it."""

    def __init__(self):
        self.transforms = shifted, shifted.on("interpreter"), ramp

    @mh.kernel
    def method(self, a):
        return a // 2

    def __call__(self, index):
        return [int(transform(IMAGE[: 9 + index]).sum()) for transform in (*self.transforms, self.method)]


def item(index):
    rows = IMAGE[: 9 + index]
    return [*[int(EXPECTED[: 8 + index].sum())] * 2, int((rows + np.arange(400)).sum()), int((rows // 2).sum())]


def run_script(tmp_path, text, *arguments):
    """In a process of its own, so that a hang or a crash is a failure."""
    script = tmp_path / "script.py"
    script.write_text(
        "import os, signal, sys, threading, time\nimport numpy as np, minihalide as mh\n" + textwrap.dedent(text)
    )
    environment = os.environ | {"PYTHONPATH": str(Path(mh.__file__).parents[1]), "MH_NUM_THREADS": "3"}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", script, *arguments]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_modules_kernel_pickles_by_name():
    shifted(IMAGE)
    for kernel in (shifted, shifted.on("interpreter"), ramp):
        assert pickle.loads(pickle.dumps(kernel)) is kernel
        assert len(pickle.dumps(kernel)) < 500
    np.testing.assert_array_equal(copy.deepcopy(shifted)(IMAGE), EXPECTED)


def halved(a):
    return a // 2


def test_a_kernel_that_does_not_replace_its_function_pickles_with_its_options():
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(mh.kernel(halved)))(IMAGE), IMAGE // 2)
    with pytest.raises(mh.Error, match="strict"):
        pickle.loads(pickle.dumps(mh.kernel(np.unique, strict=True)))(IMAGE)


def test_cloudpickle_takes_nested_kernels_and_those_of_a_script_to_another_process(tmp_path):
    pytest.importorskip("cloudpickle")
    sender = """
        import cloudpickle
        GAIN = 3

        @mh.kernel
        def top(a):
            return a * GAIN

        def steps(x):
            return GAIN if x > 0 else 0

        @mh.per_pixel(dtype=np.int32)
        def place(y, x, a):
            return a[y, x] + steps(x)

        def make(offset):
            return mh.kernel(lambda a: top(a) + offset)

        kernels = top, place, make(5)
        print(*[kernel(np.ones((1, 2), np.int32)).tolist() for kernel in kernels])
        open("kernels", "wb").write(cloudpickle.dumps(kernels))
    """
    receiver = """
        import pickle
        print(*[kernel(np.ones((1, 2), np.int32)).tolist() for kernel in pickle.load(open("kernels", "rb"))])
    """
    assert run_script(tmp_path, sender) == run_script(tmp_path, receiver) == "[[3, 3]] [[1, 4]] [[8, 8]]\n"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_run_kernels_that_their_parent_has_run(method):
    dataset = Dataset()
    assert dataset(290) == item(290)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(dataset, [0, 1, 290, 290]).get(120) == [item(0), item(1), item(290), item(290)]


def test_a_scripts_kernel_reaches_spawned_workers(tmp_path):
    script = """
        import multiprocessing

        @mh.kernel
        def double(a):
            return a * 2

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(double, [np.arange(3)]))
    """
    assert run_script(tmp_path, script) == "[0 2 4]\n"


def test_forking_while_other_threads_import_trace_compile_and_run(tmp_path):
    script = """
        import faulthandler
        image = np.random.default_rng(0).integers(0, 256, (700, 700), np.uint8)
        function = lambda a: a[1:] * 3 - a[:-1]
        expected = function(image)
        shared = [mh.kernel(function)]

        @mh.per_pixel(dtype=np.uint8)
        def count(y, x, a):
            n = 0
            while n < a[y, x]:
                n += 1
            return n

        def is_right():
            return np.array_equal(shared[0](image), expected) and np.array_equal(count(image[:40]), image[:40])

        def work():
            while not done:
                shared[0] = mh.kernel(function)
                assert is_right() and is_right()

        done = False
        sys.setswitchinterval(1e-4)
        threads = [threading.Thread(target=work) for _ in range(2)]
        for thread in threads:
            thread.start()
        statuses = []
        for _ in range(25):
            time.sleep(0.002)
            if (child := os.fork()) == 0:
                faulthandler.dump_traceback_later(20, exit=True)
                try:
                    os._exit(0 if is_right() else 1)
                finally:
                    os._exit(2)
            statuses.append(os.waitpid(child, 0)[1])
            if any(statuses):
                break
        done = True
        assert not any(statuses)
        print(len(statuses))
    """
    assert run_script(tmp_path, script) == "25\n"


ENDLESS = """
        @mh.per_pixel(dtype=np.int32)
        def spin(y, x, limit: int):
            n = 0
            while n != limit:
                n = (n + 1) % 1000
            return n

        assert (spin(5, shape=(64, 64)) == 5).all()
"""


def test_other_threads_run_during_a_call(tmp_path):
    script = """
        started = threading.Event()
        threading.Thread(target=lambda: started.set() or spin(-1, shape=(64, 64)), daemon=True).start()
        started.wait()
        for _ in range(20):
            time.sleep(0.01)
        print("alive", flush=True)
        os._exit(0)
    """
    assert run_script(tmp_path, ENDLESS + script) == "alive\n"


def test_ctrl_c_stops_an_endless_loop_and_leaves_the_kernel_usable(tmp_path):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for shape in (64, 64), (500, 500):
            try:
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
                spin(-1, shape=shape)
            except KeyboardInterrupt:
                print(spin(7, shape=shape).mean())
    """
    assert run_script(tmp_path, ENDLESS + script) == "7.0\n7.0\n"


def test_threads_may_race_on_the_first_call():
    def call(kernel, index):
        barrier.wait()
        rows = IMAGE[: 50 + index % 3].astype([np.uint8, np.int16][index % 2])
        return all(np.array_equal(kernel(rows, gain), shifted.__wrapped__(rows, gain)) for gain in (index, 2, 3))

    barrier, interval = threading.Barrier(12), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(12) as pool:
            for _ in range(5):
                assert all(pool.map(call, [mh.kernel(shifted.__wrapped__)] * 12, range(12)))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("foreign", [Tensor, memoryview])
def test_foreign_arrays_go_in_and_out_without_copies(foreign):
    kernel = mh.kernel(shifted.__wrapped__, strict=True)
    for view in (IMAGE, IMAGE[::2, ::3], IMAGE.T):
        expected = shifted.__wrapped__(view)
        np.testing.assert_array_equal(kernel(foreign(view)), expected, strict=True)
        out = np.zeros_like(expected)
        kernel(foreign(view), out=foreign(out))
        np.testing.assert_array_equal(out, expected)
    tracemalloc.start()
    kernel(foreign(view), out=foreign(out))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < view.nbytes / 4


def test_a_tensor_that_cannot_be_shared_is_an_error():
    with pytest.raises(mh.Error, match=r"test_processes\.py:\d+: a Tensor cannot be shared with NumPy"):
        shifted(Tensor(IMAGE.astype(">u2")))


def test_the_standard_librarys_buffers_are_arrays():
    for buffer in (array.array("h", [5, 1, 9]), bytearray([5, 1, 9]), (ctypes.c_float * 3)(5, 1, 9)):
        assert shifted(buffer).tolist() == [4, 24]


def test_a_kernel_keeps_no_argument_or_result_alive_and_dies_with_its_last_reference():
    kernel, image = mh.kernel(shifted.__wrapped__), IMAGE.copy()
    references = [weakref.ref(each) for each in (image, kernel(image), kernel(image))]
    del image
    gc.collect()
    assert [each() for each in references] == [None] * 3
    reference = weakref.ref(kernel)
    del kernel
    gc.collect()
    assert reference() is None


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="the resident size is read from /proc")
def test_memory_stays_flat_over_calls_and_over_kernels(tmp_path):
    benchmark = Path(__file__).parents[2] / "bench/python/memory.py"
    script = "import runpy; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    assert run_script(tmp_path, script, benchmark, "--calls", "100000", "--kernels", "300").count("flat") == 3
