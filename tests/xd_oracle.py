"""Extreme Deconvolution and its posteriors, the slow and obvious way."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from firstrung.xd.mixture import Mixture


def random_covariances(generator, count, dimension):
    roots = generator.normal(size=(count, dimension, dimension + 2))
    return roots @ roots.mT / (dimension + 2)


def random_problem(seed, dimension, points=300, components=3):
    """A mixture on very unequal axes, noisy draws from it, and their covariances."""
    generator = np.random.default_rng(seed)
    scale = 10.0 ** generator.uniform(-2, 3, dimension)
    mixture = Mixture(
        generator.uniform(0.2, 1, components),
        generator.normal(0, 2, (components, dimension)),
        random_covariances(generator, components, dimension),
    ).transformed(scale, 3 * scale)
    noise = random_covariances(generator, points, dimension) * np.outer(scale, scale)
    noise *= generator.uniform(0.01, 1, (points, 1, 1))
    errors = np.matvec(
        np.linalg.cholesky(noise), generator.normal(size=noise.shape[:2])
    )
    return mixture, mixture.sample(points, generator) + errors, noise


def em_step(mixture, values, noise, weights=None):
    """Each point's ln p, and the next mixture (Bovy et al. 2011, Eqs. 16 and 19)."""
    count, dimension = values.shape
    logs = np.empty((count, len(mixture)))
    means = np.empty((*logs.shape, dimension))
    spreads = np.empty((*means.shape, dimension))
    for n, (x, c) in enumerate(zip(values, noise, strict=True)):
        known = ~np.isnan(x)
        for k, (w, m, v) in enumerate(zip(*vars(mixture).values(), strict=True)):
            total, residual = (v + c)[np.ix_(known, known)], (x - m)[known]
            gain = v[:, known] @ np.linalg.inv(total)
            chi_square = residual @ np.linalg.solve(total, residual)
            log_det = np.linalg.slogdet(2 * np.pi * total)[1]
            logs[n, k] = np.log(w) - (chi_square + log_det) / 2
            means[n, k], spreads[n, k] = m + gain @ residual, v - gain @ v[known]
    scores = logsumexp(logs, axis=1)
    shares = np.exp(logs - scores[:, None])
    shares *= 1 if weights is None else weights[:, None]
    members = shares.sum(axis=0)
    shares /= members
    centres = np.einsum("nk,nki->ki", shares, means)
    offsets = means - centres
    spreads += offsets[..., :, None] * offsets[..., None, :]
    covariances = np.einsum("nk,nkij->kij", shares, spreads)
    return scores, Mixture(members, centres, (covariances + covariances.mT) / 2)


def posterior_on_grid(mixture, star, grid):
    """The paper's posterior of one star: prior times likelihood, normalised."""
    points = np.column_stack(
        [np.full(len(grid), star.colour), grid * 10 ** (star.mag / 5)]
    )
    blur = np.diag([star.colour_error**2, 0])
    terms = [
        np.log(w) + multivariate_normal(m, v + blur).logpdf(points)
        for w, m, v in zip(*vars(mixture).values(), strict=True)
    ]
    logs = (
        logsumexp(terms, axis=0)
        - ((grid - star.parallax) / star.parallax_error) ** 2 / 2
    )
    pdf = np.exp(logs - logs.max())
    return pdf / np.trapezoid(pdf, grid)


# Hot dwarfs, cool dwarfs and clump giants, in colour and y.
THREE_KINDS = Mixture(
    [0.5, 0.2, 0.3],
    [[0.3, 400], [0.65, 1100], [0.65, 70]],
    [[[0.01, 6], [6, 8000]], [[0.01, 15], [15, 30000]], [[0.005, -0.2], [-0.2, 100]]],
)


def simple_stars(count, seed=0, mag_error=0.02, parallax_error=(0.2, 0.8)):
    """Stars of `THREE_KINDS`, observed in J and Ks with independent errors."""
    generator = np.random.default_rng(seed)
    colour, y = THREE_KINDS.sample(count, generator).T
    mag = generator.uniform(8, 12, count)
    truth = np.abs(y) / 10 ** (mag / 5)
    error = generator.uniform(*parallax_error, count)
    j, ks = generator.normal(0, mag_error, (2, count))
    stars = pd.DataFrame(
        {
            "source_id": 2**60 + np.arange(count),
            "parallax": generator.normal(truth, error),
            "parallax_error": error,
            "mag": mag + j,
            "mag_error": mag_error,
            "colour": colour + j - ks,
            "colour_error": np.sqrt(2) * mag_error,
            "true_parallax": truth,
        }
    )
    stars.attrs["bands"] = {"mag": "J", "colour": "J-Ks"}
    return stars


def coverage(results, truth):
    """The shares of `truth` within the 68% and the 95% intervals."""
    ends = (("q16", "q84"), ("q025", "q975"))
    return [
        truth.between(results[f"parallax_{low}"], results[f"parallax_{high}"]).mean()
        for low, high in ends
    ]
