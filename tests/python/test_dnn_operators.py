"""Pointwise, shape, movement and indexing operators against onnxruntime, in old opsets and new, and their refusals."""

import itertools
import math

import minihalide as mh
import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
helper = onnx.helper
HUGE = 2**63 - 1


def numbers(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype("f")


def model_of(steps, first, opset, outputs=1):
    """A chain of (operator, constants, attributes), of which each reads the result of the one before."""
    nodes, weights, names = [], [], ["x"]
    for i, (operator, constants, attributes) in enumerate(steps):
        given = ["" if value is None else f"c{i}_{j}" for j, value in enumerate(constants)]
        for name, value in zip(given, constants, strict=True):
            if name:
                weights.append(onnx.numpy_helper.from_array(np.asarray(value, getattr(value, "dtype", "i8")), name))
        results = [f"y{i}_{j}" for j in range(outputs if i == len(steps) - 1 else 1)]
        nodes.append(helper.make_node(operator, [names[0], *given], results, **attributes))
        names = results
    declared = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(first.dtype), first.shape)
    graph = helper.make_graph(nodes, "chain", [declared], [onnx.ValueInfoProto(name=name) for name in names], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9).SerializeToString()


def step(operator, *constants, **attributes):
    return operator, constants, attributes


def agree(x, *steps, opset=20, outputs=1, atol=1e-6):
    model = model_of(steps, x, opset, outputs)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    expected = onnxruntime.InferenceSession(model, options).run(None, {"x": x})
    results = mh.dnn.load(model)(x)
    for result, wanted in zip(results if outputs > 1 else [results], expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=atol, strict=True, err_msg=str(steps))
        else:
            np.testing.assert_array_equal(result, wanted, strict=True, err_msg=str(steps))


def run(x, *steps, opset=20):
    return mh.dnn.load(model_of(steps, x, opset))(x)


UNARY = """Relu LeakyRelu Sigmoid HardSigmoid HardSwish Elu Selu Celu Gelu Erf Tanh Softplus Softsign Mish Abs Neg Sign
    ThresholdedRelu Shrink Floor Ceil Round Reciprocal Sqrt Exp Log Atan Asinh IsNaN IsInf"""


@pytest.mark.parametrize("operator", UNARY.split())
def test_functions_agree_over_a_wide_range_and_on_nan(operator):
    agree(np.float32([*np.linspace(-12, 12, 193), -200, -88, -30, 30, 88, 200, 1e-20, np.nan]), step(operator))


