"""The node tests of the installed onnx package, run through mh.dnn.

A case is unclaimed if loading refuses it by naming an operator, attribute, type or opset that we lack. Any other must
pass. For the counts, run this file: `python test_dnn_nodes.py [PATTERN]`. The pattern chooses among onnx's modules of
cases, which are named after their operators, and MH_TARGET chooses the target.
"""

import collections
import importlib
import pkgutil
import re
import sys
import warnings

import minihalide as mh
import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
CASES = importlib.import_module("onnx.backend.test.case.node")
MODULES = [module.name for module in pkgutil.walk_packages(CASES.__path__, CASES.__name__ + ".") if not module.ispkg]
LACK = re.compile(r"not supported|not declared as a tensor")
# These still count as failed.
KNOWN_FAILURES = {
    r"logsoftmax_small_log_probability.*_expanded(_ver18)?$": "its graph rounds to 0, in onnx.reference too",
    r"attention_4d_causal_fp16_expanded$": "2 of its 192 results are off by two last places of float16",
}


def short(module):
    return module.removeprefix(CASES.__name__ + ".")


def cases_of(module):
    """Importing a module computes its cases, and adds them to onnx's list."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module(module)
    cases = list(CASES._NodeTestCases)
    CASES._NodeTestCases.clear()
    return cases


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def check(net, case):
    for inputs, outputs in case.data_sets:
        results = net(*map(as_array, inputs))
        results = results if isinstance(results, tuple) else (results,)
        for result, expected in zip(results, map(as_array, outputs), strict=True):
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape), "the type or shape differs"
            if expected.dtype.name == "bfloat16":
                # Two of its last places, as onnx's own runner allows.
                np.testing.assert_allclose(result.astype("f"), expected.astype("f"), rtol=2**-6, atol=case.atol)
            elif expected.dtype.kind == "f":
                np.testing.assert_allclose(result, expected, rtol=case.rtol, atol=case.atol)
            else:
                np.testing.assert_array_equal(result, expected)


def outcome_of(case):
    """Whether it "passed", "failed" or is "unclaimed", and why."""
    try:
        net = mh.dnn.load(case.model.SerializeToString())
    except mh.Error as error:
        return "unclaimed" if LACK.search(str(error)) else "failed", str(error)
    try:
        check(net, case)
    except (mh.Error, AssertionError) as error:
        return "failed", str(error)
    return "passed", ""


def excuse_for(name):
    return next((cause for pattern, cause in KNOWN_FAILURES.items() if re.search(pattern, name)), None)


@pytest.mark.parametrize("module", MODULES, ids=short)
def test_every_claimed_case_passes(module):
    outcomes = {case.name: outcome_of(case) for case in cases_of(module)}
    failures = {name: cause for name, (outcome, cause) in outcomes.items() if outcome == "failed"}
    assert not {name: cause for name, cause in failures.items() if not excuse_for(name)}
    if failures:
        pytest.xfail(excuse_for(min(failures)))
    if all(outcome == "unclaimed" for outcome, _ in outcomes.values()):
        pytest.skip("no case of it is claimed")


def main(pattern=""):
    counts = collections.Counter()
    for module in MODULES:
        for case in cases_of(module) if re.search(pattern, short(module)) else []:
            outcome, cause = outcome_of(case)
            counts[outcome] += 1
            if outcome != "passed":
                print(outcome, case.name, " ".join(cause.split())[:300], flush=True)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "unclaimed")))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
