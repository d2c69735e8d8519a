"""Models that are well-formed as files, but seldom meaningful, must run or raise mh.Error.

They are onnx's own node tests with a few changes each. MH_DNN_MUTANTS gives their number for each operator.
"""

import os
import random
import warnings

import minihalide as mh
import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
node_tests = pytest.importorskip("onnx.backend.test.case.node")

MUTANTS = int(os.environ.get("MH_DNN_MUTANTS", "15"))
INTEGERS = [0, 1, 2, 3, 5, 13, -1, -2, -7, 2**30, 2**31 - 1, 2**31, 2**32 + 1, -(2**31), 2**63 - 1, -(2**63)]
REALS = [0.0, -1.0, 0.3, 2.5, 1e-30, 1e30, np.inf, -np.inf, np.nan]
TYPES = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64"]


def change_attribute(rng, node, _arrays):
    known = sorted(onnx.defs.get_schema(node.op_type).attributes.items())
    if not known:
        return
    name, schema = rng.choice(known)
    old = next((a for a in node.attribute if a.name == name), None)
    if old is not None:
        node.attribute.remove(old)
    kind = schema.type.name if rng.random() < 0.9 else rng.choice(["INT", "INTS", "FLOAT", "absent"])
    if kind == "INTS":
        values = list(old.ints) if old is not None and old.ints else [1] * rng.choice([1, 2, 4])
        values[rng.randrange(len(values))] = rng.choice(INTEGERS)
        node.attribute.add(name=name, type=kind, ints=rng.choice([values] * 4 + [[], values[1:], [*values, 1]]))
    elif kind == "INT":
        node.attribute.add(name=name, type=kind, i=rng.choice(INTEGERS))
    elif kind == "FLOAT":
        node.attribute.add(name=name, type=kind, f=rng.choice(REALS))


def change_shape(rng, _node, arrays):
    name = rng.choice(list(arrays))
    shape = list(arrays[name].shape)
    axis = rng.randrange(len(shape) + 1)
    shape[axis : axis + rng.choice([0, 1, 1, 9])] = rng.choice([[], [0], [0], [1], [2], [7]])
    arrays[name] = np.resize(arrays[name], shape)


def change_type(rng, _node, arrays):
    dtype = rng.choice(TYPES)
    for name in rng.choice([[rng.choice(list(arrays))], list(arrays)]):
        arrays[name] = arrays[name].astype(dtype)


def change_element(rng, _node, arrays):
    name = rng.choice(list(arrays))
    array = arrays[name] = arrays[name].copy()
    if array.size:
        value = rng.choice(REALS if array.dtype.kind == "f" else INTEGERS)
        array.flat[rng.randrange(array.size)] = np.array(value).astype(array.dtype)


def change_inputs(rng, node, arrays):
    names = list(node.input)
    at = rng.randrange(len(names) + 1)
    names[at : at + rng.choice([0, 1, 1, 9])] = rng.choice([[], [""], [rng.choice(list(arrays))]])
    node.input[:] = names


def change_outputs(rng, node, _arrays):
    names, extra = list(node.output), f"extra{len(node.output)}"
    node.output[:] = rng.choice([["", *names], [*names, ""], [*names, extra], names[:1]])


CHANGES = [change_attribute] * 3 + [change_shape] * 3 + [change_element] * 2
CHANGES += [change_type, change_inputs, change_outputs]


def mutated(rng, model, inputs):
    """A model of the same nodes but for a few changes, and the inputs to call it with. Others become initializers."""
    graph = onnx.GraphProto(node=model.graph.node, initializer=model.graph.initializer)
    arrays = {port.name: np.asarray(array) for port, array in zip(model.graph.input, inputs, strict=True)}
    with np.errstate(all="ignore"):
        for _ in range(rng.choice([1, 1, 2, 3])):
            rng.choice(CHANGES)(rng, rng.choice(graph.node), arrays)
    fed, constant_share = [], rng.choice([0, 0.5, 1])
    for name, array in arrays.items():
        if rng.random() < constant_share:
            graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        else:
            code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.input.append(onnx.helper.make_tensor_value_info(name, code, array.shape))
            fed.append(array)
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in graph.node[-1].output if name)
    opset = rng.choice([max(model.opset_import[0].version, 7)] * 8 + [9, 12])
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)]), fed


def is_small_array(array):
    return isinstance(array, (np.ndarray, np.generic)) and array.dtype.name in TYPES and array.size < 5000


def originals_by_operator():
    with warnings.catch_warnings(action="ignore"):
        cases = node_tests.collect_testcases(None)
    originals = {}
    for case in cases:
        nodes, inputs = case.model.graph.node, case.data_sets[0][0]
        if len(nodes) == 1 and not nodes[0].domain and inputs and all(map(is_small_array, inputs)):
            originals.setdefault(nodes[0].op_type, []).append((case.model, inputs))
    return originals


def test_a_changed_node_runs_or_is_refused():
    ran, refused, faults = 0, 0, []
    for operator, originals in originals_by_operator().items():
        for seed in range(MUTANTS):
            rng = random.Random(f"{operator}{seed}")
            model, inputs = mutated(rng, *rng.choice(originals))
            try:
                mh.dnn.load(model.SerializeToString())(*inputs)
                ran += 1
            except mh.Error as error:
                refused += 1
                if isinstance(error, mh.InternalError):
                    faults.append(f"{operator}, seed {seed}: {error}")
    assert not faults
    assert min(ran, refused) > 5 * MUTANTS


@pytest.mark.parametrize("size", [12, 10**9])
def test_a_window_far_larger_than_its_input_covers_all_of_it(size):
    def run(operator, **attributes):
        node = onnx.helper.make_node(operator, ["x"], ["y"], **attributes)
        given = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x.shape)
        graph = onnx.helper.make_graph([node], "g", [given], [onnx.ValueInfoProto(name="y")])
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 22)])
        return mh.dnn.load(model.SerializeToString())(x)

    x = np.random.default_rng(0).random((2, 3, 5), np.float32)
    window = {"kernel_shape": [size], "auto_pad": "SAME_UPPER"}
    np.testing.assert_array_equal(run("MaxPool", **window), x.max(2, keepdims=True).repeat(5, 2))
    np.testing.assert_allclose(run("AveragePool", **window), x.mean(2, keepdims=True).repeat(5, 2), rtol=1e-5)
    wanted = x / (1 + (x * x).sum(1, keepdims=True))
    np.testing.assert_allclose(run("LRN", size=size, alpha=float(size), beta=1.0), wanted, rtol=1e-5)
    every_other = run("MaxPool", kernel_shape=[11], dilations=[2], pads=[10, 10])
    np.testing.assert_array_equal(every_other, np.stack([x[..., i % 2 :: 2].max(2) for i in range(5)], 2))
