import numpy as np
import pytest

from firstrung.simulate.giants import (
    SELECTION,
    TRUTH,
    redraw_giants,
    simulate_giants,
    simulate_populations,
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


def test_the_sky_has_a_near_red_disc_and_a_far_blue_halo():
    table = simulate_populations(4000, reddest=9, seed=1)
    assert table.equals(simulate_populations(4000, reddest=9, seed=1))
    disc, halo = (part.median() for _, part in table.groupby("is_halo"))
    assert disc.colour > halo.colour + 0.3
    assert halo.distance > 1.5 * disc.distance
    assert (np.cos(np.radians(table.l)) > 0).mean() > 0.65
    near = table[table.absolute_mag.between(-4, -3.6) & (table.distance < 4)]
    pulls = (near.parallax - 1 / near.distance) / near.parallax_error
    assert pulls.std() == pytest.approx(1.5, abs=0.2)
