"""Steps of random graphs: arithmetic, reductions and the moving of data."""

import math

import numpy as np
from dnn_layers import batch_norm
from dnn_random import require
from onnx import TensorProto, numpy_helper

SMOOTH = """Abs Asinh Atan Celu Cos Dropout Elu Erf Gelu HardSigmoid HardSwish Identity LeakyRelu Mish Neg Relu Selu
Sigmoid Sin Softplus Softsign Tanh"""
# Each with the middle of a range in which it is tame.
PARTIAL = dict.fromkeys(["Acos", "Asin", "Atanh", "Cosh", "Exp", "Sinh", "Tan"], 0)
PARTIAL |= dict.fromkeys(["Acosh", "Log", "Reciprocal", "Sqrt"], 2)
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]


def around(net, x, middle):
    return net.op("Add", net.op("Mul", net.op("Tanh", x), net.scalar(0.7)), net.scalar(middle))


def exact(net, x):
    """A value of x's shape that both engines hold to the last bit, with many ties."""
    return x if x in net.exact else net.weight(np.round(net.floats(net.shape(x), 4)) / 2, 0.7)


def unary(net, x):
    operator = net.pick(SMOOTH.split())
    has_alpha = operator in ("Celu", "Elu", "HardSigmoid", "LeakyRelu", "Selu") and net.chance()
    return net.op(operator, x, **({"alpha": 0.3} if has_alpha else {}))


def partial(net, x):
    operator = net.pick(list(PARTIAL))
    return net.op(operator, around(net, x, PARTIAL[operator]))


def clip(net, x):
    return net.op("Clip", x, *net.pick([[net.scalar(-0.5)], ["", net.scalar(1)], [net.scalar(-1), net.scalar(0.5)]]))


def binary(net, x):
    operator = net.pick(["Add", "Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean", "Div", "Pow", "PRelu"])
    if operator == "Div":
        return net.op(operator, x, around(net, net.like(x), 1))
    if operator == "Pow":
        return net.op(operator, around(net, x, 1), net.pick([net.like(x), net.scalar(2), net.scalar(0.5)]))
    operands = [x, net.like(x)][:: 1 if operator == "PRelu" else net.pick([1, -1])]
    return net.op(operator, *operands, *([net.like(x)] if operator in ("Max", "Sum") and net.chance() else []))


def stepped(net, x):
    operator = net.pick(["Ceil", "Floor", "Round", "Sign", "Shrink", "ThresholdedRelu", "Hardmax"])
    return net.op("Add", x, net.op(operator, exact(net, x)))


def select(net, x):
    def condition():
        if net.chance(0.1):
            return net.op(net.pick(["IsInf", "IsNaN"]), x)
        operator = net.pick(["Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"])
        return net.op(operator, exact(net, x), exact(net, net.like(x)))

    mask = net.op(net.pick(["And", "Or", "Xor"]), condition(), net.op("Not", condition()))
    return net.op("Where", net.pick([mask, condition()]), x, net.like(x))


