"""The stars of a simulated high-latitude sky, as they truly are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from firstrung.branch.gaia_colours import bp_minus_rp, v_minus_i
from firstrung.numerics.sphere import TO_GALACTIC, angles, moved, unit_vectors
from firstrung.simulate.giants import SELECTION
from firstrung.simulate.milky_way import draw_giants
from firstrung.simulate.sfd import true_reddening

# The sky reaches beyond each of the paper's cuts, so that stars scatter both ways.
_REACH: dict[str, Any] = {
    "mag_range": (7.2, 12.6),
    "faintest": -1.0,
    "sin_b_min": float(np.sin(np.radians(35))),
}
_YIELD = 0.68  # The share of the giants in the window that the catalogues let through.
_DWARFS = 3  # For each giant of the final sample.
_COMPANIONS = 0.01  # The share of dwarfs that have a twin too close for APASS.
_AU_PER_YEAR = 4.74  # km/s


def draw_sky(
    n_giants: int, truth: Mapping[str, float], rng: np.random.Generator
) -> pd.DataFrame:
    """Giants and red dwarfs, of which the paper's recipe keeps about `n_giants`.

    Columns: source_id, ra and dec (at 2016.0), pmra, pmdec, l, b, distance (kpc),
    absolute_mag, mag (I), bp_rp and colour (V−I), all free of dust; reddening, which
    lies in front of every star; and is_companion.
    """
    parts = [_giants(n_giants, truth, rng), _dwarfs(_DWARFS * n_giants, rng)]
    stars = pd.concat(parts, ignore_index=True)
    size = len(stars)
    stars["b"] = np.degrees(np.arcsin(stars.pop("sin_b"))) * rng.choice([-1, 1], size)
    stars["ra"], stars["dec"] = angles(
        unit_vectors(stars["l"], stars["b"]) @ TO_GALACTIC
    )
    speed = stars.pop("speed") / _AU_PER_YEAR / stars["distance"]
    stars["pmra"], stars["pmdec"] = rng.normal(0, speed, (2, size))
    stars["mag"] = stars["absolute_mag"] + 5 * np.log10(stars["distance"]) + 10
    stars["colour"] = v_minus_i(stars["bp_rp"])
    stars["reddening"] = true_reddening(stars["l"], stars["b"])
    # Like Gaia's, these are too large for a float. Companions take the odd numbers.
    stars["source_id"] = 2 * (2**52 + rng.choice(3 * 2**60, size, replace=False))
    stars["is_companion"] = False

    twins = stars.iloc[size - max(1, int(_COMPANIONS * len(parts[1]))) :].copy()
    east, north = rng.normal(0, 1200, (2, len(twins)))  # mas
    twins["ra"], twins["dec"] = angles(
        moved(twins["ra"], twins["dec"], east, north, years=1)
    )
    twins = twins.assign(source_id=twins["source_id"] + 1, is_companion=True)
    return pd.concat([stars, twins]).sort_values("source_id", ignore_index=True)


def _giants(
    n_giants: int, truth: Mapping[str, float], rng: np.random.Generator
) -> pd.DataFrame:
    pilot = draw_giants(4000, truth, **_REACH, rng=rng)
    share = max(SELECTION.contains(pilot["mag"], 1 / pilot["distance"]).mean(), 0.01)
    giants = draw_giants(round(n_giants / share / _YIELD), truth, **_REACH, rng=rng)
    speed = np.where(giants.pop("is_halo"), 150.0, 60.0)
    return giants.assign(bp_rp=bp_minus_rp(giants["colour"]), speed=speed)


def _dwarfs(count: int, rng: np.random.Generator) -> pd.DataFrame:
    bp_rp = (1.15 + rng.exponential(0.5, count)).clip(max=3.3)
    absolute = rng.normal(2.6 + 2.4 * bp_rp, 0.25)
    # In uniform space, the counts rise by 0.6 dex a magnitude.
    mag = _REACH["mag_range"][1] + np.log10(1 - rng.random(count)) / 0.6
    return pd.DataFrame(
        {
            "absolute_mag": absolute,
            "distance": 10 ** (0.2 * (mag - absolute) - 2),
            "sin_b": rng.uniform(_REACH["sin_b_min"], 1, count),
            "l": rng.uniform(0, 360, count),
            "bp_rp": bp_rp,
            "speed": 30.0,
        }
    )
