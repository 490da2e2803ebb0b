"""The default prior's fast sums, beside plain ones on a fine grid."""

from dataclasses import replace

import numpy as np
import pytest
from gaia_sky import gaia_cone
from numpy.testing import assert_allclose
from scipy.stats import kstest, multivariate_normal, norm

from firstrung import apply_prior, denoise_table, fit_prior, posterior_pdf
from firstrung.denoise.posterior.conditional import posteriors
from firstrung.denoise.prior.conditional.groups import find_groups
from firstrung.denoise.prior.conditional.likelihood import LogNormals, likelihood
from firstrung.denoise.prior.conditional.model import Prediction
from firstrung.denoise.prior.conditional.network import Network
from firstrung.sample.parallax_cuts import ParallaxCuts

LN_PARALLAX = np.linspace(-9, 5, 40_001)[:, None]
GRID = np.exp(LN_PARALLAX)


@pytest.fixture(scope="module")
def stars():
    """Priors of two log-normals, and parallaxes from S/N −2 to 200."""
    rng, count = np.random.default_rng(0), 60
    weights = rng.dirichlet([2, 2], count).T
    means, widths = (
        rng.normal(-0.5, 0.8, (2, count)),
        rng.uniform(0.03, 0.6, (2, count)),
    )
    error = np.geomspace(0.01, 2, count)
    parallax = rng.normal(rng.lognormal(means[0], widths[0]), error)
    arrays = np.float32([weights, means, widths])
    return LogNormals(*arrays), np.float32(parallax), np.float32(error)


def noise(function, value, error):
    return 0.96 * function(value, GRID, error / 1.1) + 0.04 * function(
        value, GRID, 2.5 * error / 1.1
    )


def on_grid(prior):
    parts = zip(*prior, strict=True)
    return sum(w * norm.pdf(LN_PARALLAX, m, s) for w, m, s in parts) * 14 / 40_000


def plain_log_likelihood(prior, parallax, error, edges):
    density, kept = on_grid(prior), 1.0
    if edges is not None:
        below = [noise(norm.cdf, edge, error) for edge in edges]
        kept = (density * (below[0] - below[1] + below[2])).sum(axis=0)
    return np.log((density * noise(norm.pdf, parallax, error)).sum(axis=0) / kept)


@pytest.mark.parametrize(
    "cuts", [None, ParallaxCuts(0, 2), ParallaxCuts(least_ratio=1, keeps_negative=True)]
)
def test_the_likelihood_and_its_slopes(stars, cuts):
    prior, parallax, error = stars
    edges = cuts and np.float32(cuts.edges(error))
    fast = likelihood(prior, parallax, error, edges)
    exact = plain_log_likelihood(prior, parallax, error, edges)
    assert_allclose(fast.log, exact, atol=0.06)
    assert np.abs(fast.log - exact).mean() < 0.01
    first = np.array([[1e-3], [0]])
    moved = {
        "by_weight": (prior._replace(weights=prior.weights * np.exp(first)), 1),
        "by_mean": (prior._replace(means=prior.means + first), prior.widths[0]),
        "by_width": (prior._replace(widths=prior.widths * np.exp(first)), 1),
    }
    for name, (other, unit) in moved.items():
        slope = (plain_log_likelihood(other, parallax, error, edges) - exact) / 1e-3
        assert_allclose(getattr(fast, name)[0] * unit, slope * unit, atol=0.1, rtol=0.1)
    slope = (plain_log_likelihood(prior, parallax, error * 1.001, edges) - exact) / 1e-3
    assert_allclose(fast.by_error, slope, atol=0.05)


def test_posterior_moments(stars):
    prior, parallax, error = stars
    posterior = on_grid(prior) * noise(norm.pdf, parallax, error)
    posterior /= posterior.sum(axis=0)
    mean = (posterior * GRID).sum(axis=0)
    std = np.sqrt((posterior * (GRID - mean) ** 2).sum(axis=0))
    ((_, _, moments),) = posteriors(Prediction(prior, error), parallax, 0 * error)
    assert_allclose((moments[:, 0] - mean) / std, 0, atol=0.03)
    assert_allclose(moments[:, 1], std, rtol=0.03)


