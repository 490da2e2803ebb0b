"""The likelihood of a galaxy's magnitudes (Méndez et al. 2002; Makarov et al. 2006).

The density of observed magnitudes m is

    φ(m) = ∫ ψ(t) completeness(t) N(m | t + bias(t), scatter(t)) dt,

normalised over the window, where ψ is the broken power law (Li et al. 2022, Eq. 7).
Both magnitudes lie on one grid with a few nodes to each scatter. The blur is then a
fixed band matrix, and the stars are weights on the nodes: an evaluation costs the same
for any number of them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from firstrung.branch.luminosity import LN_10
from firstrung.tip.galaxy.response import Response

_NODES_PER_SCATTER = 5
_REACH = 6.5  # in scatters
# However wide the scatter, the nodes must follow the completeness and the power laws.
_WIDEST_SPACING = 0.02


@dataclass(frozen=True)
class GalaxyLikelihood:
    """Call it with tip, alpha, beta and gamma for ln L and its gradient.

    Attributes:
        nodes: True magnitudes, shape (T,).
        observed: The run of nodes that spans the window, shape (G,).
        blur: From ψ at the nodes to φ at `observed`, shape (G, T).
        accepted: From ψ at the nodes to the integral of φ over the window, shape (T,).
        weights: The stars, shared out among `observed`, shape (G,).
        kept: A trial completeness at the nodes, on top of the response's.
    """

    nodes: NDArray[np.float64]
    observed: NDArray[np.float64]
    blur: csr_array
    blur_transposed: csr_array
    accepted: NDArray[np.float64]
    weights: NDArray[np.float64]
    kept: NDArray[np.float64] | float = 1.0

    @classmethod
    def of(cls, mag: NDArray, window: tuple[float, float], response: Response) -> Self:
        """`mag` are the stars inside the window."""
        nodes = _nodes(window, response)
        completeness, bias, scatter = response.at(nodes)
        mean, mass = nodes + bias, completeness * np.gradient(nodes)
        first, last = np.searchsorted(nodes, window)
        observed = nodes[first - 2 : last + 2]

        starts, ends = (
            np.searchsorted(observed, mean + side * _REACH * scatter)
            for side in (-1, 1)
        )
        pointers = np.append(0, np.cumsum(ends - starts))
        node = np.repeat(np.arange(len(nodes)), ends - starts)
        row = np.arange(pointers[-1]) + (starts - pointers[:-1])[node]
        z = (observed[row] - mean[node]) / scatter[node]
        heights = (mass / (math.sqrt(2 * math.pi) * scatter))[node] * np.exp(-z * z / 2)
        transposed = csr_array((heights, row, pointers), (len(nodes), len(observed)))

        inside = ndtr((window[1] - mean) / scatter) - ndtr((window[0] - mean) / scatter)
        weights = _shared_out(mag, observed)
        return cls(
            nodes, observed, transposed.T.tocsr(), transposed, mass * inside, weights
        )

    def with_stars(self, mag: NDArray, counts: NDArray) -> Self:
        """The same model for other stars in the window, `counts` of each magnitude."""
        return replace(self, weights=_shared_out(mag, self.observed, counts))

    def density(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        """φ at `observed`, per mag."""
        psi = sum(self._sides(values)[:2])
        return self.blur @ psi / (self.accepted @ psi)

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        faint, bright, jump, x = self._sides(values)
        psi = faint + bright
        phi, total = np.maximum(self.blur @ psi, 1e-300), self.accepted @ psi
        count = self.weights.sum()
        by_psi = self.blur_transposed @ (self.weights / phi)
        by_psi -= count / total * self.accepted
        faint, bright = LN_10 * by_psi * faint, LN_10 * by_psi * bright
        by_beta = faint.sum()
        by_shift = values["alpha"] * by_beta + values["gamma"] * bright.sum()
        return float(self.weights @ np.log(phi / total)), {
            "tip": -by_shift - by_psi @ jump,
            "alpha": faint @ x,
            "beta": by_beta,
            "gamma": bright @ x,
        }

    def _sides(self, values: Mapping[str, float]) -> tuple[NDArray, ...]:
        """ψ's faint and bright parts at the nodes, its step's derivative, and t − tip.

        The nodes near the tip belong partly to each side, by the integral of a cubic
        interpolant. So the quadrature's break moves smoothly with the tip.
        """
        x = self.nodes - values["tip"]
        faint = self.kept * np.exp(LN_10 * values["alpha"] * x + LN_10 * values["beta"])
        bright = self.kept * np.exp(LN_10 * values["gamma"] * x)
        cell = min(max(int(x.searchsorted(0.0)), 2), len(x) - 2)
        width = x[cell] - x[cell - 1]
        powers = min(max(-x[cell - 1] / width, 0.0), 1.0) ** np.arange(5)
        near = slice(cell - 2, cell + 2)
        share = _FAINT_SHARE @ powers
        jump = np.zeros_like(x)
        jump[near] = (faint[near] - bright[near]) * (_CUBIC @ powers[:4]) / width
        faint[: near.start] = bright[near.stop :] = 0
        faint[near] *= share
        bright[near] *= 1 - share
        return faint, bright, jump, x


# Catmull-Rom: the weights of nodes −1, 0, 1, 2 at 0 ≤ u ≤ 1, by powers of u.
_CUBIC = np.array([[0, -1, 2, -1], [2, 0, -5, 3], [0, 1, 4, -3], [0, 0, -1, 1]]) / 2
# The integral of each node's weight from u to infinity.
_FAINT_SHARE = np.column_stack([[-1 / 24, 1 / 2, 25 / 24, 1], -_CUBIC / [1, 2, 3, 4]])


def _nodes(window: tuple[float, float], response: Response) -> NDArray[np.float64]:
    """Magnitudes spaced as the scatter, as far out as a star can reach the window."""
    fine = np.arange(window[0] - 3, window[1] + 3, 0.005)
    _, bias, scatter = response.at(fine)
    reach = _REACH * scatter + 5 * _WIDEST_SPACING + np.abs(bias)
    near = np.flatnonzero((fine + reach > window[0]) & (fine - reach < window[1]))
    span = slice(near[0], near[-1] + 1)
    # Added in quadrature, so that the spacing has no kink.
    density = np.hypot(_NODES_PER_SCATTER / scatter[span], 1 / _WIDEST_SPACING)
    number = np.append(0, np.cumsum(0.005 * (density[1:] + density[:-1]) / 2))
    return np.interp(np.arange(number[-1]), number, fine[span])


def _shared_out(
    mag: NDArray, grid: NDArray, counts: NDArray | int = 1
) -> NDArray[np.float64]:
    """Weights w such that Σ f(star) = w · f(grid), for a smooth f."""
    place = np.interp(mag, grid, np.arange(len(grid)))
    cell = place.astype(np.intp)
    u = place - cell
    moments = [np.bincount(cell, counts * u**power, len(grid)) for power in range(4)]
    shares = _CUBIC @ moments
    return np.sum([np.roll(shares[node], node - 1) for node in range(4)], axis=0)
