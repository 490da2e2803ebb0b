import numpy as np
import pandas as pd
import pytest

from firstrung.errors import InputError
from firstrung.simulate.galaxy import Camera, draw_galaxy
from firstrung.tip.repeats import repeated_rows

TRUTH = {"tip": 25.0, "alpha": 0.3, "beta": 0.6, "gamma": 0.3}
STARS = draw_galaxy(10_000, TRUTH, Camera(26.8), np.random.default_rng(0))


@pytest.mark.parametrize("digits", [1, 2, 3, 9])
@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("copies", [1, 2, 3])
def test_stars_alike_by_rounding_stay_and_copies_go(digits, columns, copies):
    stars = STARS.iloc[:, :columns].round(digits)
    table = pd.concat([stars] * copies).sample(frac=1, random_state=0)
    kept = table[~repeated_rows(table, "a")]
    assert sorted(kept["mag"]) == sorted(stars["mag"])


def test_an_overlap_is_dropped_or_refused_if_it_cannot_be_told():
    table = pd.concat([STARS, STARS[:3000]]).round(3)
    assert repeated_rows(table, "a").sum() == pytest.approx(3000, abs=100)
    with pytest.raises(InputError, match="rows repeat a star"):
        repeated_rows(table.round({"colour": 2}), "a")
