"""Eqs. 4 to 11 of Li et al. 2022 by adaptive quadrature: slow, and obviously right.

Shares nothing with the library. Only two steps are analytic, each a Gaussian integral:
over absolute magnitude, and over observed parallax.
"""

import math

import numpy as np
from scipy.integrate import quad
from scipy.special import log_ndtr, ndtr

LN_10 = math.log(10)


def smeared(mag, error, model):
    x = mag - model["tip"]
    a, g = model["alpha"] * LN_10, model["gamma"] * LN_10
    faint = a * x + (a * error) ** 2 / 2 + log_ndtr(x / error + a * error)
    bright = g * x + (g * error) ** 2 / 2 + log_ndtr(-x / error - g * error)
    return 10 ** model["beta"] * math.exp(faint) + math.exp(bright)


def stars_per_modulus(distance, sin_b, model):
    density = math.exp(-distance * sin_b / model["scale_height"])
    if "outer_height" in model:
        outer = math.exp(-distance * sin_b / model["outer_height"])
        density += model["outer_ratio"] * outer
    if "halo_slope" in model:
        halo = math.hypot(1, distance / 8.2) ** -model["halo_slope"]
        density += model["halo_ratio"] * halo * math.exp(-distance / 100)
    return distance**3 * density


def over_distance(chance, mag, star, model, parallaxes):
    """∫ dμ stars(μ) ψ(m − μ) chance(mean parallax); `parallaxes` are its features."""
    offset = model.get("parallax_offset", 0.0)

    def integrand(modulus):
        distance = 10 ** (modulus / 5 - 2)
        return (
            stars_per_modulus(distance, star["sin_b"], model)
            * smeared(mag - modulus, star["mag_error"], model)
            * chance(1 / distance + offset)
        )

    steps = np.array([-6, 0, 6])
    near = np.add.outer(parallaxes, steps * star["parallax_error"]).ravel() - offset
    points = [*(10 - 5 * np.log10(near[near > 1e-3])), 18, 21]
    points += [*(mag - model["tip"] + steps * star["mag_error"])]
    return quad(integrand, 2, 30, points=points, epsabs=0, epsrel=1e-8, limit=300)[0]


def log_likelihood(star, model, mag_range, abs_range=(-5, -3)):
    error = star["parallax_error"]

    def gaussian(mean):
        z = (star["parallax"] - mean) / error
        return math.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * error)

    def selected_at(mag):
        low, high = (10 ** ((limit - mag) / 5 + 2) for limit in abs_range)

        def between(mean):
            if mean < low:
                return ndtr((mean - low) / error) - ndtr((mean - high) / error)
            return ndtr((high - mean) / error) - ndtr((low - mean) / error)

        return over_distance(between, mag, star, model, [low, high])

    numerator = over_distance(gaussian, star["mag"], star, model, [star["parallax"]])
    return math.log(numerator / quad(selected_at, *mag_range, epsabs=0, epsrel=1e-8)[0])
