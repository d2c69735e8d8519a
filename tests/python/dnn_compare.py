"""Compares a model's results with onnxruntime's, and cuts down a model that fails."""

import multiprocessing
import os
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, TimeoutError
from pathlib import Path
from typing import NamedTuple

import dnn_worker
import numpy as np
import onnx
import onnxruntime
from onnx import helper

SECONDS = 120
# Without VNNI, onnxruntime's sums of two products of bytes saturate, so weights keep to seven bits.
FULL_RANGE = "vnni" in Path("/proc/cpuinfo").read_text()


def reference(model, inputs, optimize=False):
    """onnxruntime's outputs. Unoptimized, each node does just what the standard says."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def difference(got, wanted, quantized):
    """What is wrong with an output, or None."""
    if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
        return f"is {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
    error = np.abs(got.astype(float) - wanted)
    largest = np.abs(wanted.astype(float)).max(initial=1)
    wrong = ~(error <= (1e-4 * largest if wanted.dtype.kind == "f" else 0))
    # A value halfway between two steps may round either way, which moves some of those that follow by a step.
    if quantized and wanted.dtype != np.int32 and wrong.sum() <= 1 + wrong.size / 4:
        wrong = ~(error <= 0.04 * largest)
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"has {wrong.sum()} of {wrong.size} wrong, by up to {error.max():.3g}: {at} is {got[at]}, not {wanted[at]}"


class Case(NamedTuple):
    model: onnx.ModelProto
    inputs: dict

    def cut(self, outputs, known):
        """Just what those outputs need, given the known values as inputs."""
        graph = self.model.graph
        needed, nodes = set(outputs), []
        for node in reversed(graph.node):
            if needed & (set(node.output) - set(known)):
                nodes.insert(0, node)
                needed.update(node.input)
        inputs = {name: value for name, value in known.items() if name in needed}
        weights = [weight for weight in graph.initializer if weight.name in needed]
        return assemble(nodes, inputs, outputs, weights, self.model.opset_import[0].version)

    def describe(self):
        graph = self.model.graph
        lines = [f"opset {self.model.opset_import[0].version}"]
        lines += [f"input {name}: {value.dtype}{value.shape}" for name, value in self.inputs.items()]
        constants = {weight.name: brief(weight) for weight in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant":
                constants[node.output[0]] = brief(node.attribute[0].t)
                continue
            words = [constants.get(name, name or "None") for name in node.input]
            words += [f"{each.name}={brief(helper.get_attribute_value(each))}" for each in node.attribute]
            lines.append(f"{', '.join(node.output)} = {node.op_type}({', '.join(words)})")
        return "\n".join([*lines, f"return {', '.join(output.name for output in graph.output)}"])


def brief(value):
    if not isinstance(value, onnx.TensorProto):
        return value
    array = onnx.numpy_helper.to_array(value)
    return f"{array.dtype}{array.shape}" if array.size > 10 else f"{array.dtype}({array.tolist()})"


def assemble(nodes, inputs, outputs, weights, opset):
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for name, value in inputs.items()
    ]
    graph = helper.make_graph(nodes, "graph", declared, map(helper.make_empty_tensor_value_info, outputs), weights)
    return Case(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9), inputs)


class Checker:
    """Runs models in another process, so that a crash or a hang is a failure like a wrong value."""

    def __init__(self):
        self.start()

    def start(self):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.process = self.pool.submit(os.getpid).result()

    def fault(self, case, target, threads):
        """What goes wrong, or None."""
        job = self.pool.submit(dnn_worker.run, case.model.SerializeToString(), case.inputs, target, threads)
        try:
            results = job.result(SECONDS)
        except (BrokenExecutor, TimeoutError) as error:
            if isinstance(error, TimeoutError):
                os.kill(self.process, signal.SIGKILL)
            self.start()
            return f"it crashes or hangs ({type(error).__name__})"
        if isinstance(results, str):
            return results
        quantized = any(node.op_type.startswith(("Quantize", "QLinear")) for node in case.model.graph.node)
        for output, got, wanted in zip(case.model.graph.output, results, reference(*case), strict=True):
            if fault := difference(got, wanted, quantized):
                return f"{output.name} {fault}"
        return None

    def reduce(self, case, target, threads):
        """The first value that is wrong by itself, from the latest values that leave it wrong."""
        nodes = [node for node in case.model.graph.node if node.op_type != "Constant"]
        names = [name for node in nodes for name in node.output]
        values = dict(zip(names, reference(*case.cut(names, case.inputs)), strict=True))
        alone = (case.cut([name], case.inputs) for name in names)
        case = next((each for each in alone if self.fault(each, target, threads)), case)
        outputs = [output.name for output in case.model.graph.output]
        for node in reversed(nodes):
            if node in case.model.graph.node and not set(node.output) & set(outputs):
                smaller = case.cut(outputs, case.inputs | {name: values[name] for name in node.output})
                if self.fault(smaller, target, threads):
                    case = smaller
        return case

    def report(self, case, target, threads, file):
        """None if it passes. Or else the reduced model as text, which is also saved."""
        if not (first := self.fault(case, target, threads)):
            return None
        case = self.reduce(case, target, threads)
        onnx.save(case.model, file.with_suffix(".onnx"))
        np.savez(file.with_suffix(".npz"), **case.inputs)
        fault = self.fault(case, target, threads) or f"only at times, {first}"
        return f"{file}.onnx and .npz, on {target} with {threads} threads: {fault}\n{case.describe()}"
