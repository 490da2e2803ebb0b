"""A deep cone as Gaia sees it, drawn forward from no model that the library fits."""

import numpy as np
import pandas as pd

CLUSTER_DISTANCE = 6.0  # kpc


def gaia_cone(count, members=0, seed=0, understated=1.15):
    """Dwarfs and giants of a disc, to G = 20.5, and `members` of a cluster.

    As in Gaia, the quoted errors are too small, and all parallaxes share one more.
    """
    rng = np.random.default_rng(seed)
    size = 12 * count + 40 * members + 100
    member = np.arange(size) < 40 * members
    distance = np.where(member, CLUSTER_DISTANCE, rng.gamma(3, 0.9, size))
    giant = rng.random(size) < 0.05
    absolute = np.where(giant, rng.normal(1, 1, size), rng.triangular(2, 9, 13, size))
    colour = np.where(giant, 1.2 - 0.1 * absolute, 0.2 + 0.02 * absolute**2)
    g_mag = absolute + 5 * np.log10(distance) + 10
    error = (0.015 + 0.5 * 10 ** (0.3 * (g_mag - 20))) * rng.uniform(0.8, 1.25, size)
    velocity = rng.standard_t(6, (2, size)) * [[35], [22]] + [[-20], [-7]]
    velocity[:, member] = rng.normal([[-150], [90]], 3, (2, member.sum()))
    offsets = rng.uniform(-0.5, 0.5, (2, size))
    offsets[:, member] = rng.laplace(0, 0.04, (2, member.sum()))
    noise = understated * error * rng.standard_normal((3, size))
    pmra, pmdec = velocity / (4.74 * distance) + noise[:2]
    stars = pd.DataFrame(
        {
            "ra": (359.9 + offsets[0]) % 360,
            "dec": 30 + offsets[1],
            "parallax": 1 / distance + noise[2] + rng.choice([-0.015, 0.015]),
            "parallax_error": error,
            "pmra": pmra,
            "pmdec": pmdec,
            "phot_g_mean_mag": g_mag,
            "bp_rp": colour
            + 0.05 * np.minimum(distance, 4)
            + rng.normal(0, 0.08, size),
            "true_parallax": 1 / distance,
            "member": member,
        }
    ).query("phot_g_mean_mag < 20.5")
    parts = stars[stars["member"]][:members], stars[~stars["member"]][:count]
    return pd.concat(parts, ignore_index=True)


def modulus_errors(stars):
    return 5 * np.log10(stars["true_parallax"] * stars["distance_q50"] / 1000)
