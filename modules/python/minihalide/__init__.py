"""A light Halide for OpenCV: one decorator fuses a cv2 and NumPy function into vector machine code."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import Error as Error
from ._errors import InternalError as InternalError
from ._kernel import Kernel as Kernel
from ._kernel import kernel as kernel
from ._native import num_threads as num_threads
from ._native import set_num_threads as set_num_threads
from ._per_pixel import per_pixel as per_pixel
from ._per_pixel import prange as prange

# These are imported when they are first used.
if TYPE_CHECKING:
    from . import cv as cv
    from . import dnn as dnn
    from ._device import Device as Device
    from ._device import DeviceArray as DeviceArray
    from ._device import devices as devices
    from ._device import to_device as to_device
    from ._funcs import *  # noqa: F403
    from ._schedule_files import ScheduleFile as ScheduleFile
    from ._schedule_files import Tuning as Tuning

_MODULES = {"ScheduleFile": "._schedule_files", "Tuning": "._schedule_files"}
_MODULES |= dict.fromkeys(("Device", "DeviceArray", "devices", "to_device"), "._device")
_EAGER = [name for name, value in globals().items() if getattr(value, "__module__", "").startswith(__name__)]


def __dir__() -> list[str]:
    return sorted([*_EAGER, *_MODULES, *import_module("._funcs", __name__).__all__])


def __getattr__(name: str) -> object:
    if name in ("cv", "dnn"):
        return import_module(f".{name}", __name__)
    if name == "__all__":
        return __dir__()
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"module 'minihalide' has no attribute '{name}'")
    globals()[name] = getattr(import_module(_MODULES.get(name, "._funcs"), __name__), name)
    return globals()[name]
