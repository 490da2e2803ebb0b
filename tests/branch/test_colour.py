import numpy as np
import pytest
from scipy.integrate import quad

from firstrung.branch.colour import ColourLaw

LAW = ColourLaw(1.7, slope=0.5, bend=0.08, slope_above=0.2, width=0.2, narrowing=0.3)


@pytest.mark.parametrize("below_tip", [-0.8, 0.0, 1.5])
def test_density_share_and_draws_are_one_distribution(below_tip):
    share = LAW.share_bluer(1.55, below_tip)
    assert quad(LAW.density, 0, 1.55, (below_tip,))[0] == pytest.approx(share, abs=1e-7)
    drawn = LAW.draw(np.full(40_000, below_tip), np.random.default_rng(0))
    assert (drawn < 1.55).mean() == pytest.approx(share, abs=0.01)


def test_the_branch_reddens_upwards_through_its_colour_at_the_tip():
    shares = LAW.share_bluer(1.7, [-1, 0, 1])
    assert shares[0] < shares[1] == pytest.approx(0.5)
    assert shares[2] > 0.99
    assert LAW.density(0.3, 0.0) == 0
