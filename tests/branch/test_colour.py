import numpy as np
import pytest
from scipy.integrate import quad

from firstrung.branch.colour import ColourLaw

LAW = ColourLaw(1.7, slope=0.5, bend=0.08, slope_above=0.2, width=0.2, narrowing=0.3)


def share_bluer(colour, below_tip):
    return quad(LAW.density, 0, colour, (below_tip,), points=[1.5])[0]


@pytest.mark.parametrize("below_tip", [-0.8, 0.0, 1.5])
def test_density_and_draws_are_one_distribution(below_tip):
    share = share_bluer(1.55, below_tip)
    assert share_bluer(30, below_tip) == pytest.approx(1)
    drawn = LAW.draw(np.full(40_000, below_tip), np.random.default_rng(0))
    assert (drawn < 1.55).mean() == pytest.approx(share, abs=0.01)


def test_the_branch_reddens_upwards_through_its_colour_at_the_tip():
    shares = [share_bluer(1.7, below_tip) for below_tip in (-1, 0, 1)]
    assert shares[0] < shares[1] == pytest.approx(0.5)
    assert shares[2] > 0.99
    assert LAW.density(0.3, 0.0) == 0
