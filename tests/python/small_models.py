"""Small ONNX models for the tests of mh.dnn's interface and of the docs."""

import numpy as np
from onnx import helper, numpy_helper


def model_of(nodes, inputs, outputs, **weights):
    """`inputs` maps names to (dtype, shape), and a node is (operator, inputs, output, attributes...)."""
    graph = helper.make_graph(
        [helper.make_node(op, reads, [name], name, **dict(rest)) for op, reads, name, *rest in nodes],
        "test",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, (dtype, shape) in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def classifier(shape=("batch", 3, 224, 224)):
    """From `image` to ten `scores`, with weights that are multiples of 1/8."""
    random = np.random.default_rng(0)
    nodes = [
        ("Conv", ["image", "filters"], "conv1", ("pads", [1] * 4)),
        ("Relu", ["conv1"], "features"),
        ("GlobalMaxPool", ["features"], "pool"),
        ("Flatten", ["pool"], "flat"),
        ("Gemm", ["flat", "classes"], "scores"),
    ]
    filters, classes = (np.float32(random.integers(-8, 9, each) / 8) for each in ((16, 3, 3, 3), (16, 10)))
    return model_of(nodes, {"image": ("float32", shape)}, ["scores"], filters=filters, classes=classes)
