"""What the planner decides: shared code, weights that are packed in place, fusion, the arena, and large graphs."""

import concurrent.futures
import pickle

import minihalide as mh
import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
helper = onnx.helper


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype("f")


def integers(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


class Graph:
    """`g.Relu(x)` adds a node and gives the name of its result. Operands that are not names become initializers."""

    def __init__(self):
        self.nodes, self.weights = [], []

    def name(self, operand):
        if isinstance(operand, str):
            return operand
        usual = "f" if isinstance(operand, float) else "i8"
        array = np.asarray(operand, getattr(operand, "dtype", usual))
        self.weights.append(onnx.numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __getattr__(self, operator):
        def add(*operands, **attributes):
            result = f"v{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, map(self.name, operands), [result], **attributes))
            return result

        return add

    def model(self, outputs, **inputs):
        """The extents of the inputs are left open."""
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), [None] * array.ndim)
            for name, array in inputs.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "graph", declared, results, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9).SerializeToString()


def expected_of(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options).run(None, inputs)


def compare(results, expected):
    results = results if isinstance(results, tuple) else (results,)
    for place, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        margin = 1e-4 * np.abs(wanted).max(initial=1) if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(result, wanted, rtol=0, atol=margin, strict=True, err_msg=f"output {place}")


def agree(graph, outputs, **inputs):
    model = graph.model(outputs, **inputs)
    net = mh.dnn.load(model)
    compare(net(**inputs), expected_of(model, inputs))
    return net


X, Y, W = numbers(1, 16, 9, 9), numbers(1, 16, 9, 9, seed=1), numbers(16, 16, 3, 3)
SAME = {"pads": [1] * 4}

