"""The populations' likelihood of one star, by plain sums over dense grids."""

import numpy as np
from scipy.special import expit
from scipy.stats import lognorm, norm

from firstrung.branch.gaia_colours import g_minus_i, g_minus_v


def _cells(low, high, count):
    return low + (high - low) * (np.arange(count) + 0.5) / count, (high - low) / count


def _stars_per_modulus(star, v, modulus):
    distance = 10 ** (0.2 * modulus - 2)
    z, flat = distance * star.sin_b, distance * np.sqrt(1 - star.sin_b**2)
    turn = np.radians(star.longitude)
    radius = np.hypot(8.2 - flat * np.cos(turn), flat * np.sin(turn))
    disc = np.exp(-z / v["scale_height"] - (radius - 8.2) / v["scale_length"])
    w = z / v["halo_flattening"]
    x, y = 8.2 - flat * np.cos(turn), flat * np.sin(turn)
    r = np.sqrt(radius**2 + w**2 - 2 * v["halo_tilt"] * x * w * star.north)
    halo = (r / 8.2) ** -v["halo_slope"] * np.exp(v["halo_dipole"] * y / r)
    halo *= v["halo_ratio"] * np.exp(-((distance / 100) ** 2))
    return {"disc": disc * distance**3, "halo": halo * distance**3}


def _colours(v, kind, x, error):
    below = x.clip(min=0)
    faint = v["colour_bend"] * x**2 - v[f"{kind}_colour_slope"] * x
    curve = np.where(x > 0, faint, -v["colour_slope_above"] * x)
    curve = curve + v["colour_step"] * expit(-1.7 * x / error)
    width = v[f"{kind}_colour_width"] * np.exp(-v["colour_narrowing"] * below)
    return lognorm(width, 0.6, (v[f"{kind}_colour"] - 0.6) * np.exp(curve))


def _luminosities(v, x, error):
    """The broken power law, convolved with the error of the magnitude."""
    total = 0
    for slope, height, side in ((v["alpha"], 10 ** v["beta"], 1), (v["gamma"], 1, -1)):
        rate = slope * np.log(10)
        whole = height * np.exp(rate * x + (rate * error) ** 2 / 2)
        total = total + whole * norm.cdf(side * (x / error + rate * error))
    return total


def ln_likelihood(star, v, selection, limits):
    error = star.parallax_error * v["error_scale"]

    def parallax(modulus):
        return norm(10 ** (2 - 0.2 * modulus) + v.get("parallax_offset", 0), error)

    x, step = _cells(-16, 6, 44_000)
    modulus = star.mag - v["tip"] - x
    light = _luminosities(v, x, star.mag_error) * parallax(modulus).pdf(star.parallax)
    density = step * sum(
        light * stars @ _colours(v, kind, x, star.mag_error).pdf(star.colour)
        for kind, stars in _stars_per_modulus(star, v, modulus).items()
    )

    x, step = _cells(-14, 6, 4000)
    mag, mag_step = _cells(*selection.mag_range, 150)
    mag = mag[:, None]
    modulus = mag - v["tip"] - x
    low, high = (10 ** (0.2 * (edge - mag) + 2) for edge in selection.abs_range)
    cuts = limits.parallax
    floor = max(cuts.least or 0, (cuts.least_ratio or 0) * star.parallax_error)
    low, high = (edge.clip(floor, cuts.greatest or np.inf) for edge in (low, high))
    light = parallax(modulus).cdf(high) - parallax(modulus).cdf(low)
    light *= _luminosities(v, x, star.mag_error)
    blue, red = limits.colour_range
    if limits.max_g_mag:
        bp_rp = np.linspace(0.5, 3.8, 2000)
        by_g = np.interp(limits.max_g_mag - mag, g_minus_i(bp_rp), bp_rp)
        red = (g_minus_i(by_g) - g_minus_v(by_g)).clip(blue, red)
    total = 0
    for kind, stars in _stars_per_modulus(star, v, modulus).items():
        colours = _colours(v, kind, x, star.mag_error)
        total += (light * stars * (colours.cdf(red) - colours.cdf(blue))).sum()
    return np.log(density / (total * step * mag_step))