def integers(net, x):
    operator = net.pick(["Add", "Mul", "Div", "Mod", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitShift"])
    to = TensorProto.UINT8 if operator == "BitShift" else net.pick([TensorProto.INT32, TensorProto.INT64])
    whole = net.op("Cast", net.op("Abs", exact(net, x)) if operator == "BitShift" else exact(net, x), to=to)
    other = net.constant(net.between(1, 3), net.values[whole].dtype)
    whole = net.op(operator, whole, other, **({"direction": "RIGHT"} if operator == "BitShift" else {}))
    if net.opset >= 18 and operator != "BitShift" and net.chance():
        whole = net.op("BitwiseNot", whole)
    return net.op("Add", x, net.op("CastLike", whole, x) if net.opset >= 15 else net.op("Cast", whole, to=1))


def reduce(net, x):
    kind, axes = net.pick(REDUCTIONS), net.axes(x)
    # The rounding of a long sum or product depends on its order.
    require(kind in ("Max", "Min", "Mean") or math.prod(net.shape(x)[axis] for axis in axes) < 200)
    y = around(net, x, 1) if kind in ("LogSum", "Prod") else x
    keep = net.between(0, 1)
    y = net.with_list(f"Reduce{kind}", y, 13 if kind == "Sum" else 18, axes=axes, keepdims=keep)
    return net.op("Sub", x, y) if keep and net.chance() else y


def arg_extreme(net, x):
    index = net.op(net.pick(["ArgMax", "ArgMin"]), exact(net, x), axis=net.axis(x))
    return net.op("Add", x, net.op("Div", net.op("Cast", index, to=TensorProto.FLOAT), net.scalar(16)))


def softmax(net, x):
    return net.op(net.pick(["Softmax", "Softmax", "LogSoftmax"]), x, axis=net.axis(x))


def cumulate(net, x):
    return net.op("CumSum", x, net.constant(net.axis(x)), exclusive=net.between(0, 1), reverse=net.between(0, 1))


def normalize(net, x):
    require(net.rank(x) >= 2)
    channels, axis = net.shape(x)[1], net.axis(x)
    kind = net.pick(["Instance", "Group", "Layer", "Layer", "RMS", "Lp", "LRN"])
    if kind == "LRN":
        return net.op("LRN", x, size=net.pick([1, 3, 5]), alpha=0.5, beta=net.pick([0.75, 0.4]), bias=1.5)
    if kind == "Lp":
        return net.op("LpNormalization", around(net, x, 1), axis=axis, p=net.between(1, 2))
    if kind in ("Layer", "RMS"):
        parameters = [net.floats(net.shape(x)[axis:]) for _ in range(net.between(1, 1 + (kind == "Layer")))]
        return net.op(f"{kind}Normalization", x, *parameters, axis=axis, epsilon=0.05)
    groups = {"num_groups": math.gcd(channels, net.pick([2, 4, 48]))} if kind == "Group" else {}
    return net.op(f"{kind}Normalization", x, *net.floats([2, channels]), epsilon=0.05, **groups)


def transpose(net, x):
    require(net.rank(x) >= 2)
    return net.op("Transpose", x, perm=net.random.permutation(net.rank(x)).tolist())


def reshape(net, x):
    left, shape = net.values[x].size, []
    for _ in range(net.between(0, 4)):
        shape.append(net.pick([count for count in range(1, 66) if left % count == 0]))
        left //= shape[-1]
    shape.insert(net.between(0, len(shape)), net.pick([left, -1]))
    return net.op("Reshape", x, net.constant(shape))


def shuffle_channels(net, x):
    require(net.rank(x) == 4)
    groups = math.gcd(net.shape(x)[1], net.pick([2, 3, 4]))
    y = net.op("Reshape", x, net.vector(net.extent(x, 0), groups, -1, net.extent(x, 2), net.extent(x, 3)))
    return net.op("Reshape", net.op("Transpose", y, perm=[0, 2, 1, 3, 4]), net.op("Shape", x))


def change_rank(net, x):
    ones = [axis for axis, extent in enumerate(net.shape(x)) if extent == 1]
    if ones and net.chance():
        return net.with_list("Squeeze", x, 13, axes=[net.pick(ones)])
    if net.chance():
        return net.op("Flatten", x, axis=net.axis(x))
    return net.with_list("Unsqueeze", x, 13, axes=[net.axis(x)])


def slice_(net, x):
    axes = net.axes(x)[:2]
    steps = [net.pick([1, 1, 1, 2, 3, -1, -2]) for _ in axes]
    ends = [
        [net.between(0, net.shape(x)[axis] // 2), net.pick([-1, net.shape(x)[axis] // 2 + 1, 2**62])]
        if step > 0
        else [net.pick([-1, -2, 1000]), net.pick([0, -(2**62)])]
        for axis, step in zip(axes, steps, strict=True)
    ]
    return net.op("Slice", x, *map(net.constant, (*zip(*ends, strict=True), axes, steps)))


def split(net, x):
    axis = net.pick([1, net.axis(x)]) % net.rank(x)
    first = net.between(1, net.shape(x)[axis])
    sizes = [first, net.shape(x)[axis] - first]
    if net.opset >= 13:
        parts = net.ops(2, "Split", x, net.constant(sizes), axis=axis)
    else:
        parts = net.ops(2, "Split", x, split=sizes, axis=axis)
    return net.op("Concat", unary(net, parts[1]), parts[0], axis=axis) if net.chance() else net.pick(parts)


def concat(net, x):
    axis = net.axis(x)
    shape = list(net.shape(x))
    shape[axis] = net.between(1, 17)
    parts = [x, net.weight(net.floats(shape), 0.5), *(y for y in net.results if net.shape(y) == net.shape(x))]
    return net.op("Concat", *net.random.permutation(parts[: net.between(2, 4)]).tolist(), axis=axis)


def pad(net, x):
    mode = net.pick(["constant", "constant", "edge", "reflect", "wrap"])
    most = [min(2, extent - 1) if mode in ("reflect", "wrap") else 2 for extent in net.shape(x)]
    if net.chance(0.7):
        most[:2] = [0] * len(most[:2])
    value = [net.scalar(1.5)] if mode == "constant" and net.chance() else []
    require(mode != "wrap" or net.opset >= 19)
    return net.op("Pad", x, net.constant([net.between(0, each) for each in most * 2]), *value, mode=mode)


def indices(net, extent, shape):
    return net.weight(np.array(net.random.integers(-extent, extent, shape)), 0.3)


def gather(net, x):
    axis = net.axis(x)
    operator = net.pick(["Gather", "Gather", "GatherElements", "GatherND"])
    if operator == "GatherND":
        return net.op(operator, x, indices(net, net.shape(x)[0], [3, 1]))
    shape = net.pick([[], [3], [2, 2]]) if operator == "Gather" else net.shape(x)
    return net.op(operator, x, indices(net, net.shape(x)[axis], shape), axis=axis)


def scatter(net, x):
    require(net.rank(x) >= 1)
    if net.chance():
        return net.op("ScatterND", x, indices(net, net.shape(x)[0], [1, 1]), net.floats([1, *net.shape(x)[1:]]))
    axis, shape = net.axis(x), list(net.shape(x))
    shape[axis] = 1
    return net.op("ScatterElements", x, indices(net, net.shape(x)[axis], shape), net.floats(shape), axis=axis)


def repeat(net, x):
    require(net.rank(x) >= 1)
    if net.chance():
        return net.op("Tile", x, net.constant([net.pick([1, 1, 2]) for _ in net.shape(x)]))
    return net.op("Expand", x, net.constant([net.pick([1, 3]) if extent == 1 else 1 for extent in net.shape(x)]))


def move_depth(net, x):
    if net.chance():
        return net.op("SpaceToDepth", x, blocksize=2)
    return net.op("DepthToSpace", x, blocksize=net.pick([2, 2, 4]), mode=net.pick(["DCR", "CRD"]))


def triangle(net, x):
    return net.op("Trilu", x, net.constant(net.between(-2, 2)), upper=net.between(0, 1))


def resize(net, x):
    require(net.rank(x) == 4 and net.opset >= 13)
    mode = net.pick(["nearest", "linear", "linear", "cubic"])
    places = net.pick(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"])
    how = {"mode": mode, "coordinate_transformation_mode": places}
    if mode == "nearest":
        how["nearest_mode"] = net.pick(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
    # Other ratios put nearest neighbours at ties, which rounding decides.
    if mode == "nearest" or net.chance():
        require(places != "align_corners")
        return net.op("Resize", x, "", np.array([1, 1, net.pick([2, 4, 0.5]), net.pick([1, 2, 2])], np.float32), **how)
    return net.op("Resize", x, "", "", net.constant([*net.shape(x)[:2], net.between(2, 30), net.between(2, 30)]), **how)


def from_shape(net, x):
    """Values that depend on shapes alone."""
    require(net.rank(x) >= 1)
    count = net.extent(x, -1)
    kind = net.pick(["Range", "ConstantOfShape", "Size", "OneHot", "EyeLike"])
    if kind == "Range":
        y = net.op("Cast", net.op(kind, net.constant(0), count, net.constant(1)), to=TensorProto.FLOAT)
        y = net.op("Div", y, net.scalar(64))
    elif kind == "ConstantOfShape":
        y = net.op(kind, net.op("Shape", x), value=numpy_helper.from_array(net.floats([1])))
    elif kind == "Size":
        y = net.op("Reciprocal", net.op("Cast", net.op(kind, x), to=TensorProto.FLOAT))
    elif kind == "OneHot":
        y = net.op(kind, indices(net, net.shape(x)[-1], [1]), count, net.floats([2]))
    else:
        y = net.op(kind, x, k=net.between(-1, 1))
    return net.op("Add", x, y)


ARITHMETIC = [unary, unary, partial, clip, binary, binary, stepped, select, integers, from_shape, batch_norm]
REDUCING = [reduce, reduce, arg_extreme, softmax, cumulate, normalize, normalize]
MOVING = [transpose, transpose, reshape, shuffle_channels, change_rank, slice_, split, concat, pad, gather, scatter]
OPERATORS = [*ARITHMETIC, *REDUCING, *MOVING, repeat, move_depth, triangle, resize, resize]
