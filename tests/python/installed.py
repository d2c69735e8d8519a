"""Checks an installed package, with nothing but NumPy. `./dev test wheel` runs this in each clean environment."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import minihalide as mh
import numpy as np

RUNTIMES = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux[-\w]*)\.so.*")


def check_files():
    package = Path(mh.__file__).parent
    assert package.is_relative_to(sys.prefix), f"{package} is not the installed package"
    names = [str(file) for file in metadata.files("minihalide")]
    strays = [name for name in names if not re.fullmatch(r"minihalide(-.*info/.*|/.*\.(py[ci]?|so|typed))", name)]
    assert not strays, strays
    assert {"minihalide/py.typed", "minihalide/_native.pyi"} <= set(names)
    assert [need for need in metadata.requires("minihalide") if "extra" not in need] == ["numpy>=2.0"]
    assert not {"cv2", "dask"} & set(sys.modules)

    (module,) = package.glob("*.so")
    headers = subprocess.run(["objdump", "-p", "-h", "-t", module], capture_output=True, text=True, check=True).stdout
    libraries = re.findall(r"NEEDED +(\S+)", headers)
    assert libraries and all(RUNTIMES.fullmatch(library) for library in libraries), libraries
    assert "no symbols" in headers, "the module is not stripped"


def check_use():
    image = np.random.default_rng(1).integers(0, 256, (37, 53, 3), np.uint8)

    def darken(image, gain):
        return (image[..., ::-1] * gain).astype(np.uint8)

    assert np.array_equal(mh.kernel(strict=True)(darken)(image, 0.5), darken(image, 0.5))
    assert np.array_equal(mh.cv.flip(image, 1), image[:, ::-1])

    y, x = mh.Var("y"), mh.Var("x")
    green = mh.Func("green")
    green[y, x] = mh.Buffer(image)[y, x, 1]
    mh.ScheduleFile.parse("scheduling: {green: {vectorize: {x: 32}}}").apply(green)
    assert np.array_equal(green.realize(image.shape[:2]), image[..., 1])
    try:
        mh.ScheduleFile.parse("scheduling: [")
    except mh.Error:
        return
    raise AssertionError("a malformed schedule file was accepted")


check_files()
check_use()
