"""Special functions as short polynomials, for use inside kernels.

A call to the C library's exp, log or erfc stops a loop from vectorising; these do
not. Their coefficients are Chebyshev interpolants, computed on import.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from firstrung.numerics.compiled import inline

LOG2_E = math.log2(math.e)
_LN_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_TAIL_SCALE = 4.0
_TAIL_END = 37.0


def _interpolant(
    function: Callable[[float], float], degree: int, low: float, high: float
) -> tuple[float, ...]:
    """Coefficients, highest power first."""
    series = Chebyshev.interpolate(np.vectorize(function), degree, (low, high))
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


def _tail_ratio(t: float) -> float:
    z = _TAIL_SCALE / t - _TAIL_SCALE
    return 0.5 * math.erfc(z / math.sqrt(2)) * math.exp(0.5 * z * z) / t


_EXP2 = _interpolant(math.exp2, 9, -0.5, 0.5)
_EXP2_SINGLE = tuple(map(np.float32, _interpolant(math.exp2, 5, -0.5, 0.5)))
_LOG = _interpolant(lambda s: 2 * math.atanh(s**0.5) / s**0.5, 6, 0.0, 0.0295)
_TAIL = _interpolant(_tail_ratio, 13, _TAIL_SCALE / (_TAIL_SCALE + _TAIL_END), 1.0)


@inline
def polynomial(x: Any, coefficients: tuple[Any, ...]) -> Any:
    total = coefficients[0]
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@inline
def _two_chains(x: float, coefficients: tuple[float, ...]) -> float:
    """A polynomial of odd degree. Its even and odd terms do not wait for each other."""
    square = x * x
    odd, even = coefficients[0], coefficients[1]
    for index in range(2, len(coefficients), 2):
        odd = odd * square + coefficients[index]
        even = even * square + coefficients[index + 1]
    return odd * x + even


@inline
def exp2(x: float) -> float:
    """2**x within 3e-14 of its value. x is clipped to ±1020, so never 0 or inf."""
    x = min(max(x, -1020.0), 1020.0)
    whole = np.rint(x)
    bits = np.int64((np.int64(np.int32(whole)) + 1023) << 52)
    return _two_chains(x - whole, _EXP2) * bits.view(np.float64)


@inline
def exp2_single(x: np.float32) -> np.float32:
    """2**x in single precision, within 3e-7 of its value. x is clipped to ±125."""
    return exp2_unclipped(min(max(x, np.float32(-125)), np.float32(125)))


@inline
def exp2_unclipped(x: np.float32) -> np.float32:
    """`exp2_single` for a caller that discards what it gives beyond ±125."""
    whole = np.rint(x)
    bits = np.int32((np.int32(whole) + 127) << 23)
    return polynomial(x - whole, _EXP2_SINGLE) * bits.view(np.float32)


@inline
def exp(x: float) -> float:
    return exp2(x * LOG2_E)


@inline
def log(x: float) -> float:
    """ln x within 1e-13, for a positive, finite, normal x."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    return np.int32(exponent) * _LN_2 + s * polynomial(s * s, _LOG)


@inline
def tail_ratio(z: float) -> float:
    """Φ(−z) exp(z²/2) within 1e-9 of its value, for 0 ≤ z ≤ 37; within 1e-3 beyond."""
    t = _TAIL_SCALE / (_TAIL_SCALE + z)
    return t * _two_chains(t, _TAIL)
