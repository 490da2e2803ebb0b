"""Memberships, posteriors and conditionals, against the slow way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from xd_oracle import each_pair, random_problem, random_view, unmoved

from firstrung import InputError


@pytest.mark.parametrize("projected", [False, True])
def test_memberships_and_posteriors(projected):
    mixture, values, noise, projection = (
        random_view(1, 2, 3) if projected else (*random_problem(1, 2), None)
    )
    values[::5, 0] = values[::3, 1] = np.nan
    values[1] *= 100
    logs, means, spreads = each_pair(mixture, values, noise, projection)
    shares = softmax(logs, axis=1)
    mean = np.einsum("nk,nki->ni", shares, means)
    offsets = means - mean[:, None]
    spreads += offsets[..., :, None] * offsets[..., None, :]
    fit = unmoved(mixture, values, noise, projection=projection)
    found = fit.predict_proba(values, noise, projection=projection)
    assert_allclose(found, shares, atol=1e-9)
    assert (fit.predict(values, noise, projection=projection) == logs.argmax(1)).all()
    found = fit.posterior(values, noise, projection=projection)
    assert_allclose(found[0], mean, rtol=1e-8)
    assert_allclose(found[1], np.einsum("nk,nkij->nij", shares, spreads), rtol=1e-6)


def test_a_point_without_noise_is_where_it_is_seen():
    mixture, values, _ = random_problem(2, 2)
    means, covariances = unmoved(mixture, values).posterior(values)
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    assert_allclose(means, values)
    assert variances.min() >= 0 and (variances < 1e-12 * values.var(axis=0)).all()


def test_a_conditional_is_the_joint_density_over_the_marginal():
    mixture, values, noise = random_problem(3, 3)
    fit = unmoved(mixture, values, noise)
    values[:, [0, 2]], noise[:] = values[0, [0, 2]], noise[0]
    noise[:, 1] = noise[:, :, 1] = 0
    given = values[0] * [1, np.nan, 1]
    expected = fit.score_samples(values, noise) - fit.score([given], noise[:1])
    found = fit.condition(given, noise[0]).log_density(values[:, [1]])
    assert_allclose(found, expected, atol=1e-8)
    with pytest.raises(InputError, match="NaN on each axis"):
        fit.condition(values[0])
