import numpy as np
import pytest

from firstrung.simulate.giants import (
    SELECTION,
    TRUTH,
    draw_population,
    redraw_giants,
    simulate_giants,
)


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
