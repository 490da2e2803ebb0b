"""The galaxy likelihood as it is defined: the slow twin of the fast one."""

import numpy as np
from scipy.integrate import quad
from scipy.special import ndtr


def direct_log_likelihood(mag, window, response, values):
    """Each star's ln L."""
    tip = values["tip"]

    def integral(chance, near):
        def integrand(true):
            completeness, bias, scatter = response.at(true)
            x = true - tip
            power = (
                values["alpha"] * x + values["beta"] if x > 0 else values["gamma"] * x
            )
            return 10**power * completeness * chance(true + bias, scatter)

        breaks = [tip, *(m + step for m in near for step in (-0.15, 0, 0.15))]
        ends = window[0] - 3, window[1] + 3
        return quad(integrand, *ends, points=breaks, epsabs=0, epsrel=1e-5, limit=200)[
            0
        ]

    def density(m):
        return lambda mean, s: (
            np.exp(-0.5 * ((m - mean) / s) ** 2) / (s * np.sqrt(2 * np.pi))
        )

    def inside(mean, s):
        return ndtr((window[1] - mean) / s) - ndtr((window[0] - mean) / s)

    return np.log([integral(density(m), [m]) for m in mag]) - np.log(
        integral(inside, window)
    )
