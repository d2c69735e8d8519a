"""What runs in the process of dnn_compare.Checker. It imports little, to start again quickly."""

import minihalide as mh
import numpy as np


def run(model, inputs, target, threads):
    """The outputs, or the text of an error."""
    mh.set_num_threads(threads)
    try:
        net = mh.dnn.load(model).on(target)
        # This leaves other values in whatever memory the next call reuses.
        net(**{name: -value - 100 if value.dtype == np.float32 else value for name, value in inputs.items()})
        results = net(**inputs)
    except (mh.Error, mh.InternalError) as error:
        return f"{type(error).__name__}: {error}"
    return results if isinstance(results, tuple) else [results]