def test_the_short_formulas_are_accurate_and_reach_their_limits():
    x = np.linspace(-87, 87, 200_001, dtype="f")
    np.testing.assert_allclose(run(x, step("Sigmoid")), 1 / (1 + np.exp(-x.astype("d"))), rtol=2e-6)
    x = np.float32([*np.linspace(-5, 5, 20_001), 1e-30])
    np.testing.assert_allclose(run(x, step("Erf")), [math.erf(value) for value in x], rtol=5e-7)
    ends = np.float32([-np.inf, -1e30, 1e30, np.inf])
    assert run(ends, step("Sigmoid")).tolist() == [0, 0, 1, 1]
    assert run(ends, step("Erf")).tolist() == [-1, -1, 1, 1]
    assert run(ends[1:], step("Gelu")).tolist() == [0, *ends[2:]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8", "f4", "f8"])
def test_arithmetic_agrees_for_each_sign(dtype):
    a, b = np.arange(-20, 21).astype(dtype)[:, None], np.array([-7, -2, 1, 3, 8]).astype(dtype)
    for operator in ["Add", "Sub", "Mul", "Div", "Min", "Max", "Less", "Equal"]:
        agree(a, step(operator, b))
    for fmod in [1] if dtype[0] == "f" else [0, 1]:
        agree(a, step("Mod", b, fmod=fmod))
    if dtype[1] in "48":
        agree(a, step("Pow", np.arange(7).astype(dtype)))
        agree(a, step("Pow", np.float32(3)))


def test_nan_passes_through_bounds_and_extremes():
    x = np.float32([np.nan, -np.inf, -1, 0.5, 9, np.inf])
    for operator in ["Min", "Max", "PRelu"]:
        agree(np.tile(x[:, None], 6), step(operator, x))
    for bounds in [(np.float32(0), np.float32(6)), (np.float32(2), np.float32(1))]:
        agree(x, step("Clip", *bounds))
    agree(np.float32([1e20, -3e15, 7.5]), step("Mod", np.float32(0.3), fmod=1))


OLD = [
    step("Clip", min=-0.5, max=0.25),
    step("Clip", max=0.25),
    step("Slice", starts=[1, -3], ends=[HUGE, -1], axes=[1, 3]),
    step("Slice", starts=[0, 2], ends=[1, 100]),
    step("Pad", pads=[0, 0, 1, 2, 0, 1, 0, -1], value=1.5),
    step("Pad", pads=[0, 0, 0, 2, 0, 0, 0, 3], mode="reflect"),
    step("Squeeze"),
    step("Squeeze", axes=[2]),
    step("Unsqueeze", axes=[0, 4]),
    step("Flatten", axis=4),
    step("Dropout", ratio=0.25),
    step("Cast", to=onnx.TensorProto.BOOL),
    step("Scatter", np.ones((1, 2, 1, 1), "i8"), numbers(1, 2, 1, 1), axis=3),
]


@pytest.mark.parametrize("old", OLD, ids=lambda old: old[0])
def test_opset_9_takes_attributes(old):
    agree(numbers(2, 4, 1, 6), old, opset=9)


def test_split_in_each_opset():
    agree(numbers(2, 7), step("Split", axis=1, split=[3, 0, 4]), opset=11, outputs=3)
    agree(numbers(2, 6), step("Split", axis=-1), opset=13, outputs=3)
    agree(numbers(2, 7), step("Split", axis=1, num_outputs=3), opset=18, outputs=3)


def test_slices_with_any_ends_and_steps():
    x = numbers(5, 2)
    for start, end, stride in itertools.product([-HUGE, -2, 0, 4, HUGE], [-HUGE - 1, -1, 2, 9], [-HUGE, -2, -1, 1, 3]):
        agree(x, step("Slice", [start], [end], [0], [stride]))


def random_move(random, shape):
    """Steps that fit a tensor of four axes, and leave four."""
    axis = int(random.integers(4))
    extent = shape[axis]
    places = random.integers(-extent, extent, 5)
    mode = str(random.choice(["constant", "edge", "reflect", "wrap"]))
    cut = random.integers(0, extent, 4)
    moves = [
        [step("Transpose", perm=random.permutation(4).tolist())],
        [step("Reshape", random.permutation(shape))],
        [step("Slice", [extent // 3], [HUGE], [axis], [int(random.integers(1, 3))])],
        [step("Slice", [-1], [-HUGE], [axis], [-1])],
        [step("Gather", places, axis=axis)],
        [step("Gather", places[0], axis=axis), step("Unsqueeze", [int(random.integers(4))])],
        [step("GatherElements", random.integers(-extent, extent, shape), axis=axis)],
        [step("GatherND", random.integers(0, shape[0], (3, 1)))],
        [step("ScatterND", [[shape[0] - 1, 0]], numbers(1, *shape[2:]))],
        [step("Pad", cut[:2], None, [axis], mode=mode)],
        [step("Pad", [-cut[0], 2], np.float32(7), [axis])],
        [step("Tile", random.integers(1, 3, 4))],
        [step("Expand", [3 if each == 1 else 1 for each in shape])],
        [step("Concat", numbers(*shape), axis=axis)],
        [step("Trilu", cut[0] - 1, upper=axis % 2)],
        [step("Mul", numbers(*shape[axis:]))],
        [step("Conv", numbers(8, shape[1], 1, 1) / np.float32(shape[1]))],
    ]
    if shape[1] % 4 == 0:
        moves += [[step("DepthToSpace", blocksize=2, mode=mode)] for mode in ("DCR", "CRD")]
        shuffle = [step("Reshape", [0, 2, -1, *shape[2:]]), step("Transpose", perm=[0, 2, 1, 3, 4])]
        moves.append([*shuffle, step("Reshape", shape)])
    if shape[2] % 2 == shape[3] % 2 == 0:
        moves.append([step("SpaceToDepth", blocksize=2)])
    return moves[random.integers(len(moves))]


@pytest.mark.parametrize("seed", range(60))
def test_chains_of_moves_agree_in_any_layout(seed):
    random = np.random.default_rng(seed)
    x = numbers(*random.choice([1, 2, 3, 4, 8, 18], 4))
    steps = [step("Conv", numbers(12, x.shape[1], 1, 1) / np.float32(4))] if seed % 2 else [step("Neg")]
    for _ in range(4):
        steps += random_move(random, run(x, *steps).shape)
    agree(x, *steps, atol=1e-4)


def test_a_channel_shuffle_between_convolutions_is_one_copy():
    x, mix = numbers(1, 32, 6, 6), step("Conv", numbers(32, 32, 1, 1))
    shuffle = [step("Reshape", [1, 2, 16, 6, 6]), step("Transpose", perm=[0, 2, 1, 3, 4]), step("Reshape", x.shape)]
    plain, shuffled = (mh.dnn.load(model_of([mix, *between, mix], x, 20)).explain(x) for between in ([], shuffle))
    assert len(shuffled.layers) <= len(plain.layers) + 1


def test_an_index_from_the_data_stays_inside():
    model = onnx.load_from_string(model_of([step("Gather", np.float32([10, 20, 30]))], np.zeros(6, "i8"), 20))
    model.graph.node[0].input.reverse()
    result = mh.dnn.load(model.SerializeToString())(np.array([-HUGE, -4, -1, 1, 2**32, HUGE]))
    assert result.tolist() == [10, 10, 30, 20, 30, 30]


REFUSED = [
    (step("Add"), "lacks input 1"),
    (step("Relu", [1]), "at most 1"),
    (step("Add", [1]), "one type"),
    (step("Add", numbers(5)), "do not broadcast"),
    (step("Not"), "takes no float32"),
    (step("Sum", None), "lacks input 1"),
    (step("Where", numbers(1), numbers(1)), "must be bool"),
    (step("Clip", numbers(2)), "one number"),
    (step("LeakyRelu", alpha=1), "must be a float"),
    (step("Cast"), "lacks the attribute 'to'"),
    (step("Cast", to=8), "not supported"),
    (step("BitCast", to=7), "differ in size"),
    (step("Dropout", None, np.True_), "training_mode"),
    (step("Reshape", [5, -1]), "cannot become"),
    (step("Reshape", [-1, -1]), "an extent"),
    (step("Reshape", [0, -1], allowzero=1), "cannot become"),
    (step("Reshape", [2**29] * 4), "limit"),
    (step("Reshape", [1] * 13 + [-1]), "limit"),
    (step("Reshape", numbers(2)), "integers"),
    (step("Flatten", axis=5), "no axis 5"),
    (step("Squeeze", [1]), "is not 1"),
    (step("Unsqueeze", [1, 1]), "twice"),
    (step("Transpose", perm=[0, 1]), "4 axes"),
    (step("Transpose", perm=[0, 1, 1, 2]), "twice"),
    (step("Concat", numbers(2), axis=0), "along axis 0"),
    (step("Split", [1]), "cannot be split"),
    (step("Split", [-1]), "extent of a part"),
    (step("Slice", [0], [1], [0], [0]), "step is 0"),
    (step("Slice", [0, 0], [1]), "differ in length"),
    (step("Slice", [0] * 5, [1] * 5), "no axis 4"),
    (step("Pad", [1, 1]), "two pads"),
    (step("Pad", [HUGE] * 8), "a pad"),
    (step("Pad", [-3] * 8), "an extent"),
    (step("Pad", [-2, 1], None, [0], mode="edge"), "no element"),
    (step("Pad", [0] * 8, mode="mirror"), "not supported"),
    (step("Expand", [5]), "do not broadcast"),
    (step("Tile", [2]), "do not fit"),
    (step("Tile", [2**29, 1, 1, 1]), "limit"),
    (step("DepthToSpace", blocksize=2), "no multiple"),
    (step("SpaceToDepth", blocksize=0), "block size"),
    (step("SpaceToDepth", blocksize=4), "do not fit"),
    (step("Gather", [2]), "outside"),
    (step("Gather", numbers(1)), "int32 or int64"),
    (step("GatherElements", [0]), "do not fit"),
    (step("GatherND", [[0] * 5]), "do not fit"),
    (step("GatherND", [[0]], batch_dims=7), "do not fit"),
    (step("ScatterND", [[0]], numbers(3)), "its updates"),
    (step("ScatterND", [[0, 0, 0, 6]], numbers(1)), "outside"),
    (step("OneHot", [0], numbers(2)), "depth"),
    (step("Range", numbers(1), numbers(1)), "one number"),
]


@pytest.mark.parametrize(("wrong", "cause"), REFUSED, ids=[wrong[0] for wrong, _ in REFUSED])
def test_a_wrong_node_is_refused_with_its_cause(wrong, cause):
    with pytest.raises(mh.Error, match=cause):
        run(numbers(2, 3, 4, 6), wrong)
