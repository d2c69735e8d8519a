"""Element-wise functions that have no formula here. Of bytes, the real function fills a table, which is looked up."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._array import Array, wrap
from .._calls import collect, traces
from .._errors import Unsupported
from .._graph import in_c_order
from .._storage import Kind
from .lookup import gathered
from .operands import active_trace, array_of


def tabulated(function: Callable[..., Any], image: Any, /, *args: Any, **kwargs: Any) -> Array:
    """`function(image, ...)`, which must treat each element by itself."""
    if not isinstance(image, Array) or image.kind is not Kind.ARRAY or image.dtype != np.uint8 or not image.shape:
        raise Unsupported("its first argument is no array of uint8")
    if not all(each.storage.is_known for each in collect((args, kwargs), [])):
        raise Unsupported("its other arrays are not constant")
    args, kwargs = active_trace().adapter.restore((args, kwargs))
    table = function(np.arange(256, dtype=np.uint8), *args, **kwargs)
    return wrap(in_c_order(gathered(array_of(table), {0: image}, 0).node))


for _function in (np.interp, np.digitize):
    traces(_function)(partial(tabulated, _function))


@traces(np.isin)
def _is_in(element: Any, test_elements: Any, *, invert: Any = False) -> Array:
    return tabulated(np.isin, element, test_elements, invert=invert)
