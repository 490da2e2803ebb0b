import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.stats import kstest

from firstrung.branch.density import LAWS
from firstrung.branch.luminosity import luminosity_function
from firstrung.branch.mock_giants import TRUTH
from firstrung.branch.random_magnitudes import draw_magnitudes


def follows(sample, grid, density):
    cumulative = cumulative_trapezoid(density, grid, initial=0)
    return kstest(
        sample, lambda x: np.interp(x, grid, cumulative / cumulative[-1])
    ).pvalue


@pytest.mark.parametrize("limits", [(-6, -2), (-3, -1), (-7, -5)])
@pytest.mark.parametrize("slopes", [(0.3, 0.3), (0.0, 2.0), (0.9, 0.0)])
def test_magnitudes_follow_the_broken_power_law(limits, slopes):
    truth = TRUTH | dict(zip(("alpha", "gamma"), slopes, strict=True))
    mags = draw_magnitudes(20_000, truth, *limits, np.random.default_rng(0))
    grid = np.linspace(*limits, 40_001)
    assert follows(mags, grid, luminosity_function(grid, truth)) > 1e-3


@pytest.mark.parametrize("name", LAWS)
def test_each_law_draws_from_its_own_density(name):
    law = LAWS[name](*(parameter.start for parameter in LAWS[name].bounds()))
    distances = law.draw(np.full(20_000, 0.7), np.random.default_rng(0))
    grid = np.geomspace(0.01, 3000, 3000)
    density = np.array([law.density(distance, 0.7)[0] for distance in grid])
    assert follows(distances, grid, grid**2 * density) > 1e-3
