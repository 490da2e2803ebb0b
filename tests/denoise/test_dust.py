from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from firstrung.denoise import dust
from firstrung.denoise.dereddening import (
    dereddened,
    extinction_ratios,
    flag_unmapped,
)
from firstrung.denoise.dust import iterate_dust
from firstrung.denoise.dust.bayestar import SightLines, read_dust_map
from firstrung.denoise.learning import fitted
from firstrung.denoise.posterior.summaries import distance_quantile
from firstrung.denoise.settings import Options
from firstrung.denoise.steps import apply_prior, fit_prior
from firstrung.errors import InputError
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import draw_stars

SMALL = {"components": 4, "rounds": 3, "paper": True}


@pytest.fixture(scope="module")
def map_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("dust") / "map.h5"
    write_bayestar(path, nside=8)
    return path


@pytest.fixture(scope="module")
def stars():
    return draw_stars(1000, dust=True)


def denoised(solution):
    results = apply_prior(dereddened(solution.stars), solution.prior)
    return solution.stars.join(flag_unmapped(results, solution.stars))


def coverage(table, low, high):
    ends = table[f"parallax_{low}"], table[f"parallax_{high}"]
    return table["true_parallax"].between(*ends)[ends[0].notna()].mean()


def test_it_equals_the_papers_recipe_written_out(stars, map_path):
    from astropy.coordinates import SkyCoord

    query = read_dust_map(map_path).query
    position = SkyCoord(stars["ra"], stars["dec"], unit="deg")
    inside = stars[np.isfinite(query(position, mode="median")[:, 0])]
    options = Options(components=4, paper=True)
    table, prior = inside, fitted(inside, options)
    for _ in range(3):
        distance = distance_quantile(table, prior, 0.05, window=(0.01, 100))
        places = SkyCoord(
            table["ra"], table["dec"], distance, unit=("deg", "deg", "pc")
        )
        reddening = query(places, mode="median").astype(float)
        table = inside.assign(
            mag=inside["mag"] - 0.709 * reddening,
            colour=inside["colour"] - (0.709 - 0.302) * reddening,
        )
        prior = fitted(table, options, prior)
    found = iterate_dust(stars, map_path, **SMALL)
    for name in ("mag", "colour"):
        corrected = found.stars[f"{name}_dereddened"].dropna()
        np.testing.assert_allclose(corrected, table[name], atol=1e-6)
    np.testing.assert_allclose(
        found.prior.mixture.means, prior.mixture.means, rtol=1e-4
    )


@pytest.mark.parametrize("name", ["rounds", "dust_rounds"])
def test_either_name_sets_the_number_of_rounds(stars, map_path, name):
    solution = iterate_dust(stars, map_path, components=4, paper=True, **{name: 2})
    assert solution.rounds["round"].tolist() == [1, 2]


def test_it_converges_on_the_true_dust_from_below(map_path):
    solution = iterate_dust(stars := draw_stars(4000, dust=True), map_path)
    assert solution.rounds["round"].tolist() == list(range(1, 11))
    assert solution.rounds["rms_mismatch"].iloc[-1] < 0.003
    table = (
        denoised(solution).join(stars.filter(like="true")).dropna(subset="reddening")
    )
    assert 0.7 < table["reddening"].sum() / table["true_reddening"].sum() < 1
    left = (table["colour_dereddened"] - table["true_colour"]).mean()
    assert left < 0.3 * (table["colour"] - table["true_colour"]).mean()


def test_damping_settles_the_stars_that_would_swing_for_ever(map_path):
    stars, prior = (
        draw_stars(8000, dust=True),
        replace(
            fit_prior(draw_stars(8000), components=16, paper=True), dereddened=True
        ),
    )
    plain, damped = (
        iterate_dust(stars, map_path, prior=prior, paper=choice)
        for choice in (True, False)
    )
    assert plain.rounds["largest_mismatch"].iloc[-1] > 0.1
    assert damped.rounds["largest_mismatch"].iloc[-1] < 0.02
    apart = (plain.stars["reddening"] - damped.stars["reddening"]).abs()
    assert apart.quantile(0.99) < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "paper"), [(11, True), (12, True), (13, False)])
def test_intervals_cover_the_truth_after_ten_rounds(tmp_path, seed, paper):
    write_bayestar(tmp_path / "map.h5", seed)
    stars = draw_stars(60_000 if paper else 20_000, seed, dust=True)
    table = denoised(iterate_dust(stars, tmp_path / "map.h5", seed=seed, paper=paper))
    table = table.join(stars["true_parallax"])
    assert coverage(table, "q16", "q84") == pytest.approx(0.68, abs=0.02)
    assert coverage(table, "q025", "q975") == pytest.approx(0.95, abs=0.02)


def test_every_row_stays_with_its_reason(stars, map_path):
    stars = stars.sort_values("dec", ascending=False, ignore_index=True)
    stars.loc[0, "ra"], stars.loc[1, "parallax"] = np.nan, np.nan
    stars.loc[2, ["parallax", "parallax_error"]] = -50, 0.3
    table = denoised(iterate_dust(stars, map_path, **SMALL))
    pd.testing.assert_frame_equal(
        table[["source_id", "mag"]], stars[["source_id", "mag"]]
    )
    assert table["flag"][:2].tolist() == ["no_position", "missing_parallax"]
    assert table["flag"][2] not in ("", "outside_dust_map")
    south = table[table["dec"] < -40]
    assert (south["flag"] == "outside_dust_map").all()
    assert south["parallax_mean"].isna().all()
    assert table.query("dec > -20")["parallax_mean"][3:].notna().all()


