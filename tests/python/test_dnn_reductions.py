"""Reductions, normalizations, poolings and resizing, on seeded random nodes, against onnxruntime.

MH_DNN_SEEDS gives the number of nodes of each family.
"""

import os

import minihalide as mh
import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
ort = pytest.importorskip("onnxruntime")
reference = pytest.importorskip("onnx.reference")

SEEDS = range(int(os.environ.get("MH_DNN_SEEDS", "30")))


def model_of(op, data, constants=(), opset=21, outputs=1, order=None, **attributes):
    """One node and its input, which lies in memory with its axes in `order`, the outermost first."""
    helper, nodes = onnx.helper, []
    if order is not None:
        data = np.ascontiguousarray(data.transpose(order))
        nodes.append(helper.make_node("Transpose", ["x"], ["turned"], perm=np.argsort(order).tolist()))
    names = ["" if constant is None else f"c{i}" for i, constant in enumerate(constants)]
    weights = [onnx.numpy_helper.from_array(np.asarray(c), n) for c, n in zip(constants, names, strict=True) if n]
    results = [f"y{i}" for i in range(outputs)]
    nodes.append(helper.make_node(op, ["turned" if nodes else "x", *names], results, **attributes))
    given = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(data.dtype), data.shape)
    graph = helper.make_graph(nodes, op, [given], [onnx.ValueInfoProto(name=name) for name in results], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)]), data


def ours(model, data):
    results = mh.dnn.load(model.SerializeToString())(data)
    return list(results) if isinstance(results, (list, tuple)) else [results]


def by_onnxruntime(model, data):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model.SerializeToString(), options).run(None, {"x": data})


def by_reference(model, data):
    return reference.ReferenceEvaluator(model).run(None, {"x": data})


def check(rng, op, data, constants=(), judge=by_onnxruntime, tolerance=2e-5, **settings):
    orders = [None, [0, *range(2, data.ndim), 1], rng.permutation(data.ndim).tolist()]
    order = pick(rng, *orders) if data.ndim > 1 else None
    model, given = model_of(op, data, constants, order=order, **settings)
    tolerance = 4e-3 if data.dtype == np.float16 else tolerance
    context = f"{op} {data.dtype}{data.shape} {order=} {settings} {[c for c in constants if np.size(c) < 9]}"
    for found, wanted in zip(ours(model, given), judge(model, given), strict=True):
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), context
        scale = np.abs(wanted[np.isfinite(wanted)].astype(float)).max(initial=1e-3)
        slack = tolerance * scale if found.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, wanted, rtol=0, atol=slack, err_msg=context)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_shape(rng, least_rank=1, most_rank=5):
    """Extents around the vector widths, and around the lengths at which sums are cut into parts."""
    extents = [1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 32, 49, 64, 70, 197, 300, 1031, 9000]
    while True:
        shape = [pick(rng, *extents) for _ in range(rng.integers(least_rank, most_rank + 1))]
        if np.prod(shape, dtype=float) <= 150_000:
            return shape


def random_data(rng, shape, dtype=np.float32):
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    return rng.integers(max(np.iinfo(dtype).min, -100), 100, shape).astype(dtype)


def random_axis(rng, rank):
    return int(rng.integers(-rank, rank))


def random_axes(rng, rank):
    return [int(axis) - pick(rng, 0, rank) for axis in rng.permutation(rank)[: rng.integers(1, rank + 1)]]


