"""cv2's functions over lazy arrays. Nothing more is imported until a kernel meets one of cv2's own."""

from __future__ import annotations

import sys
from typing import Any


def find_version(real: Any) -> None:
    """Registers our version of a function of cv2, if there is one."""
    cv2, name = sys.modules.get("cv2"), getattr(real, "__name__", None)
    if cv2 is None or not isinstance(name, str):
        return
    if any(
        getattr(owner, name, None) is real for owner in (cv2, getattr(cv2, "dnn", None), getattr(cv2, "CLAHE", None))
    ):
        from .installed import register

        register(cv2, real)
