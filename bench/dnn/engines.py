"""Each contender makes a function from a model file and a number of threads. As a program, this serves one of them."""

import os
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Network = Callable[[Any], Any]
# Or else they report their use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None


def minihalide(path: str, threads: int) -> Network:
    import minihalide as mh

    mh.set_num_threads(threads)
    return mh.dnn.load(path)


def onnxruntime(path: str, threads: int) -> Network:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_free_dimension_override_by_name("batch", 1)
    session = ort.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda image: session.run(None, {"image": image})[0]


def openvino(path: str, threads: int) -> Network:
    import openvino as ov

    core = ov.Core()
    model = core.read_model(path)
    model.reshape([1, *list(model.input().partial_shape)[1:]])
    # Left alone, it computes in bfloat16 where the CPU has that.
    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True)[0]


def cv2(path: str, threads: int) -> Network:
    import cv2

    cv2.setNumThreads(threads)
    net = cv2.dnn.readNetFromONNX(path)

    def run(image: Any) -> Any:
        net.setInput(image)
        return net.forward()

    return run


ENGINES = {engine.__name__: engine for engine in (minihalide, onnxruntime, openvino, cv2)}


class Server:
    """Its methods are the requests."""

    def __init__(self, engine: str) -> None:
        self.engine = ENGINES[engine]
        import_module("minihalide.dnn" if engine == "minihalide" else engine)

    def load(self, path: str, threads: int, image: Any) -> tuple[Any, float, float]:
        """The first result, the milliseconds until then, and the most mebibytes that the process has held."""
        self.image, self.network = image, None
        start = time.perf_counter()
        self.network = self.engine(path, threads)
        result = self.network(image)
        milliseconds = (time.perf_counter() - start) * 1e3
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        return np.array(result), milliseconds, peak

    def turn(self, seconds: float) -> float:
        """The median milliseconds of a call. The first one takes the caches back, and does not count."""
        moments = []
        while len(moments) < 2 or moments[-1] - moments[0] < seconds:
            self.network(self.image)
            moments.append(time.perf_counter())
        return statistics.median(np.diff(moments)) * 1e3


def serve(engine: str) -> None:
    # Whatever a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    server = Server(engine)
    while sys.stdin.buffer.peek(1):
        request, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = getattr(server, request)(*arguments)
        except Exception as error:
            answer = RuntimeError(" ".join(str(error).split())[:300])
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