@pytest.mark.parametrize("seed", SEEDS)
def test_reductions(seed):
    rng = np.random.default_rng([1, seed])
    names = ["Sum", "Mean", "Max", "Min", "L1", "Prod", "L2", "SumSquare", "LogSum", "LogSumExp"]
    name, shape = names[seed % len(names)], random_shape(rng)
    dtypes = [np.int32, np.int64, np.float64] if name in names[:5] else []
    data = random_data(rng, shape, pick(rng, np.float32, np.float32, np.float32, *dtypes))
    data = {"Prod": 1 + data / 500, "LogSum": np.abs(data) + 1, "LogSumExp": data * 50}.get(name, data)
    axes, settings = random_axes(rng, len(shape)), {"keepdims": pick(rng, 0, 1), "tolerance": 2e-4}
    if rng.random() < 0.5:
        check(rng, "Reduce" + name, data, opset=11, axes=axes, **settings)
    else:
        check(rng, "Reduce" + name, data, pick(rng, [axes], [axes], []), **settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_places_of_extremes_and_running_sums(seed):
    rng = np.random.default_rng([2, seed])
    shape = random_shape(rng)
    axis, flags = random_axis(rng, len(shape)), rng.integers(0, 2, 2).tolist()
    data = random_data(rng, shape, np.int32).astype(pick(rng, np.float32, np.int32))
    if seed % 3 == 0:
        check(rng, "CumSum", data, [axis], exclusive=flags[0], reverse=flags[1])
    else:
        check(rng, pick(rng, "ArgMax", "ArgMin"), data, axis=axis, keepdims=flags[0], select_last_index=flags[1])


@pytest.mark.parametrize("seed", SEEDS)
def test_softmax_and_its_kin(seed):
    rng = np.random.default_rng([3, seed])
    op, shape = pick(rng, "Softmax", "Softmax", "LogSoftmax", "Hardmax"), random_shape(rng)
    data = random_data(rng, shape, pick(rng, np.float32, np.float32, np.float16)) * pick(rng, 1, 100)
    check(rng, op, data, opset=pick(rng, 11, 13), axis=random_axis(rng, len(shape)), tolerance=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_normalizations(seed):
    rng = np.random.default_rng([4, seed])
    shape = random_shape(rng, 3)
    data, axis = random_data(rng, shape) + 1, random_axis(rng, len(shape))
    per_element, per_channel = list(random_data(rng, [2, *shape[axis:]])), list(random_data(rng, [2, shape[1]]))
    groups = pick(rng, *[count for count in range(1, 33) if shape[1] % count == 0])
    op, constants, settings = [
        ("LayerNormalization", per_element[: pick(rng, 1, 2)], {"axis": axis, "outputs": pick(rng, 1, 3)}),
        ("RMSNormalization", per_element[:1], {"axis": axis, "opset": 23}),
        ("InstanceNormalization", per_channel, {}),
        ("GroupNormalization", per_channel, {"num_groups": groups}),
    ][seed % 4]
    check(rng, op, data, constants, epsilon=0.01, tolerance=1e-4, **settings)
    if seed % 3 == 0:
        check(rng, "LpNormalization", data, axis=axis, p=pick(rng, 1, 2))
    elif seed % 3 == 1:
        image, size = random_data(rng, random_shape(rng, 4, 4)), pick(rng, 1, 3, 5, 9)
        check(rng, "LRN", image, size=size, alpha=0.3, beta=pick(rng, 0.75, 0.6), bias=2.0, tolerance=1e-4)
    else:
        image = random_data(rng, rng.integers(2, 20, 4))
        check(rng, "MeanVarianceNormalization", image, axes=pick(rng, [0, 2, 3], [2, 3]), tolerance=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_poolings(seed):
    rng = np.random.default_rng([5, seed])
    op, count = pick(rng, "MaxPool", "MaxPool", "AveragePool", "LpPool"), pick(rng, 1, 2, 2, 2, 3)
    kernel = rng.choice([1, 2, 2, 3, 3, 5, 9] if count < 3 else [1, 2, 3], count)
    dilations = rng.choice([1, 1, 1, 2], count)
    extents = (kernel - 1) * dilations + rng.integers(1, 40 if count < 3 else 9, count)
    settings = {"kernel_shape": kernel.tolist(), "strides": rng.integers(1, np.minimum(kernel, 3) + 1).tolist()}
    if rng.random() < 0.25:
        settings["auto_pad"] = pick(rng, "VALID", "SAME_UPPER", "SAME_LOWER")
    else:
        pads = rng.integers(0, np.tile(kernel, 2)).tolist()
        settings |= {"pads": pads, "dilations": dilations.tolist(), "ceil_mode": pick(rng, 0, 1)}
    dtype = np.float32
    if op == "MaxPool":
        dtype = pick(rng, np.float32, np.float32, np.uint8, np.int8)
        settings |= pick(rng, {}, {}, {"outputs": 2, "storage_order": pick(rng, 0, 1)})
    else:
        settings |= {"p": pick(rng, 1, 2, 3)} if op == "LpPool" else {"count_include_pad": pick(rng, 0, 1)}
    if settings.get("count_include_pad") and settings.get("ceil_mode") and dilations.max() > 1:
        # The two judges count what ceil_mode adds differently. Dilated axes follow the reference.
        settings |= {"dilations": [2] * count, "judge": by_reference}
        extents += kernel
    data = random_data(rng, [pick(rng, 1, 2), pick(rng, 1, 3, 16, 70), *extents], dtype)
    check(rng, op, data, **settings)
    if seed % 3 == 0:
        check(rng, "Global" + op, data.astype(np.float32), tolerance=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_resizing(seed):
    rng = np.random.default_rng([6, seed])
    mode = ["nearest", "linear", "cubic"][seed % 3]
    data = random_data(rng, [pick(rng, 1, 2), pick(rng, 1, 3, 20), *rng.integers(4, 40, 2)])
    scales = rng.choice([0.25, 0.5, 0.625, 1, 1.5, 2, 2, 3, 4], 2).astype(np.float32)
    if mode != "cubic" and rng.random() < 0.2:
        op, opset = pick(rng, ("Upsample", 9), ("Resize", 10))
        scales = np.float32([1, 1, *np.maximum(scales, 1 if op == "Upsample" else 0)])
        check(rng, op, data, [scales], opset=opset, mode=mode)
        return
    mappings = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    mapping = pick(rng, *mappings.split())
    settings = {"mode": mode, "axes": [2, 3], "coordinate_transformation_mode": mapping, "extrapolation_value": 7.0}
    if mode == "nearest":
        settings["nearest_mode"] = pick(rng, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    else:
        settings |= {"antialias": pick(rng, 0, 1), "cubic_coeff_a": pick(rng, -0.75, -0.5), "judge": by_reference}
        settings["exclude_outside"] = pick(rng, 0, 1) if mode == "cubic" or settings["antialias"] else 0
    region = np.float32(rng.uniform([-0.2, -0.2, 0.6, 0.6], [0.4, 0.4, 1.2, 1.2])) if "crop" in mapping else None
    if region is not None:
        settings["judge"] = by_reference  # onnxruntime ignores the region along an axis whose scale is 1.
    if "symmetric" in mapping and mode != "nearest":
        # The reference is one element off where this mapping gives a place just above a whole number.
        settings |= {"judge": by_onnxruntime, "antialias": 0, "exclude_outside": 0, "tolerance": 1e-4}
    if rng.random() < 0.5:
        check(rng, "Resize", data, [region, scales], **settings)
    else:
        policy = pick(rng, "stretch", "stretch", "not_larger", "not_smaller")
        sizes = rng.integers(5, 50, 2)
        check(rng, "Resize", data, [region, None, sizes], keep_aspect_ratio_policy=policy, **settings)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_sampling_on_a_grid(seed):
    rng = np.random.default_rng([7, seed])
    mode = pick(rng, "nearest", "linear", "cubic")
    count = 2 if mode == "cubic" else pick(rng, 2, 3)
    data = random_data(rng, [2, pick(rng, 1, 3, 20), *rng.integers(2, 12, count)])
    grid = random_data(rng, [2, *rng.integers(1, 20, count), count])
    settings = {"padding_mode": pick(rng, "zeros", "border", "reflection"), "align_corners": pick(rng, 0, 1)}
    check(rng, "GridSample", data, [grid], mode=mode, **settings)


@pytest.mark.parametrize("shape", [(1, 3_000_000), (3_000_000, 2), (1500, 1500)])
def test_long_sums_stay_accurate(shape):
    data = np.random.default_rng(8).random(shape, np.float32) + 100
    axis = int(np.argmax(shape))
    (mean,) = ours(*model_of("ReduceMean", data, [[axis]], keepdims=0))
    np.testing.assert_allclose(mean, data.mean(axis, float), rtol=1e-6)
    (standard,) = ours(*model_of("MeanVarianceNormalization", data, axes=[axis]))
    np.testing.assert_allclose(standard.std(axis, float), 1, rtol=1e-5)


def test_a_sum_counts_each_repeat_of_a_broadcast_element():
    model, data = model_of("ReduceSum", np.float32([[1], [2]]), [[1]], keepdims=0)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 1000]), "shape"))
    model.graph.node[0].input[0] = "wide"
    model.graph.node.insert(0, onnx.helper.make_node("Expand", ["x", "shape"], ["wide"]))
    assert ours(model, data)[0].tolist() == [1000, 2000]


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("length", [3, 40])
def test_softmax_masks_with_infinity_and_keeps_nan(op, length):
    data = np.zeros((2, length), np.float32)
    data[0, 2:], data[1, 1] = -np.inf, np.nan
    (found,) = ours(*model_of(op, data))
    np.testing.assert_allclose(found[0] if op == "Softmax" else np.exp(found[0]), (data[0] == 0) / 2, rtol=1e-6)
    assert np.isnan(found[1]).all()


@pytest.mark.parametrize("target", ["interpreter", "opencl"])
def test_other_targets_agree(target):
    if target == "opencl" and not mh.devices():
        pytest.skip("there is no OpenCL device")
    data = random_data(np.random.default_rng(9), [2, 1, 64, 32])
    for model, given in [
        model_of("InstanceNormalization", data, [np.float32([2]), np.float32([3])]),
        model_of("AveragePool", data, kernel_shape=[3, 3], pads=[1] * 4),
    ]:
        found = mh.dnn.load(model.SerializeToString()).on(target)(given)
        np.testing.assert_allclose(found, by_onnxruntime(model, given)[0], rtol=0, atol=1e-5)


IMAGE = np.ones((1, 4, 5, 6), np.float32)
FOUR = np.ones(4, np.float32)


@pytest.mark.parametrize(
    ("op", "data", "constants", "settings", "cause"),
    [
        ("Softmax", IMAGE, [], {"axis": 4}, "axis"),
        ("Softmax", IMAGE.astype(np.int32), [], {}, "floats"),
        ("Softmax", np.ones((), np.float32), [], {}, "axes"),
        ("ReduceSum", IMAGE, [[-5]], {}, "axis"),
        ("ReduceSum", IMAGE > 0, [], {}, "bool"),
        ("ArgMax", IMAGE[:, :0], [], {"axis": 1}, "no element"),
        ("CumSum", IMAGE, [[0, 1]], {}, "one number"),
        ("MaxPool", IMAGE, [], {}, "kernel_shape"),
        ("MaxPool", IMAGE, [], {"kernel_shape": [2]}, "kernel"),
        ("MaxPool", IMAGE, [], {"kernel_shape": [6, 2]}, "does not fit"),
        ("MaxPool", IMAGE, [], {"kernel_shape": [2, 2], "strides": [0, 1]}, "strides"),
        ("MaxPool", IMAGE, [], {"kernel_shape": [2, 2], "pads": [1, 1]}, "pads"),
        ("AveragePool", IMAGE, [], {"kernel_shape": [2, 2], "pads": [0, -1, 0, 0]}, "pads"),
        ("AveragePool", IMAGE, [], {"kernel_shape": [5, 5], "dilations": [2**29, 1]}, "dilated"),
        ("LpPool", IMAGE, [], {"kernel_shape": [2, 2], "p": 0}, "p "),
        ("LRN", IMAGE, [], {"size": 0}, "size"),
        ("LayerNormalization", IMAGE, [FOUR], {}, "broadcast"),
        ("InstanceNormalization", IMAGE, [FOUR, FOUR[:3]], {}, "bias"),
        ("GroupNormalization", IMAGE, [FOUR, FOUR], {"num_groups": 3}, "divide"),
        ("Resize", IMAGE, [], {}, "either"),
        ("Resize", IMAGE, [None, FOUR[:2]], {}, "4 numbers"),
        ("Resize", IMAGE, [None, FOUR * np.nan], {}, "positive"),
        ("Resize", IMAGE, [None, FOUR * 1e30], {}, "extent"),
        ("Resize", IMAGE, [None, None, [1, 4, -1, 2]], {}, "extent"),
        ("Resize", IMAGE, [None, FOUR[:2]], {"axes": [3, -1]}, "twice"),
        ("GridSample", IMAGE, [IMAGE], {}, "grid"),
    ],
)
def test_what_does_not_fit_is_refused(op, data, constants, settings, cause):
    with pytest.raises(mh.Error, match=f"{op}.*{cause}"):
        ours(*model_of(op, data, constants, **settings))
