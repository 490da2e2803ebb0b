import subprocess

import numpy as np
import pandas as pd
import pytest

from firstrung.archives.criteria import Match
from firstrung.numerics.sphere import angles, moved, unit_vectors
from firstrung.sample.crossmatch import crossmatch, nearest


def crowded(count, seed):
    """Stars and sources around both poles and the meridian, where boxes go wrong."""
    rng = np.random.default_rng(seed)
    centres = unit_vectors([0, 0, 0, 123], [90, -90, 0, 45])
    spread = np.radians(np.sqrt(count) / 3600)
    return [
        angles(rng.choice(centres, count) + rng.normal(0, spread, (count, 3)))
        for _ in range(2)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_trying_every_pair(seed):
    stars, sources = (unit_vectors(*positions) for positions in crowded(400, seed))
    stars[0], sources[0] = np.nan, np.nan
    apart = np.degrees(np.linalg.norm(stars[:, None] - sources, axis=-1)) * 3600
    apart = np.nan_to_num(apart, nan=np.inf)
    (matched,) = np.nonzero(apart.min(axis=1) <= 5)
    star, source, separation = nearest(stars, sources, 5)
    assert 100 < len(matched) < 400 and list(star) == list(matched)
    assert list(source) == list(apart.argmin(axis=1)[matched])
    assert separation == pytest.approx(apart.min(axis=1)[matched])


def test_barnards_star_is_moved_back_to_where_it_was():
    gaia = ([269.44850253], [4.73942005], [-801.551], [10362.394])
    then = np.ravel(angles(moved(*gaia, years=-16)))
    assert then == pytest.approx([269.45207696, 4.69336497], abs=0.2 / 3600)
    stars = pd.DataFrame(dict(zip(("ra", "dec", "pmra", "pmdec"), gaia, strict=True)))
    sources = pd.DataFrame(
        {"raj2000": [*gaia[0], then[0]], "dej2000": [*gaia[1], then[1]]}
    )
    sources[["rpmag", "ipmag", "e_rpmag", "e_ipmag"]] = 9.0, 7.5, 0.1, 0.1
    match = Match(apass_epoch=2000)
    found = crossmatch(stars.assign(source_id=2**62 + 1), sources, match)
    assert (found["source_id"][0], found["dej2000"][0]) == (2**62 + 1, then[1])


@pytest.mark.services
def test_it_agrees_with_stilts_pair_for_pair(tmp_path):
    positions = crowded(20_000, 5)
    for number, (ra, dec) in enumerate(positions, 1):
        table = pd.DataFrame({f"row{number}": range(len(ra)), "ra": ra, "dec": dec})
        table.to_csv(tmp_path / f"{number}.csv", index=False)
    command = "stilts tskymatch2 in1=1.csv in2=2.csv out=pairs.csv error=5 find=best1"
    columns = "ra1=ra dec1=dec ra2=ra dec2=dec"
    subprocess.run(f"{command} {columns}".split(), cwd=tmp_path, check=True)
    theirs = pd.read_csv(tmp_path / "pairs.csv").sort_values("row1")
    star, source, separation = nearest(*(unit_vectors(*p) for p in positions), 5)
    assert 10_000 < len(star) < 20_000
    assert list(star) == list(theirs["row1"]) and list(source) == list(theirs["row2"])
    assert separation == pytest.approx(theirs["Separation"].to_numpy(), abs=1e-6)


def test_ties_and_empty_tables():
    place, elsewhere = unit_vectors([10], [20]), unit_vectors(range(100), [0] * 100)
    assert list(nearest(place, np.vstack([elsewhere, place, place]), 5)[1]) == [100]
    assert not len(nearest(place, place[:0], 5)[0])
    assert not len(nearest(place[:0], place, 5)[0])
