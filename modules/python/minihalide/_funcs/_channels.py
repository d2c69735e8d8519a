"""Telling the compiler which arrays hold interleaved channels.

It vectorizes across pixels only if it knows how many there are. So a short last axis of three or more is compiled in,
as a kernel's channel count is.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from .. import _native

_MOST_CHANNELS = 4
_run_ended = threading.Condition()


class Channels(NamedTuple):
    """The coordinates of the last axis. An extent of 0 says that they are not compiled in."""

    min: int = 0
    extent: int = 0

    @staticmethod
    def of(shape: Sequence[Any], min: int = 0) -> Channels:
        is_short = len(shape) >= 3 and isinstance(shape[-1], int | np.integer) and 0 < shape[-1] <= _MOST_CHANNELS
        return Channels(int(min), int(shape[-1])) if is_short else Channels()


class Output:
    """A Func as an output: the channels that it is compiled for, and how many runs rely on that."""

    def __init__(self, func: _native.Func) -> None:
        self.func, self.channels, self.runs = func, Channels(), 0


@contextmanager
def compiled_for(wanted: Sequence[tuple[Output, Channels]]) -> Iterator[None]:
    """Gives each output its channels for one run. It first waits for the runs that need others."""
    with _run_ended:
        _run_ended.wait_for(lambda: all(output.runs == 0 or output.channels == own for output, own in wanted))
        for output, channels in wanted:
            if output.channels != channels:
                _native.fix_output_channels(output.func, *channels)
                output.channels = channels
        for output, _ in wanted:
            output.runs += 1
    try:
        yield
    finally:
        with _run_ended:
            for output, _ in wanted:
                output.runs -= 1
            _run_ended.notify_all()
