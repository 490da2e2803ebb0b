"""Points that are each seen through a matrix of their own."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import special_ortho_group
from xd_oracle import (
    assert_same,
    em_step,
    in_order_of,
    pygmmis_step,
    random_view,
    unmoved,
)

from firstrung import XD, Mixture

SLOW = pytest.mark.slow
DISC_AND_HALO = Mixture(
    [0.9, 0.1],
    [[-10, -20, -7], [-10, -220, -7]],
    [[[1200, 150, 0], [150, 500, 0], [0, 0, 300]], np.diag([150, 100, 90]) ** 2],
)


@pytest.mark.parametrize(
    ("seen", "dimension"),
    [(2, 3), *(pytest.param(*shape, marks=SLOW) for shape in [(1, 2), (3, 2), (3, 6)])],
)
def test_step_and_scores_with_weights_and_missing_values(seen, dimension):
    mixture, values, noise, projection = random_view(seen, seen, dimension)
    generator = np.random.default_rng(0)
    weights, hidden = (
        generator.uniform(0, 3, 300),
        generator.random(values.shape) < 0.15,
    )
    values[hidden] = projection[hidden] = np.nan
    scores, expected = em_step(mixture, values, noise, weights, projection)
    fit = unmoved(mixture, values, noise, projection=projection)
    assert_allclose(
        fit.score_samples(values, noise, projection=projection), scores, atol=1e-9
    )
    for precision, tolerance in {"double": 1e-9, "single": 5e-5}.items():
        fit = XD(max_passes=1, precision=precision)
        fit.fit(values, noise, weights, projection, start=mixture)
        assert_same(fit.mixture_, expected, tolerance)
        mean = np.average(scores, weights=weights)
        assert fit.report_.log_likelihood == pytest.approx(mean, abs=tolerance)


@SLOW
def test_one_step_equals_pygmmis():
    mixture, values, noise, projection = random_view(0, 2, 2)
    expected = pygmmis_step(mixture, values, covar=noise, R=projection)
    fit = XD(max_passes=1, precision="double").fit(
        values, noise, projection=projection, start=mixture
    )
    assert_same(fit.mixture_, expected, 1e-9)


@pytest.mark.parametrize(
    ("seen", "known"),
    [(2, 2), pytest.param(1, 1, marks=SLOW), pytest.param(3, 2, marks=SLOW)],
)
def test_velocities_seen_in_projection_give_back_their_ellipsoids(seen, known):
    """Tangential, radial, or as Bovy's users give them: a zero with a huge error."""
    generator, count = np.random.default_rng(0), 60_000 // known**2
    projection = special_ortho_group.rvs(3, count, random_state=generator)[:, :seen]
    values = np.matvec(projection, DISC_AND_HALO.sample(count, generator))
    variances = generator.uniform(2, 20, values.shape) ** 2
    values = generator.normal(values, np.sqrt(variances))
    values[:, known:], variances[:, known:] = 0, 1e12
    found = XD(2).fit(values, variances, projection=projection).mixture_
    assert_same(in_order_of(found, DISC_AND_HALO), DISC_AND_HALO, 0.15)


def test_axes_of_very_unequal_size_are_each_found():
    generator = np.random.default_rng(0)
    truth = Mixture([1], [[1e4, -3, 0]], [np.diag([1e2, 1e-6, 1e6])])
    projection = np.eye(3)[generator.random((9000, 3)).argsort(axis=1)[:, :2]]
    values = np.matvec(projection, truth.sample(9000, generator))
    assert_same(XD().fit(values, projection=projection).mixture_, truth, 0.07)


@pytest.mark.parametrize("size", [1e-6, 1e7])
def test_an_axis_is_scaled_though_only_every_other_row_sees_it(size):
    truth = Mixture([1], [[0, 0, 0]], [size**2 * np.eye(3)])
    true, projection = truth.sample(10_000), np.eye(3)[[[0, 1], [1, 2]] * 5000]
    fit = XD().fit(np.matvec(projection, true), projection=projection)
    assert_allclose(fit.mixture_.frame()[1], size, rtol=0.04)
    true[::2, 1] = np.nan
    assert_allclose(XD().fit(true[:, :2]).mixture_.frame()[1], size, rtol=0.04)


def test_the_manuals_hipparcos_stars_have_the_moments_of_dehnen_and_binney():
    """Their (1998) deprojection is linear, and knows no Gaussians.

    A few stars of the halo would decide it, so both methods do without the fastest.
    """
    page, names = (Path(__file__).parents[2] / "docs/xd.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    slow = np.hypot(*names["values"].T) < 200
    values, errors, projection = (
        names[n][slow] for n in ("values", "errors", "projection")
    )
    rows, speeds = projection.reshape(-1, 3), values.ravel()

    def solve(design, data):
        """By least squares, with standard errors from the residuals."""
        inverse = np.linalg.pinv(design)
        misses = data - design @ inverse @ data
        return inverse @ data, np.linalg.norm(inverse * misses, axis=1)

    mean, mean_error = solve(rows, speeds)
    squares = (speeds - rows @ mean) ** 2 - errors.ravel() ** 2
    tensor, error = solve((rows[:, :, None] * rows[:, None]).reshape(-1, 9), squares)
    found = XD().fit(values, errors**2, projection=projection).mixture_
    assert (np.abs(found.means[0] - mean) < 3 * mean_error).all()
    assert (np.abs(found.covariances.ravel() - tensor) < 3 * error).all()
    for name in ("mean", "dispersion"):
        shown = ", ".join(f"{number:.0f}" for number in names[name])
        assert f"({shown})".replace("-", "−") in page
