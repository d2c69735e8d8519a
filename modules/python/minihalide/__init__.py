"""A light Halide for OpenCV: one decorator fuses a cv2 and NumPy function into vector machine code."""

from ._errors import Error, InternalError
from ._kernel import Kernel, kernel
from ._native import num_threads, set_num_threads

__all__ = ["Error", "InternalError", "Kernel", "kernel", "num_threads", "set_num_threads"]
