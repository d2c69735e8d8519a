"""A light Halide for OpenCV: one decorator fuses a cv2 and NumPy function into vector machine code."""

from . import _funcs
from ._errors import Error, InternalError
from ._funcs import *  # noqa: F403
from ._kernel import Kernel, kernel
from ._native import num_threads, set_num_threads
from ._per_pixel import per_pixel, prange
from ._schedule_files import ScheduleFile, Tuning

__all__ = ["Error", "InternalError", "Kernel", "kernel", "num_threads", "set_num_threads"]
__all__ += ["ScheduleFile", "Tuning"]
__all__ += ["per_pixel", "prange"]
__all__ += _funcs.__all__


def __getattr__(name: str) -> object:
    if name != "cv":
        raise AttributeError(f"module 'minihalide' has no attribute '{name}'")
    from importlib import import_module

    return import_module(".cv", __name__)
