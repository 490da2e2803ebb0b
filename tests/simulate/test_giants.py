import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.stats import kstest

from firstrung.branch.density import LAWS
from firstrung.branch.luminosity import luminosity_function
from firstrung.branch.random_magnitudes import draw_magnitudes
from firstrung.simulate.giants import (
    SELECTION,
    TRUTH,
    draw_population,
    redraw_giants,
    simulate_giants,
)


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


def test_a_sample_is_selected_seeded_and_marked():
    table = simulate_giants(500, seed=3)
    assert SELECTION.contains(table.mag, table.parallax).all()
    assert table.equals(simulate_giants(500, seed=3))
    assert not table.equals(simulate_giants(500, seed=4))
    assert table.attrs["simulated"]


def test_parallax_errors_can_follow_magnitude():
    design = simulate_giants(300).assign(parallax_error=0.02)
    table = redraw_giants(design, TRUTH, selection=SELECTION, error_trend=-0.05)
    trend, level = np.polyfit(table.mag - 10.15, np.log10(table.parallax_error), 1)
    assert (trend, 10**level) == pytest.approx((-0.05, 0.02))


def test_a_population_keeps_to_its_limits():
    rng = np.random.default_rng(0)
    stars = draw_population(1000, TRUTH, mag_range=(8, 12), abs_range=(-8, 0), rng=rng)
    assert len(stars) == 1000
    assert (stars.absolute_mag + 5 * np.log10(stars.distance) + 10).between(8, 12).all()
    assert stars.sin_b.between(0.587, 1).all()
