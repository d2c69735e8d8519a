"""Whole networks against onnxruntime: small, or in `./dev test dnn` at their usual sizes and with real weights."""

import functools
import os

import cv2
import minihalide as mh
import numpy as np
import pytest
from dnn_compare import FULL_RANGE, difference, reference
from networks import ARCHITECTURES, noise, quantize, usual_shape
from networks.builder import Builder
from networks.pretrained import PRETRAINED, SIDE, pretrained

FULL_SIZE = "MH_TEST_FULL_NETWORKS" in os.environ
ESPRESSO = 967


def shape_of(name):
    return usual_shape(name) if FULL_SIZE else [1, 3, 64, 96]


def build(name, shape, **options):
    architecture = ARCHITECTURES[name]
    if name == "vit" and not FULL_SIZE:
        architecture = functools.partial(architecture, width=192, depth=2)
    return architecture(Builder(**options), shape)


def check(model, *shapes):
    net = mh.dnn.load(model.SerializeToString())
    for image in map(noise, shapes):
        got, wanted = net(image), reference(model, {"image": image})[0]
        # A detector's boxes are hundreds of times its scores.
        for part in (np.s_[:, :4], np.s_[:, 4:]) if wanted.ndim == 3 else [...]:
            assert difference(got[part], wanted[part], quantized=False) is None


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_networks_agree_with_onnxruntime(name):
    check(build(name, shape_of(name)), shape_of(name))


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_batch_normalization_may_be_left_unfolded(name):
    check(build(name, shape_of(name), fold=False), shape_of(name))


@pytest.mark.parametrize(("name", "sides"), [("squeezenet", [75, 49]), ("unet", [16, 48]), ("yolo", [96, 32])])
def test_batch_and_image_size_may_change_between_calls(name, sides):
    check(build(name, ["batch", 3, "height", "width"]), [2, 3, *sides], [1, 3, 32, 32])


@pytest.mark.parametrize("opset", [13, 20])
def test_a_transformer_in_older_and_newer_operators(opset):
    shape = shape_of("vit")[1:]
    check(build("vit", ["batch", *shape], opset=opset), [1, *shape], [3, *shape])


@pytest.mark.parametrize(
    ("name", "form", "activations"),
    [
        ("resnet50", "QDQ", "QUInt8"),
        ("mobilenet_v2", "QDQ", "QUInt8"),
        ("mobilenet_v2", "QDQ", "QInt8"),
        ("mobilenet_v2", "QOperator", "QUInt8"),
        ("squeezenet", "QOperator", "QUInt8"),
    ],
)
def test_int8_networks_differ_from_onnxruntime_by_less_than_from_floats(name, form, activations):
    inputs = {"image": noise(shape_of(name))}
    floats = build(name, shape_of(name))
    model = quantize(floats, [inputs], form=form, activations=activations, reduce_range=not FULL_RANGE)
    wanted = reference(model, inputs)[0]
    got = mh.dnn.load(model.SerializeToString())(**inputs)
    # One value that rounds the other way moves many of those after it, so no two engines agree exactly.
    assert np.linalg.norm(got - wanted) < np.linalg.norm(reference(floats, inputs)[0] - wanted)


@pytest.mark.skipif(not FULL_SIZE, reason="it downloads 500 MB of weights: run ./dev test dnn")
@pytest.mark.parametrize("name", PRETRAINED)
def test_real_weights_see_an_espresso(name, frame):
    rgb = cv2.cvtColor(cv2.resize(frame, (SIDE, SIDE), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
    blob = PRETRAINED[name].blob(rgb)
    model = pretrained(name)
    got, wanted = mh.dnn.load(model.SerializeToString())(blob), reference(model, {"image": blob}, optimize=True)[0]
    print(f"{name}: class {got.argmax()}, within {np.abs(got - wanted).max():.1e} of onnxruntime")
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-3)
    assert got.argmax() == ESPRESSO
