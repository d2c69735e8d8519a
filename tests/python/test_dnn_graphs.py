"""Random graphs against onnxruntime. MH_RANDOM_PIPELINES and MH_RANDOM_SEED choose them."""

import os

import minihalide as mh
import numpy as np
import pytest
from dnn_compare import Checker, difference
from dnn_layers import LAYERS, PRODUCTS
from dnn_operators import OPERATORS
from dnn_quantized import QUANTIZED
from dnn_random import RandomGraph

FIRST = int(os.environ.get("MH_RANDOM_SEED", 1))
COUNT = int(os.environ.get("MH_RANDOM_PIPELINES", 1 if "MH_RANDOM_SEED" in os.environ else 25))
MOST_FAILURES = int(os.environ.get("MH_RANDOM_FAILURES", 3))
TARGETS = os.environ.get("MH_TEST_TARGETS", "avx512,avx512-no_vnni,avx2,opencl").split(",")
# The steps of each kind, the most of them, and how many axes its input may have beyond the batch and the channels.
KINDS = {
    "layers": (LAYERS, 4, [2, 2, 2, 2, 2, 1, 3]),
    "operators": (OPERATORS, 8, [0, 1, 2, 2, 3]),
    "mixed": (OPERATORS + 2 * (LAYERS + PRODUCTS), 8, [0, 1, 2, 2, 2, 2]),
    "int8": (QUANTIZED, 3, [2, 2, 2, 2, 2, 2, 1, 3]),
}


def random_case(kind, seed):
    steps, most, axes = KINDS[kind]
    net = RandomGraph([seed, list(KINDS).index(kind)], [13, 17, 19, 21] + [11, 23] * (kind != "int8"))
    net.bytes, net.share_of_qlinear = net.pick([np.uint8, np.uint8, np.int8]), net.pick([0, 0, 0.5, 1])
    net.results.append(net.image(net.pick(axes)))
    return net.case(net.grow(steps, net.between(1, most)) or [net.op("Identity", net.results[0])])


@pytest.fixture(scope="module")
def checker():
    checker = Checker()
    yield checker
    checker.pool.shutdown()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("target", TARGETS)
def test_random_graphs_agree_with_onnxruntime(checker, target, kind, tmp_path):
    try:
        mh.kernel(lambda a: a + 1).on(target)(np.zeros(1))
    except mh.Error as error:
        pytest.skip(str(error))
    # Each target gets its own graphs. An OpenCL driver takes a second to build a layer.
    count = -(-COUNT // 25) if target.startswith("opencl") and len(TARGETS) > 1 else COUNT
    first = FIRST + TARGETS.index(target) * COUNT
    failures = []
    for seed in range(first, first + count):
        if report := checker.report(random_case(kind, seed), target, 1 + seed % 2, tmp_path / f"seed{seed}"):
            failures.append(f"MH_TEST_TARGETS={target} MH_RANDOM_SEED={seed} ({kind})\n{report}")
        if len(failures) == MOST_FAILURES:
            break
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)


def test_a_failure_is_reduced_to_its_node(tmp_path):
    class Picky(Checker):
        def start(self):
            pass

        def fault(self, case, target, threads):
            return "it has a Conv" if any(node.op_type == "Conv" for node in case.model.graph.node) else None

    cases = (random_case("layers", seed) for seed in range(100))
    case = next(each for each in cases if sum(node.op_type == "Conv" for node in each.model.graph.node) > 3)
    assert Picky().report(case, "", 1, tmp_path / "case").count(" = ") == 1


@pytest.mark.parametrize("quantized", [False, True])
def test_the_comparison_sees_small_faults(quantized):
    wanted = np.linspace(-1, 1, 100, dtype=np.float32)
    assert not difference(wanted + 1e-6, wanted, quantized)
    for wrong in (wanted + 1e-3, np.where(wanted == 1, 0.9, wanted), np.where(wanted == 1, np.nan, wanted), wanted[1:]):
        assert difference(wrong, wanted, quantized)
