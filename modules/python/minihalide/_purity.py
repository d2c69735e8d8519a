"""Which of other libraries' functions need not be called again, given the same arguments."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

import numpy as np

_PURE_MODULES = {"math", "cmath", "operator", "_operator", "itertools", "functools", "_functools", "numbers", "typing"}
_PURE_MODULES |= {"collections", "fractions", "colorsys", "copy"}
_IMPURE_NUMPY = (
    "load",
    "save",
    "from",
    "gen",
    "set",
    "get",
    "memmap",
    "nditer",
    "info",
    "show",
    "print",
    "test",
    "tofile",
)
_PURE_CV2 = {"getStructuringElement", "getGaussianKernel", "getGaborKernel", "getDerivKernels", "getRotationMatrix2D"}
_PURE_CV2 |= {"getAffineTransform", "getPerspectiveTransform", "invertAffineTransform", "invert", "Rodrigues"}
_PURE_CV2 |= {"createHanningWindow", "getOptimalDFTSize", "initUndistortRectifyMap", "getOptimalNewCameraMatrix"}


def module_of(function: Any) -> str:
    """The module that it comes from; cv2's functions and ufuncs do not say."""
    owner = getattr(function, "__self__", getattr(function, "__objclass__", None))
    if any(isinstance(each, np.ufunc) or each is np.ndarray for each in (function, owner)):
        return "numpy"
    module = getattr(function, "__module__", None)
    name = getattr(function, "__name__", "")
    if getattr(sys.modules.get("cv2"), name, None) is function:
        return "cv2"
    return module if isinstance(module, str) else type(function).__module__


def name_of(function: Any) -> str:
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)
    module = module_of(function).partition(".")[0]
    return name if module in ("builtins", "_operator") or "." in name else f"{module}.{name}"


def is_pure(function: Any) -> bool:
    """Whether it changes nothing but its arguments, and gives a result that depends on them alone."""
    # An object, or a method that is bound to one, has a state.
    owner = getattr(function, "__self__", None)
    if not hasattr(function, "__name__") or not isinstance(owner, type | ModuleType | np.ufunc | None):
        return False
    if isinstance(function, np.vectorize) or (isinstance(function, np.ufunc) and function.types[0].startswith("O")):
        return False
    module, name = module_of(function), function.__name__
    if module == "cv2":
        return name in _PURE_CV2
    if module.partition(".")[0] == "numpy":
        return not module.startswith(("numpy.random", "numpy.testing")) and not name.startswith(_IMPURE_NUMPY)
    return module in _PURE_MODULES
