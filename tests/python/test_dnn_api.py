"""mh.dnn's interface: loading, arguments, errors, processes, schedule files, and networks inside kernels."""

import array
import copy
import gc
import multiprocessing
import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import minihalide as mh
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from numpy_checks import Tensor
from small_models import classifier, model_of

BLOB = np.float32(np.random.default_rng(1).integers(-9, 9, (2, 3, 12, 14)))
CLASSIFIER = classifier(("batch", 3, "height", "width")).SerializeToString()
DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
]


def net_of(*parts, **weights):
    return mh.dnn.load(model_of(*parts, **weights).SerializeToString())


def identity(dtype="float32", shape=None):
    return net_of([], {"x": (dtype, shape)}, ["x"])


def scores_of(blob):
    return onnxruntime.InferenceSession(CLASSIFIER).run(None, {"image": blob})[0]


def assert_close(scores, expected):
    """Winograd's method rounds even these weights."""
    assert_allclose(scores, expected, atol=0.01, strict=True)


@pytest.fixture
def net():
    return mh.dnn.load(CLASSIFIER)


@pytest.fixture
def both():
    nodes = [("Add", ["a", "b:0"], "sum"), ("Sub", ["a", "b:0"], "difference")]
    return net_of(nodes, {"a": ("float32", ["n"]), "b:0": ("float32", ["n"])}, ["sum", "difference"])


def test_it_loads_a_path_or_bytes(tmp_path):
    path = tmp_path / "modèle.onnx"
    onnx.save(onnx.load_from_string(CLASSIFIER), path, save_as_external_data=True, size_threshold=0)
    for source in (path, str(path), CLASSIFIER, bytearray(CLASSIFIER), memoryview(CLASSIFIER)):
        assert_close(mh.dnn.load(source)(BLOB), scores_of(BLOB))


def test_it_declares_its_inputs_and_outputs(net):
    assert net.inputs == (("image", np.float32, (None, 3, None, None)),)
    assert net.outputs == (("scores", None, None),)
    assert identity("int64", []).inputs[0].shape == ()
    assert "image -> scores" in repr(net)