@pytest.mark.parametrize("apparent", [0.05, 0.2, 2.0])
def test_the_shared_error_widens_a_sure_parallax(apparent):
    prior = LogNormals(*np.float32([1, np.log(apparent), 0.005])[:, None, None])
    one = np.array([apparent])
    ((_, _, moments),) = posteriors(Prediction(prior, one), one, np.array([0.02]))
    exact = norm.pdf(apparent, GRID, np.hypot(0.02, 0.005 * apparent)) * GRID
    mean = np.average(GRID, weights=exact)
    std = np.sqrt(np.average((GRID - mean) ** 2, weights=exact))
    assert abs(moments[0, 0] - mean) < 0.35 * std
    assert moments[0, 1] == pytest.approx(std, rel=0.05)


def test_quantiles_densities_and_samples_are_of_one_posterior():
    cone = gaia_cone(500, 100)
    prior, few = fit_prior(cone), cone.iloc[[0, 150, 300, 450]]
    grid = np.geomspace(1e-3, 100, 20_001)
    pdfs, results = posterior_pdf(few, prior, grid), apply_prior(few, prior)
    cdfs = np.cumsum(pdfs * np.gradient(grid), axis=1)
    draws = denoise_table(few, prior=prior, samples=500).table.filter(like="_sample_")
    for row, (pdf, cdf) in enumerate(zip(pdfs, cdfs, strict=True)):
        result = results.iloc[row]
        levels = np.interp(list(result.filter(like="parallax_q")), grid, cdf)
        assert_allclose(levels, [0.025, 0.16, 0.5, 0.84, 0.975], atol=2e-3)
        assert np.trapezoid(pdf * grid, grid) == pytest.approx(
            result["parallax_mean"], rel=1e-3
        )
        assert kstest(np.interp(draws.iloc[row], grid, cdf), "uniform").pvalue > 1e-3
    assert not posterior_pdf(few, prior, [-1.0, 0.0]).any()


def test_the_networks_gradient():
    rng = np.random.default_rng(0)
    network = Network.random(4, 3, rng)
    inputs, pulls = (
        np.float32(rng.normal(size=(4, 20))),
        np.float32(rng.normal(size=(3, 20))),
    )
    slopes = network.backward(network.forward(inputs), pulls)
    for (name, weights), slope in zip(vars(network).items(), slopes, strict=True):
        step = 1e-3 * rng.normal(size=weights.shape)
        up, down = (
            replace(network, **{name: weights + sign * step}).forward(inputs).outputs
            for sign in (1, -1)
        )
        assert ((up - down) * pulls).sum() / 2 == pytest.approx(
            (slope * step).sum(), rel=0.01
        )


def test_small_groups_are_found_and_their_odds_are_the_mixtures():
    rng = np.random.default_rng(1)
    field = rng.normal(0, [4, 4, 20, 10], (3000, 4))
    centres = rng.normal(0, [3, 3, 15, 8], (10, 4))
    points = np.vstack([rng.normal(centres.repeat(12, axis=0), 0.1), field])
    variances = np.tile([0.003, 0.003, 0, 0], (len(points), 1))
    assert find_groups(field, variances[120:], 16, seed=0) is None
    groups = find_groups(points, variances, 16, seed=0)
    group, odds = groups.membership(points, variances)
    assert groups.count == 10 and (odds[:120] > 0).mean() > 0.98
    assert len(set(zip(group[:120], np.arange(120) // 12, strict=True))) == 10

    edge = points[:120] + 0.3
    parts = zip(groups.weights, groups.means, groups.covariances, strict=True)
    each = np.array(
        [
            w * multivariate_normal(m, c + np.diag(variances[0])).pdf(edge)
            for w, m, c in parts
        ]
    )
    expected = np.log(each[:10].sum(axis=0) / each[10:].sum(axis=0)).clip(-30, 3.5)
    assert_allclose(groups.membership(edge, variances[:120])[1], expected, atol=1e-3)
