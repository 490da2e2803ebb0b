"""A small neural network, and its gradient. It knows no astronomy.

Arrays are (rows, stars) in single precision. The first input is a row of ones, and so
is the first row of each hidden layer: they carry the biases.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from firstrung.numerics.compiled import kernel
from firstrung.numerics.stored_arrays import Array

Singles = NDArray[np.float32]
HIDDEN = 64


class Pass(NamedTuple):
    """The outputs are linear in `basis`: the second hidden layer, then the inputs."""

    hidden: Singles
    basis: Singles
    slopes: Singles
    outputs: Singles


@dataclass(frozen=True, eq=False)
class Network:
    """Two hidden layers, beside a straight path from the inputs to the outputs."""

    first: Array
    second: Array
    last: Array

    def __post_init__(self) -> None:
        for name, weights in vars(self).items():
            object.__setattr__(self, name, np.asarray(weights, np.float32))

    @classmethod
    def random(cls, inputs: int, outputs: int, generator: np.random.Generator) -> Self:
        first = generator.normal(0, np.sqrt(2 / inputs), (HIDDEN, inputs))
        first[:, 0] = generator.normal(0, 1, HIDDEN)
        second = generator.normal(0, np.sqrt(2 / HIDDEN), (HIDDEN, HIDDEN))
        last = np.zeros((outputs, HIDDEN + inputs))
        last[:, 1:HIDDEN] = generator.normal(
            0, 0.1 / np.sqrt(HIDDEN), last[:, 1:HIDDEN].shape
        )
        return cls(first, second, last)

    def forward(self, inputs: Singles) -> Pass:
        size, stars = len(self.first), inputs.shape[1]
        slopes = np.empty((2, size, stars), np.float32)
        basis = np.empty((size + len(inputs), stars), np.float32)
        _activate(hidden := self.first @ inputs, slopes[0])
        _activate(np.matmul(self.second, hidden, out=basis[:size]), slopes[1])
        basis[size:] = inputs
        return Pass(hidden, basis, slopes, self.last @ basis)

    def backward(self, seen: Pass, pulls: Singles) -> list[Singles]:
        """The gradient of each layer's weights, from that of the outputs."""
        size = len(self.first)
        on_second = self.last[:, :size].T @ pulls
        on_second *= seen.slopes[1]
        on_first = self.second.T @ on_second
        on_first *= seen.slopes[0]
        inputs = seen.basis[size:]
        return [on_first @ inputs.T, on_second @ seen.hidden.T, pulls @ seen.basis.T]


@kernel
def _activate(layer: Singles, slopes: Singles) -> None:
    """x becomes (x + √(x² + 0.02)) / 2, a rounded ramp; the first row becomes ones."""
    layer[0], slopes[0] = 1, 0
    for row in range(1, len(layer)):
        for n in range(layer.shape[1]):
            x = layer[row, n]
            root = np.sqrt(x * x + np.float32(0.02))
            layer[row, n] = ramp = np.float32(0.5) * (x + root)
            slopes[row, n] = ramp / root
