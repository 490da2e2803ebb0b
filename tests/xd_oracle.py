"""Extreme Deconvolution and its posteriors, the slow and obvious way."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.special import logsumexp, ndtr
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
    errors = add_noise(generator, np.zeros(noise.shape[:2]), noise)
    return mixture, mixture.sample(points, generator) + errors, noise


def random_view(seed, seen, dimension, points=300):
    """A mixture, noisy values of `seen` random blends of its axes, and the blends."""
    generator = np.random.default_rng(seed)
    mixture, _, _ = random_problem(seed, dimension)
    projection = generator.normal(size=(points, seen, dimension)) / mixture.frame()[1]
    units = 10.0 ** generator.uniform(-2, 2, seen)
    noise = 0.2 * random_covariances(generator, points, seen) * np.outer(units, units)
    projection *= units[:, None]
    values = np.matvec(projection, mixture.sample(points, generator))
    return mixture, add_noise(generator, values, noise), noise, projection


def add_noise(generator, values, noise):
    roots = np.linalg.cholesky(noise)
    return values + np.matvec(roots, generator.normal(size=values.shape))


def each_pair(mixture, values, noise, projection=None):
    """For each point and component: ln (weight × density), and the true point's mean
    and covariance (Bovy et al. 2011, Eq. 16)."""
    count, dimension = len(values), mixture.dimension
    logs = np.empty((count, len(mixture)))
    means = np.empty((*logs.shape, dimension))
    spreads = np.empty((*means.shape, dimension))
    for n, (x, c) in enumerate(zip(values, noise, strict=True)):
        known = ~np.isnan(x)
        r = (np.eye(dimension) if projection is None else projection[n])[known]
        for k, (w, m, v) in enumerate(zip(*vars(mixture).values(), strict=True)):
            total, residual = r @ v @ r.T + c[np.ix_(known, known)], x[known] - r @ m
            gain = v @ r.T @ np.linalg.inv(total)
            chi_square = residual @ np.linalg.solve(total, residual)
            log_det = np.linalg.slogdet(2 * np.pi * total)[1]
            logs[n, k] = np.log(w) - (chi_square + log_det) / 2
            means[n, k], spreads[n, k] = m + gain @ residual, v - gain @ r @ v
    return logs, means, spreads


def em_step(mixture, values, noise, weights=None, projection=None, uniform=0.0):
    """Each point's ln p, and the next mixture (their Eq. 19).

    `uniform` is a background's density at each point, beside the mixture's own.
    """
    logs, means, spreads = each_pair(mixture, values, noise, projection)
    with np.errstate(divide="ignore"):
        scores = np.logaddexp(logsumexp(logs, axis=1), np.log(uniform))
    shares = np.exp(logs - scores[:, None])
    shares *= 1 if weights is None else weights[:, None]
    members = shares.sum(axis=0)
    shares /= members
    centres = np.einsum("nk,nki->ki", shares, means)
    offsets = means - centres
    spreads += offsets[..., :, None] * offsets[..., None, :]
    covariances = np.einsum("nk,nkij->kij", shares, spreads)
    return scores, Mixture(members, centres, (covariances + covariances.mT) / 2)


def scores_beyond_plane(mixture, values, noise, normal, edge):
    """ln p of points that are kept if normal · x > edge, each with its own exact Z."""
    totals = mixture.covariances + noise[:, None]
    offsets = values[:, None] - mixture.means
    squares = np.vecdot(offsets, np.linalg.solve(totals, offsets[..., None])[..., 0])
    densities = np.exp(-squares / 2) / np.sqrt(np.linalg.det(2 * np.pi * totals))
    kept = ndtr((mixture.means @ normal - edge) / np.sqrt(totals @ normal @ normal))
    return np.log(densities @ mixture.weights) - np.log(kept @ mixture.weights)


def pygmmis_fit(start, values, **options):
    import pygmmis

    model = pygmmis.GMM(len(start), start.dimension)
    model.amp[:], model.mean[:], model.covar[:] = vars(start).values()
    pygmmis.fit(model, values, init_method="none", **options)
    return Mixture(model.amp, model.mean, model.covar)


def pygmmis_step(start, values, **options):
    """Its step takes the scatter about the old means; this is about the new."""
    found = pygmmis_fit(start, values, maxiter=1, **options)
    shifts = found.means - start.means
    covariances = found.covariances - shifts[:, :, None] * shifts[:, None]
    return Mixture(found.weights, found.means, covariances)


def unmoved(mixture, *data, **settings):
    """An `XD` that holds just `mixture`."""
    from firstrung import XD

    everything = ["weights", "means", "covariances"]
    return XD(fixed=everything, precision="double").fit(
        *data, start=mixture, **settings
    )


def assert_same(found, expected, tolerance):
    """In units of each component's own widths."""
    widths = np.sqrt(np.diagonal(expected.covariances, axis1=1, axis2=2))
    unit = widths[:, :, None] * widths[:, None, :]
    assert_allclose(found.weights, expected.weights, rtol=tolerance)
    assert np.abs((found.means - expected.means) / widths).max() < tolerance
    assert np.abs((found.covariances - expected.covariances) / unit).max() < tolerance


def in_order_of(found, truth):
    """`found`, with each component in the place of the true one that is nearest."""
    order = np.linalg.norm(truth.means[:, None] - found.means, axis=2).argmin(axis=1)
    return Mixture(*(array[order] for array in vars(found).values()))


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
