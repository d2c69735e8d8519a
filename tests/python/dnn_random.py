"""A random graph in the making. onnxruntime runs each node as it is added, so a step sees real shapes and values."""

import contextlib

import numpy as np
from dnn_compare import assemble, reference
from networks.builder import Builder
from onnx import numpy_helper

MOST_ELEMENTS = 200_000
CHANNELS = [1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 80, 96, 130]
SIDES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 14, 16, 17, 19, 23, 28, 33]


class Unfit(Exception):
    """A step does not apply to its value."""


def require(condition):
    if not condition:
        raise Unfit


class RandomGraph(Builder):
    def __init__(self, seed, opsets):
        super().__init__(seed=seed)
        self.opset = self.pick(opsets)
        self.values = {}
        #: Inputs and constants, which both engines hold to the last bit. Only these are compared or rounded.
        self.exact = set()
        #: The results of the steps so far.
        self.results = []

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def floats(self, shape, spread=1.0):
        return np.array(self.random.standard_normal(tuple(shape)) * spread, np.float32)

    def shape(self, x):
        return self.values[x].shape

    def rank(self, x):
        return self.values[x].ndim

    def axis(self, x):
        require(self.rank(x) > 0)
        return self.between(-self.rank(x), self.rank(x) - 1)

    def axes(self, x):
        require(self.rank(x) > 0)
        chosen = self.random.permutation(self.rank(x))[: self.between(1, self.rank(x))].tolist()
        return [axis - self.rank(x) * self.chance(0.3) for axis in chosen]

    def feed(self, value):
        name = self.input(f"x{len(self.inputs)}", value.shape, value.dtype)
        self.values[name] = value
        self.exact.add(name)
        return name

    def initializer(self, value):
        name = super().initializer(np.asarray(value))
        self.values[name] = np.asarray(value)
        self.exact.add(name)
        return name

    def weight(self, value, fed=0.08):
        """Now and then, weights come with the call."""
        return self.feed(value) if self.chance(fed) else self.initializer(value)

    def image(self, axes):
        """A new input, with a batch, channels and so many more axes."""
        sides = [self.pick(SIDES if axes < 3 else SIDES[:8]) for _ in range(axes)]
        shape = [self.pick([1, 1, 1, 2, 3]), self.pick(CHANNELS), *sides]
        return self.feed(self.floats(shape)) if np.prod(shape) <= MOST_ELEMENTS else self.image(axes)

    def like(self, x):
        """An earlier result of x's shape, or a new value that broadcasts to it."""
        earlier = [name for name in self.results if self.shape(name) == self.shape(x)]
        if earlier and self.chance():
            return self.pick(earlier)
        shape = [self.pick([1, extent]) for extent in self.shape(x)][self.between(0, self.rank(x)) // 2 :]
        return self.weight(self.floats(self.pick([shape, shape, self.shape(x), []])), 0.4)

    def ops(self, count, operator, *inputs, **attributes):
        outputs = super().ops(count, operator, *inputs, **attributes)
        if operator == "Constant":
            results = [numpy_helper.to_array(attributes["value"])]
        else:
            known = {name: self.values[name] for name in self.nodes[-1].input if name}
            try:
                results = reference(*assemble(self.nodes[-1:], known, outputs, [], self.opset))
            except Exception as error:  # onnxruntime's errors have no other base.
                raise Unfit from error
        for result in results:
            require(0 < result.size <= MOST_ELEMENTS and result.ndim <= 6)
            # After large values, a small result would be mostly rounding.
            require(result.dtype.kind != "f" or operator in ("Constant", "Cast") or np.abs(result).max() < 100)
        self.values.update(zip(outputs, results, strict=True))
        return outputs

    def with_list(self, operator, x, since, **attributes):
        """The first attribute is a list, which became an input in that opset."""
        if self.opset >= since:
            return self.op(operator, x, self.constant(attributes.pop(next(iter(attributes)))), **attributes)
        return self.op(operator, x, **attributes)

    def grow(self, steps, count):
        """Adds so many steps. Most continue from the last result, and the rest make branches."""
        wanted = len(self.results) + count
        unused = {}
        for _ in range(30 * count):
            x = self.results[-1] if self.chance(0.8) else self.pick(self.results)
            with contextlib.suppress(Unfit):
                self.results.append(self.pick(steps)(self, x))
                unused.pop(x, None)
                unused[self.results[-1]] = None
            if len(self.results) >= wanted:
                break
        return list(unused)

    def case(self, outputs):
        """Without the nodes of steps that were given up. Some earlier results become outputs too."""
        inputs = {each.name: self.values[each.name] for each in self.inputs}
        outputs = list(dict.fromkeys([*outputs, *(name for name in self.results[1:] if self.chance(0.1))]))
        return assemble(self.nodes, inputs, outputs, self.initializers, self.opset).cut(outputs, inputs)