def test_inputs_go_by_position_or_by_name(both):
    a, b = np.float32([5, 7]), np.float32([1, 2])
    for results in (both(a, b), both(a, **{"b:0": b}), both(**{"b:0": b, "a": a}), both([5, 7], (1.0, 2))):
        assert type(results) is tuple
        assert_array_equal(results, [a + b, a - b], strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_and_layout_comes_back_as_a_new_array(dtype):
    net, whole = identity(dtype), np.arange(60).reshape(3, 4, 5).astype(dtype)
    unaligned = np.frombuffer(b"\0" + whole.tobytes(), dtype, offset=1)
    views = (whole.T, whole[::-1, 1:, ::2], np.broadcast_to(whole[0], (2, 4, 5)), whole[1, 2, 3, ...], whole[:, :0])
    for given in (whole, *views, whole[0, 0, 1], unaligned, whole.astype(whole.dtype.newbyteorder())):
        result = net(given)
        assert_array_equal(result, np.asarray(given, dtype), strict=True)
        assert type(result) is np.ndarray and result.flags.writeable and not np.shares_memory(result, given)


def test_bfloat16_is_that_of_ml_dtypes():
    given = np.array([1.5, -3], ml_dtypes.bfloat16)
    net = identity(given.dtype)
    assert net.inputs[0].dtype == net(given).dtype == given.dtype and net(given).tolist() == [1.5, -3]


def test_dense_arrays_of_any_kind_are_not_copied():
    net = net_of([("ReduceMax", ["x"], "y", ("keepdims", 0))], {"x": ("float32", ["n"])}, ["y"])
    values = np.arange(1 << 18, dtype="float32")
    given = values, Tensor(values), memoryview(values), array.array("f", values)
    tracemalloc.start()
    results = [net(each) for each in given]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert results == [values[-1]] * 4 and peak < values.nbytes / 4


def test_a_result_outlives_its_net_and_later_calls():
    net = identity()
    first = net(BLOB)[1]
    net(BLOB * 2)
    del net
    gc.collect()
    assert_array_equal(first, BLOB[1])


@pytest.mark.parametrize(
    ("args", "named", "words"),
    [
        ((np.zeros(2), np.zeros(2)), {}, "the input 'a' is float32, but is given float64"),
        (([1], [[1]]), {}, r"the input 'b:0' has the shape \[any\], but is given \[1, 1\]"),
        (([1], np.zeros(1, complex)), {}, "'b:0' is float32, but it is given complex128"),
        (([1], "text"), {}, "'b:0' is float32, but a str is not an array"),
        (([1], [1, [2]]), {}, "the input 'b:0'"),
        (([1],), {}, "is not given 'b:0'"),
        (([1], [1], [1]), {}, "is given 3 arrays"),
        (([1],), {"a": [1]}, "is given 'a' twice"),
        (([1],), {"c": [1]}, "has no input 'c'"),
        (([1, 2], [1, 2, 3]), {}, "the Add node 'sum'"),
    ],
)
def test_an_error_names_the_line_the_model_and_the_input(both, args, named, words):
    with pytest.raises(mh.Error, match=rf"^test_dnn_api.py:\d+: the model in memory.*{words}"):
        both(*args, **named)
    assert both([3], [1]) == (4, 2)


def test_python_numbers_take_the_dtype_unless_that_loses_them():
    net = identity("uint8")
    assert net(7).dtype == np.uint8
    for number in (1.5, 256, [-1]):
        with pytest.raises(mh.Error, match="the input 'x' is uint8"):
            net(number)


def test_what_cannot_be_loaded_is_named(tmp_path):
    unknown = model_of([("Frobnicate", ["x"], "y")], {"x": ("float32", [1])}, ["y"])
    garbled = unknown.SerializeToString().replace(b"Frob", b"Fr\xff\xfe")
    causes = {"missing.onnx": tmp_path / "missing.onnx", "truncated": CLASSIFIER[:99], "a path or bytes": unknown}
    for words, source in (causes | {"Frobnicate": unknown.SerializeToString(), "nicate": garbled}).items():
        with pytest.raises(mh.Error, match=words):
            mh.dnn.load(source)


def test_the_target_comes_from_on_or_from_the_environment(net, monkeypatch):
    expected = net(BLOB)
    assert_close(net.on("interpreter")(BLOB), expected)
    assert net.compile_count == 2
    with pytest.raises(mh.Error, match="pentium"):
        net.on("pentium")
    monkeypatch.setenv("MH_TARGET", "pentium")
    with pytest.raises(mh.Error, match="MH_TARGET"):
        net(BLOB)


def test_explain_gives_each_layer(net):
    profile = net.explain(BLOB)
    first = next(layer for layer in profile.layers if layer.name == "conv1")
    assert (first.operators, first.shape) == ("Conv Relu", (2, 16, 12, 14))
    assert first.seconds > 0 and profile.compile_seconds > 0 and profile.arena_bytes > 0
    assert re.search(r"^conv1 .* 2x16x12x14 +[\d.]+ +[\d.]+$", profile, re.MULTILINE)
    assert "conv1" in profile.layer("conv1") and profile.layer(-1) == profile.layer(profile.layers[-1].name)
    with pytest.raises(mh.Error, match="no layer 'conv9'"):
        profile.layer("conv9")


def loops_of(net):
    """Each layer's loops and their kinds, without the numbers that the names of Funcs get."""
    profile = net.explain(BLOB)
    texts = (re.sub(r"\$\d+", "", profile.layer(index)) for index in range(len(profile.layers)))
    return [re.findall(r"^ *(?:for|parallel|vector\w*|unroll\w*) ", text, re.MULTILINE) for text in texts]


def test_a_schedule_file_replaces_one_layer(net):
    before = copy.copy(net)
    mh.ScheduleFile.parse("scheduling:\n  conv1:\n    split: { y: 5 }\n    parallel: yo\n").apply(net)
    assert_close(net(BLOB), scores_of(BLOB))
    changed = [a != b for a, b in zip(loops_of(net), loops_of(before), strict=True)]
    assert changed == [layer.name == "conv1" for layer in net.explain(BLOB).layers]
    assert loops_of(pickle.loads(pickle.dumps(net))) == loops_of(net)
    mh.ScheduleFile.parse("scheduling:\n  conv1:\n    parallel: nowhere\n", "bad.yml").apply(net)
    with pytest.raises(mh.Error, match=r"bad.yml:3: .*nowhere"):
        net(BLOB)


def test_a_saved_schedule_gives_the_same_loops(net):
    file, before = mh.ScheduleFile.of(net, BLOB), loops_of(net)
    assert {layer.name for layer in net.explain(BLOB).layers} <= set(file.entries())
    file.apply(net)
    assert loops_of(net) == before and mh.ScheduleFile.of(net, BLOB).text() == file.text()
    assert_close(net(BLOB), scores_of(BLOB))


def test_the_layers_of_one_node_have_names_of_their_own():
    net = net_of([("Concat", ["x", "x", "x"], "joined", ("axis", 1))], {"x": ("float32", None)}, ["joined"])
    names = [layer.name for layer in net.explain(BLOB).layers]
    assert len(set(names)) == len(names) >= 3 and set(names) <= set(mh.ScheduleFile.of(net, BLOB).entries())


def test_threads_share_it(net):
    blobs = [BLOB[:, :, : 9 + index % 3] + index for index in range(24)]
    with ThreadPoolExecutor(6) as pool:
        assert_close(list(pool.map(net, blobs)), [scores_of(blob) for blob in blobs])
    assert net.compile_count == 3


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_it_goes_to_other_processes(method, net, tmp_path, monkeypatch):
    (tmp_path / "model.onnx").write_bytes(CLASSIFIER)
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        from_file = mh.dnn.load("model.onnx").on("interpreter")
    expected = [net(BLOB), from_file(BLOB)]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_array_equal([pool.apply(each, (BLOB,)) for each in (net, from_file)], expected)


def test_it_is_imported_only_when_used():
    script = "import sys, minihalide as mh; assert 'minihalide.dnn' not in sys.modules; mh.dnn.load"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_it_is_called_inside_a_kernel(net, frame):
    cv2 = pytest.importorskip("cv2")

    @mh.kernel
    def classify(bgr, gain):
        scores = net(cv2.dnn.blobFromImage(bgr, 1 / 64, (20, 16), (104, 117, 123), swapRB=True))
        return scores * gain, int(np.argmax(scores))

    for image, gain in ((frame, 2), (frame[::-1, :99], 3), (frame, 2)):
        (scores, best), (expected, expected_best) = classify(image, gain), classify.__wrapped__(image, gain)
        assert_allclose(scores, expected, strict=True)
        assert best == expected_best


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32"])
@pytest.mark.parametrize("shape", [(700,), (300, 2), (20, 30, 3), (3, 20, 30), (2, 3, 10, 40), (1, 20, 30, 3)])
def test_a_strict_kernel_fuses_arrays_of_any_shape(dtype, shape):
    net = net_of([("Transpose", ["x"], "y")], {"x": (dtype, None)}, ["y", "x"])
    flipped = mh.kernel(strict=True)(lambda a: net(a[::-1]))
    given = np.random.default_rng(0).integers(0, 3, shape).astype(dtype)
    for array_ in (given, np.asfortranarray(given), given[1:] if len(given) > 1 else given):
        for result, expected in zip(flipped(array_), (array_[::-1].T, array_[::-1]), strict=True):
            assert_array_equal(result, expected, strict=True)


def test_the_first_layer_joins_a_kernel_and_a_loop_compiles_once(net):
    fused = mh.kernel(lambda blob: net(blob * 2))
    assert "conv1" in str(fused.explain(BLOB))
    assert_close(fused(BLOB), scores_of(BLOB * 2))
    with pytest.raises(mh.Error, match="'image' is float32, but is given float64"):
        fused(np.float64(BLOB))

    count = net.compile_count
    looped = mh.kernel(lambda blob: [net(blob + step) for step in range(5)])
    assert_close(looped(BLOB), [scores_of(BLOB + step) for step in range(5)])
    assert net.compile_count <= count + 1


def test_a_kernel_gets_several_outputs_and_sees_another_net(both):
    nets = [both]

    @mh.kernel
    def product(a, b):
        first, second = nets[0](a + 1, **{"b:0": b})
        return first * second

    a, b = np.arange(2000, dtype="float32"), np.ones(2000, "float32")
    assert_array_equal([product(a, b), product(b, a)], [(a + 2) * a, (2 + a) * (2 - a)])
    nets[0] = net_of([], {"a": ("float32", None), "b:0": ("float32", None)}, ["a", "b:0"])
    assert_array_equal(product(a, b), a + 1)


def test_the_manual_lists_the_operators():
    page = (Path(__file__).resolve().parents[2] / "docs/dnn.md").read_text()
    listed = page.partition("\n## Operators\n")[2].split("\n\n")[1]
    assert " ".join(listed.split()) == ", ".join(mh.dnn.operators()) + "."