# The members of a family have the same shapes, and differ in one thing.
FAMILIES = {
    "attribute": lambda g: [g.LeakyRelu("x", alpha=alpha) for alpha in (0.1, 0.1001, 0.5)],
    "scalar": lambda g: [g.Mul("x", factor) for factor in (2.0, 3.0, 2.0)],
    "order": lambda g: [g.Sub(*pair) for pair in ("xy", "yx", "xx")] + [g.Sub("x", 1.0), g.Sub(1.0, "x")],
    "reuse": lambda g: [g.Mul(g.Sub(a, b), c) for a, b, c in ("xyx", "xyy", "xxy")],
    "shared value": lambda g: [g.Mul(g.Sub(*(both := [g.Abs("x"), g.Abs("y")])), both[i]) for i in (0, 1)],
    "clip": lambda g: [g.Clip("x", *ends) for ends in ((0.5,), ("", 0.5), (0.0, 0.5))],
    "slice": lambda g: [g.Neg(g.Slice("x", [i], [i + 4 * s], [3], [s])) for i, s in ((0, 1), (1, 1), (0, 2), (8, -1))],
    "pad": lambda g: [g.Pad("x", [0, 0, i, 0, 0, 0, 2 - i, 0], v) for i in (0, 1) for v in (0.0, 1.0)],
    "axis": lambda g: [g.ReduceSum("x", [axis], keepdims=0) for axis in (2, 3)],
    "gather": lambda g: [g.Gather("x", places, axis=2) for places in ([0, 1], [1, 0], [3], [4])],
    "transpose": lambda g: [g.Add(g.Transpose(g.Abs("x"), perm=p), "y") for p in ([0, 1, 2, 3], [0, 1, 3, 2])],
    "window": lambda g: [g.Conv("x", W, pads=pads) for pads in ([1] * 4, [2, 1, 0, 1], [1, 0, 1, 2])],
    "dilation": lambda g: [g.Conv("x", W, dilations=[d, d], pads=[d] * 4) for d in (2, 3)],
    "weights": lambda g: [g.Conv("x", numbers(16, 16, 1, 1, seed=i), numbers(16, seed=i)) for i in (0, 1)],
    "one weight": lambda g: [g.Conv(g.ReduceMax("x", [1]), numbers(1, 1, 1, 1, seed=i)) for i in (0, 1)],
    "after": lambda g: [after(g.Conv("x", W, **SAME)) for after in (g.Relu, g.Abs, g.Identity)],
    "before": lambda g: [g.Conv(before("x"), W, strides=[2, 2], **SAME) for before in (g.Relu, g.Abs, g.Identity)],
    "depthwise": lambda g: [g.Conv("x", W[:, :1], group=16, pads=[i, 1, 2 - i, 1]) for i in (0, 1, 2)],
    "transposed": lambda g: [g.ConvTranspose("x", W, strides=[2, 2], pads=[i, 0, 1 - i, 0]) for i in (0, 1)],
    "epsilon": lambda g: [
        g.BatchNormalization(g.Conv("x", W), *[np.abs(numbers(16))] * 4, epsilon=epsilon) for epsilon in (0.1, 1.0)
    ],
    "gemm": lambda g: [
        g.Gemm(g.Reshape("x", [36, 36]), numbers(36, 36), numbers(36), **attributes)
        for attributes in ({}, {"transA": 1}, {"transB": 1}, {"alpha": 2.0}, {"beta": 2.0})
    ],
    "zero point": lambda g: [
        g.ConvInteger(g.QuantizeLinear("x", 0.25, np.uint8(99)), integers("u1", 16, 16, 3, 3), *zeros, **SAME)
        for zeros in np.array([[0, 128], [7, 128], [9, 128], [7, 100], [7, 101]], "u1")
    ],
    "scale": lambda g: [
        g.DequantizeLinear(g.QuantizeLinear("x", 0.25, np.int8(3)), scale, np.int8(zero))
        for scale, zero in ((0.25, 3), (0.5, 3), (0.25, 4))
    ],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_layers_that_differ_do_not_share_code(family):
    g = Graph()
    agree(g, FAMILIES[family](g), x=X, y=Y)


def two_convolutions():
    g = Graph()
    first = g.Relu(g.Conv("x", numbers(96, 32, 3, 3), **SAME))
    rows = g.Transpose(g.Conv(first, numbers(192, 96, 1, 1)), perm=[0, 2, 3, 1])
    return g.model([g.MatMul(rows, numbers(192, 96))], x=X)


SIZES = [(1, 1), (2, 7), (12, 12), (1, 3), (5, 5)]


@pytest.mark.parametrize("sizes", [SIZES, SIZES[::-1]])
def test_packed_weights_serve_other_sizes_targets_and_copies(sizes):
    model = two_convolutions()
    net = mh.dnn.load(model)
    inputs = [numbers(1, 32, *size) for size in sizes]
    for x in inputs * 2:
        compare(net(x), expected_of(model, {"x": x}))
    x = numbers(1, 32, 1, 2)
    for other in (net.on("interpreter"), pickle.loads(pickle.dumps(net)), mh.dnn.load(model), net):
        compare(other(x), expected_of(model, {"x": x}))


def test_threads_plan_for_different_sizes_at_once():
    model = two_convolutions()
    inputs = [numbers(1, 32, *size) for size in SIZES]
    with concurrent.futures.ThreadPoolExecutor(len(inputs)) as pool:
        for x, result in zip(inputs, pool.map(mh.dnn.load(model), inputs), strict=True):
            compare(result, expected_of(model, {"x": x}))


def test_a_plan_that_fails_halfway_leaves_the_weights_usable():
    g = Graph()
    result = g.Add(g.Transpose(g.Conv("x", numbers(64, 16, 1, 1)), perm=[0, 1, 3, 2]), "y")
    model = g.model([result], x=X, y=Y)
    net = mh.dnn.load(model)
    with pytest.raises(mh.Error, match="Add node.*do not broadcast"):
        net(X, Y)
    for x in (X, X[:, :, :1, :2]):
        compare(net(x, Y[:, :1, :1, :1]), expected_of(model, {"x": x, "y": Y[:, :1, :1, :1]}))


def test_weights_with_other_uses_stay_as_they_are():
    g = Graph()
    twice, output, renamed, measured = (g.name(numbers(64, 16, 1, 1, seed=i)) for i in range(4))
    alias = g.Identity(renamed)
    results = [g.Conv(x, w) for x, w in zip("xyxxyx", [twice, twice, output, alias, alias, measured], strict=True)]
    net = agree(g, [*results, output, alias, g.Shape(measured)], x=X, y=Y)
    np.testing.assert_array_equal(net(X[:, :, :1], Y)[6], numbers(64, 16, 1, 1, seed=1))


def test_integer_and_float_plans_do_not_share_weights():
    """Where the Reshape changes nothing, the convolution sees the bytes behind its input."""
    g = Graph()
    x = g.Reshape(g.DequantizeLinear("x", 0.5, np.uint8(3)), [1, 8, 5, 5])
    weights = g.DequantizeLinear(integers("i1", 8, 1, 3, 3), 0.25, np.int8(0))
    model = g.model([g.Conv(x, weights, group=8)], x=integers("u1", 1, 8, 5, 5))
    net = mh.dnn.load(model)
    for each in (integers("u1", 1, 8, 5, 5), integers("u1", 1, 8, 1, 25)):
        compare(net(each), expected_of(model, {"x": each}))


def chain(g, x, length):
    for i in range(length):
        x = g.Add(g.Neg(x), float(i))
    return x


def quantized(g, x):
    return g.DequantizeLinear(g.QuantizeLinear(x, 0.25, np.uint8(128)), 0.25, np.uint8(128))


# Each takes the result of a layer that others fuse with.
SHAPES = {
    "diamond": lambda g, a: [g.Mul(a, g.Sigmoid(a))],
    "two anchors": lambda g, a: [g.Add(g.Add(g.Conv("y", W, **SAME), g.Relu(a)), g.Abs(a))],
    "transposed": lambda g, a: [g.Sub(a, g.Transpose(a, perm=[0, 1, 3, 2]))],
    "broadcast": lambda g, a: [g.Mul(g.Add(a, numbers(2, 1, 1, 1)), g.Relu(a))],
    "higher rank": lambda g, a: [g.Add(g.Relu(a), numbers(1, 1, 1, 1, 1))],
    "reduced": lambda g, a: [g.Sub(a, g.ReduceMean(a, [2, 3]))],
    "past a long chain": lambda g, a: [g.Sub(chain(g, a, 60), a)],
    "joined to itself": lambda g, a: [g.Concat(a, g.Relu(a), a, axis=axis) for axis in range(4)],
    "joined twice": lambda g, a: [g.Concat(g.Concat(g.Relu(a), "y", axis=1), g.Identity(a), axis=1)],
    "an output that is read": lambda g, a: [a, g.Conv(a, W), g.Identity(a), g.Flatten(a)],
    "joined bytes": lambda g, a: [g.Concat(q := quantized(g, "x"), g.Relu(q), q, a, axis=1)],
    "joined bytes in rows": lambda g, a: [g.Concat(q := quantized(g, "x"), g.Conv(q, W, **SAME), axis=2), a],
    "kept for long": lambda g, a: [g.Add(g.Conv(g.Conv(g.Conv(a, W, **SAME), W, **SAME), W, **SAME), a)],
}


@pytest.mark.parametrize("first", ["direct", "depthwise", "product", "pooling"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_layer_with_several_readers(first, shape):
    g = Graph()
    a = {
        "direct": lambda: g.Conv("x", numbers(16, 16, 1, 1)),
        "depthwise": lambda: g.Conv("x", W[:, :1], group=16, **SAME),
        "product": lambda: g.MatMul("x", numbers(9, 9)),
        "pooling": lambda: g.MaxPool("x", kernel_shape=[3, 3], **SAME),
    }[first]()
    agree(g, SHAPES[shape](g, a), x=X, y=Y)


def test_a_computed_scale_is_not_fused_into_each_reader():
    g = Graph()
    reals = g.DequantizeLinear("bytes", g.ReduceMax(g.Abs("x"), [0, 2, 3], keepdims=0), axis=0)
    outputs = [g.Gather(reals, [3, 1]), g.Add(reals, g.ReduceSum("y", [0, 2, 3], keepdims=0)), g.Pad(reals, [1, 2])]
    agree(g, outputs, x=X, y=Y, bytes=integers("i1", 16))


@pytest.mark.parametrize("kind", ["pointwise", "diamonds", "products", "quantized", "constant"])
def test_thousands_of_nodes_in_a_row(kind):
    g = Graph()
    turn = g.name(np.eye(4, dtype="f")[::-1].copy())
    step = {
        "pointwise": g.Neg,
        "diamonds": lambda x: g.Max(x, g.Neg(x)),
        "products": lambda x: g.MatMul(x, turn),
        "quantized": lambda x: quantized(g, g.Neg(x)),
        "constant": lambda x: g.Max(g.Pad(x, [1, 0, 0, 0]), g.Pad(x, [0, 0, 1, 0])),
    }[kind]
    x = g.name(numbers(4, 4)) if kind == "constant" else "x"
    while len(g.nodes) < (300 if kind == "constant" else 5000):
        x = step(x)
    agree(g, [g.Add(x, "x")], x=numbers(1 if kind == "constant" else 4, 4, seed=1))


def test_a_sum_of_many_inputs():
    g = Graph()
    agree(g, [g.Sum(*[g.Mul("x", float(i % 7)) for i in range(2000)])], x=numbers(3, 5))


def test_empty_tensors():
    g = Graph()
    nothing = g.Slice("x", [0], [0], [1])
    outputs = [g.Concat(nothing, g.Relu("x"), g.Relu(nothing), axis=1), g.Conv(g.Slice("x", [0], [0], [0]), W), nothing]
    outputs += [g.MatMul(g.Slice("x", [0], [0], [3]), numbers(0, 5)), g.MatMul("x", numbers(9, 0))]
    outputs += [g.Conv(nothing, numbers(4, 0, 3, 3), numbers(4))]
    model = g.model(outputs, x=X)
    net = mh.dnn.load(model)
    *results, only_bias = net(X)
    compare(tuple(results), expected_of(model, {"x": X})[:-1])
    np.testing.assert_array_equal(only_bias, np.broadcast_to(numbers(4)[:, None, None], (1, 4, 7, 7)), strict=True)
    assert [result.shape[0] for result in net(X[:0])] == [0] * 6


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_products_of_wide_integers_are_exact(dtype):
    g = Graph()
    x, w, c = (integers(dtype, *shape, seed=i) for i, shape in enumerate([(7, 5), (5, 19), (19,)]))
    outputs = [g.MatMul("x", w), g.Gemm("x", w, c), g.Gemm("small", w % 9, c % 9, alpha=2.0)]
    results = mh.dnn.load(g.model(outputs, x=x, small=x))(x, x % 9)
    for result, wanted in zip(results, [x @ w, x @ w + c, 2 * (x % 9) @ (w % 9) + c % 9], strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


@pytest.mark.parametrize("attributes", [{"pads": [20000] * 4}, {"pads": [2**30 - 1] * 4, "strides": [2**30 - 1] * 2}])
def test_tensors_past_the_limit_are_refused(attributes):
    g = Graph()
    with pytest.raises(mh.Error, match="Conv node.*(limit|must be from)"):
        mh.dnn.load(g.model([g.Conv("x", W, **attributes)], x=X))(X)
