"""What Gaia sees of a giant, so that mocks can be put through its G and colour cuts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.archives.criteria import Limits
from firstrung.branch.typical import MEAN_EXTINCTION

# A_G and E(BP−RP) in units of A_I, for a K giant.
G_EXTINCTION, REDDENING = 1.45, 0.75
# Over these, both of Riello et al.'s relations rise.
BP_RP = np.linspace(0.5, 3.8, 331)


def draw_colours(
    absolute_mag: ArrayLike, rng: np.random.Generator, tip: float
) -> NDArray[np.float64]:
    """Intrinsic BP−RP of giants of these M_I.

    Each star lies on a giant branch of its own metallicity. The branches fan out from
    the red clump to colours at the tip of 1.5 (metal-poor) to 3, with a median of 1.9.
    """
    below = np.asarray(absolute_mag) - tip
    at_tip = 1.45 + rng.gamma(2.0, 0.27, below.shape)
    # Above the tip the asymptotic branch reddens little more.
    fan = np.exp(-np.where(below > 0, 0.5 * below, 0.1 * below))
    return (0.95 + (at_tip - 0.95) * fan).clip(max=3.5)


def g_minus_i(bp_rp: NDArray) -> NDArray:
    """This and `g_minus_v` are the relations of Riello et al. (2021, A&A 649, A3)."""
    return np.polyval([-0.0991, 0.76, 0.01753], bp_rp)


def g_minus_v(bp_rp: NDArray) -> NDArray:
    return np.polyval([0.01426, -0.2156, 0.01424, -0.02704], bp_rp)


def v_minus_i(bp_rp: Any) -> NDArray:
    return g_minus_i(bp_rp) - g_minus_v(bp_rp)


def bp_minus_rp(colour: ArrayLike) -> NDArray:
    """The inverse of `v_minus_i`."""
    return np.interp(np.asarray(colour), v_minus_i(BP_RP), BP_RP)


def gaia_photometry(
    mag: ArrayLike,
    bp_rp: NDArray,
    rng: np.random.Generator,
    extinction: ArrayLike,
) -> tuple[NDArray, NDArray]:
    """Observed G and BP−RP, from true dust-free I and BP−RP, and A_I."""
    extinction = np.asarray(extinction)
    g_mag = mag + g_minus_i(bp_rp) + G_EXTINCTION * extinction
    return rng.normal(g_mag, 0.02), rng.normal(bp_rp + REDDENING * extinction, 0.005)


def passes_query(
    stars: Mapping[str, NDArray],
    rng: np.random.Generator,
    *,
    tip: float,
    max_g_mag: float = Limits().max_g_mag,
    min_bp_rp: float = Limits().min_bp_rp,
) -> NDArray[np.bool_]:
    """Which giants, given by `absolute_mag` and `distance` (kpc), the query returns."""
    mag = stars["absolute_mag"] + 5 * np.log10(stars["distance"]) + 10
    colour = draw_colours(stars["absolute_mag"], rng, tip)
    g_mag, bp_rp = gaia_photometry(mag, colour, rng, MEAN_EXTINCTION)
    return (g_mag <= max_g_mag) & (bp_rp >= min_bp_rp)