def test_a_stored_prior_is_held_fixed_on_real_sight_lines(stars, data):
    import healpy
    from astropy.coordinates import SkyCoord

    dust_map = read_dust_map(data / "dust/bayestar15_mini.h5")
    angles = healpy.pix2ang(512, [1519628, 1682090, 259568], nest=True, lonlat=True)
    places = SkyCoord(*angles, unit="deg", frame="galactic").icrs
    few = stars[:3].assign(ra=places.ra.deg, dec=places.dec.deg)
    prior = replace(
        fit_prior(draw_stars(2000), components=8, paper=True), dereddened=True
    )
    solution = iterate_dust(few, dust_map, prior=prior)
    assert solution.prior.mixture is prior.mixture
    near = distance_quantile(dereddened(solution.stars), prior, 0.05)
    expected = dust_map.reddening(
        SightLines.towards(places.ra.deg, places.dec.deg), near
    )
    assert expected.max() > 0.01
    np.testing.assert_allclose(solution.stars["reddening"], expected, atol=1e-4)


@pytest.fixture
def interrupted(stars, map_path, tmp_path, monkeypatch):
    """A checkpoint left after two of three rounds, and a list of the fits since."""
    fits = []

    def counted(stars, options, start):
        fits.append(start is not None)
        if len(fits) == 4 and not done:
            raise KeyboardInterrupt
        return fitted(stars, options, start)

    monkeypatch.setattr(dust, "fitted", counted)
    done = False
    with pytest.raises(KeyboardInterrupt):
        iterate_dust(stars, map_path, checkpoint=tmp_path / "state", **SMALL)
    assert fits == [False, True, True, True]  # Each round starts warm.
    done = True
    fits.clear()
    return tmp_path / "state", fits


def test_it_resumes_to_the_same_result(stars, map_path, interrupted):
    checkpoint, fits = interrupted
    resumed = iterate_dust(stars, map_path, checkpoint=checkpoint, **SMALL)
    assert len(fits) == 1
    whole = iterate_dust(stars, map_path, **SMALL)
    pd.testing.assert_frame_equal(denoised(resumed), denoised(whole), check_exact=True)
    pd.testing.assert_frame_equal(resumed.rounds, whole.rounds, check_exact=True)


@pytest.mark.parametrize(
    "change",
    [
        *("stars", "order", "map", "code", "cut off"),
        {"seed": 5},
        {"quantile": 0.5},
        {"error_scale": 1.1},
        {"extinction": {"mag": 0.723}},
    ],
    ids=str,
)
def test_a_stale_checkpoint_is_not_used(
    stars, map_path, interrupted, change, tmp_path, monkeypatch
):
    checkpoint, fits = interrupted
    if change == "stars":
        stars = stars.assign(mag=stars["mag"] + 1e-9 * (stars.index == 500))
    elif change == "order":
        stars = stars[::-1]
    elif change == "map":
        write_bayestar(map_path := tmp_path / "map.h5", seed=2, nside=8)
    elif change == "code":
        monkeypatch.setattr(dust, "digest", lambda path: "edited")
    elif change == "cut off":
        checkpoint.write_bytes(checkpoint.read_bytes()[:3000])
    options = change if isinstance(change, dict) else {}
    iterate_dust(stars, map_path, checkpoint=checkpoint, **SMALL, **options)
    assert len(fits) == 4


def test_the_extinction_is_never_guessed():
    columns = ["mag", "colour"]
    known = extinction_ratios(columns, {"mag": "J", "colour": "J-Ks"}, {})
    assert known == pytest.approx({"mag": 0.709, "colour": 0.407})
    gaia = extinction_ratios(columns, {"mag": "G", "colour": "BP-RP"}, {})
    assert gaia["mag"] / gaia["colour"] == pytest.approx(1.89, abs=0.03)  # Wang & Chen
    for bands in ({}, {"mag": "Hp", "colour": "B-V"}):
        with pytest.raises(InputError, match="extinction of mag"):
            extinction_ratios(columns, bands, {})
    with pytest.raises(InputError, match="color is not one of"):
        extinction_ratios(columns, {}, {"mag": 2.7, "color": 1.3})


def test_stars_that_cannot_be_placed_in_the_map_are_refused(stars, map_path):
    with pytest.raises(InputError, match="no column for ra"):
        iterate_dust(stars.drop(columns="ra"), map_path)
    with pytest.raises(InputError, match="none of the stars is within the map"):
        iterate_dust(stars.assign(dec=-80.0), map_path)


def test_a_map_in_other_units_is_refused(stars, tmp_path):
    """A part of the map of 2017, which has the distance bins of 2015."""
    import h5py

    write_bayestar(tmp_path / "2017.h5", nside=2)
    with h5py.File(tmp_path / "2017.h5", "a") as file:
        file["samples"] = file.pop("samples")[:, :18]
    with pytest.raises(InputError, match=r"is not Bayestar 2015, as .* 18 samples"):
        iterate_dust(stars, tmp_path / "2017.h5")
