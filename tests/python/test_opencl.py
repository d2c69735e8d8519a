"""Kernels on OpenCL, and arrays that stay on the device."""

import gc
import pickle

import cv2
import minihalide as mh
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.skipif(not mh.devices(), reason="there is no OpenCL device")

IMAGE = np.random.default_rng(3).integers(0, 256, (31, 53, 3), np.uint8)


def plain_soften(image, amount):
    return cv2.add(cv2.blur(image, (3, 3)), (amount,) * 3 + (0,))


soften = mh.kernel(plain_soften)


@pytest.fixture
def transfers(monkeypatch):
    """The copies to and from device arrays, from now on."""
    seen = []

    def watch(name):
        real = getattr(mh.DeviceArray, name)
        monkeypatch.setattr(mh.DeviceArray, name, lambda *args: seen.append(name) or real(*args), raising=False)

    watch("_read")
    watch("_write")
    return seen


def test_devices_are_listed_and_can_be_named():
    first = mh.devices()[0]
    assert first.name and first.memory_bytes > 0
    assert mh.to_device(IMAGE, first.target).device == first.target
    assert_array_equal(soften.on("opencl")(IMAGE, 5), plain_soften(IMAGE, 5))
    with pytest.raises(mh.Error, match="no OpenCL device '77'"):
        mh.to_device(IMAGE, "opencl:77")
    with pytest.raises(mh.Error, match="not a device"):
        mh.to_device(IMAGE, "interpreter")


@pytest.mark.parametrize("host", [IMAGE, IMAGE[::-2, 3:, 1].T, IMAGE > 9, np.array(2.5), np.zeros((0, 3)), [1, 2]])
def test_arrays_come_back_as_they_went(host):
    array = mh.to_device(host)
    host = np.asarray(host)
    assert (array.shape, array.dtype, array.ndim, array.nbytes) == (host.shape, host.dtype, host.ndim, host.nbytes)
    for back in (array.numpy(), np.asarray(array), pickle.loads(pickle.dumps(array)).numpy()):
        assert_array_equal(back, host, strict=True)
    assert array.size == host.size and np.sum(array) == host.sum() and np.all(array == host)


def test_misuse_is_an_error():
    array = mh.to_device(IMAGE)
    with pytest.raises(mh.Error, match="dtype"):
        mh.to_device(np.zeros(3, complex))
    with pytest.raises(mh.Error, match="is given"):
        array.set(IMAGE[1:])
    with pytest.raises(mh.Error, match="out of memory"):
        mh.DeviceArray((1 << 20, 1 << 20), np.float32)
    with pytest.raises(mh.Error, match="out is"):
        soften(array, 1, out=mh.DeviceArray((3, 3), np.uint8))
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(array, 0)
    assert_array_equal(array, IMAGE)


def test_arrays_stay_on_the_device_between_kernels(transfers):
    array, out, host = mh.to_device(IMAGE), mh.DeviceArray(IMAGE.shape, np.uint8), np.empty_like(IMAGE)
    expected = plain_soften(plain_soften(plain_soften(IMAGE, 1), 2), 3)
    for _ in range(2):
        transfers.clear()
        assert soften(soften(array, 1), 2, out=out) is out
        assert soften(out, 3, out=out) is out
        assert soften(out, 4, out=host) is host
        copies = len(transfers)
        assert_array_equal(out, expected)
        assert_array_equal(host, plain_soften(expected, 4))
        gc.collect()
    assert copies == 0
    assert "opencl" in str(soften.explain(array, 1))
    for _ in range(2):
        assert_array_equal(soften.on("interpreter")(array, 1).numpy(), plain_soften(IMAGE, 1))


def test_arguments_are_changed_and_results_keep_their_structure(transfers):
    @mh.kernel
    def step(pair):
        total, image = pair
        total += image
        return {"total": total, "inverse": 255 - image, "first": image[0, 0] // 2}

    gray = IMAGE[..., 0]
    total, image = mh.to_device(np.zeros(gray.shape, np.int32)), mh.to_device(gray)
    for count in (1, 2, 3):
        transfers.clear()
        result = step((total, image))
        assert count == 1 or transfers == ["_read"]
        assert result["total"] is total and result["first"] == gray[0, 0] // 2
        assert_array_equal(result["inverse"].numpy(), 255 - gray)
        assert_array_equal(total, count * gray.astype(np.int32))


def test_what_python_must_do_goes_through_the_host():
    array = mh.to_device(IMAGE)
    in_order, corner = mh.kernel(lambda image: np.sort(image, axis=0)), mh.kernel(lambda image: image[:2, :3])
    for _ in range(2):
        assert_array_equal(in_order(array).numpy(), np.sort(IMAGE, axis=0))
        assert_array_equal(corner(array).numpy(), IMAGE[:2, :3])
    log = [array]
    mh.kernel(lambda items: items.append(np.sort(items[0], axis=0)))(log)
    assert log[0] is array
    assert_array_equal(log[1].numpy(), np.sort(IMAGE, axis=0))
    stack = np.stack([IMAGE, IMAGE[::-1]])
    assert_array_equal(soften.batch(mh.to_device(stack), 1).numpy(), [plain_soften(each, 1) for each in stack])


def test_umats_give_what_cv2_does():
    for image in (IMAGE, IMAGE[::-1].copy()):
        assert_array_equal(soften(cv2.UMat(image), 7).get(), plain_soften(image, 7))
