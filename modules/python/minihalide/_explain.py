"""How a kernel's call runs."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ._arguments import Arguments
from ._parts import Part
from ._traced_call import TracedCall, Untraceable

if TYPE_CHECKING:
    from ._kernel import Kernel


def explain(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """The function runs as far as its last break. The last part is compiled, but not run."""
    with TracedCall(kernel, Arguments(args, kwargs)) as call, suppress(Untraceable):
        events = call.trace.events = []
        call.run_function()
    return "\n".join(
        event.kernel.explain(event.arguments()) if isinstance(event, Part) else f"{event.where}: {event.reason}"
        for event in events
    )
