"""De-noising by regions, and several tables as one."""

import gzip
import os
import shutil
from dataclasses import replace

import healpy
import numpy as np
import pandas as pd
import pytest
from bulk_sky import draw_file, sky_files, write_file
from gaia_sky import gaia_cone, modulus_errors

from firstrung import (
    InputError,
    apply_prior,
    denoise_file,
    denoise_sky,
    read_prior,
    read_table,
    write_table,
)
from firstrung.denoise.settings import Options
from firstrung.denoise.sky import region as regions
from firstrung.denoise.sky import run, sorting
from firstrung.denoise.sky.inputs import find_tables
from firstrung.denoise.sky.partition import plan_regions
from firstrung.denoise.sky.plan import CELL, CELLS, ORDER
from firstrung.denoise.sky.region import STARS, denoise_region, read_cells
from firstrung.errors import FirstrungError

FILES = sky_files(64_000, 128)  # Of 500 stars each.


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")


def planned(folder, tables, most_rows):
    paths = [str(folder / f"{number}.parquet") for number in range(len(tables))]
    counts = {f"{path}.part.pq": f"{path}.counts.pq" for path in paths}
    for table, path, part in zip(tables, paths, counts, strict=True):
        write_table(table, path)
        sorting.sort_tables([path], part, counts[part], Options())
    return plan_regions(counts, paths, most_rows).regions


@pytest.mark.parametrize("seed", range(2))
def test_regions_hold_each_star_once_and_margins_their_neighbours(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(sorting, "_GROUP_ROWS", 1500)
    monkeypatch.setattr(regions, "_CHUNK_ROWS", 700)
    rng = np.random.default_rng(seed)
    # A clump at a pole or where three faces meet, on an even sky, in no order.
    centre = healpy.ang2vec(*[(0, 90), (90, 41.81)][seed], lonlat=True)
    spread = rng.choice([0.03, 30], (9000, 1))
    ra, dec = healpy.vec2ang(rng.normal(centre, spread, (9000, 3)), lonlat=True)
    ra[:5] = np.nan
    stars = pd.DataFrame({"ra": ra, "dec": dec, "parallax": rng.normal(1, 0.3, 9000)})
    stars = stars.assign(parallax_error=0.2, source_id=2**60 + np.arange(9000))
    plan = planned(tmp_path, [stars[:4000], stars[4000:]], 1000)

    def ids(region, spans):
        return set(pd.concat(read_cells(region.parts, spans))["source_id"])

    assert ids(plan["unplaced"], [plan.pop("unplaced").cells]) == {
        *stars["source_id"][:5]
    }
    stars, found = stars[5:], 0
    vectors = healpy.ang2vec(stars["ra"], stars["dec"], lonlat=True)
    for name, region in plan.items():
        order, pixel = (int(word[5:]) for word in name.split("_"))
        pixels = healpy.vec2pix(2**order, *vectors.T, nest=True)
        own = pixels == pixel
        assert ids(region, [region.cells]) == {*stars["source_id"][own]}
        assert region.rows == own.sum() <= 1000
        assert order == 0 or (pixels // 4 == pixel // 4).sum() > 1000
        # A margin is an eighth of the side, which varies with the pixel's shape.
        angles = np.arccos((vectors @ vectors[own].T).max(axis=1).clip(max=1))
        taught = stars["source_id"].isin(ids(region, [region.cells, *region.margin]))
        assert taught[angles < healpy.nside2resol(2**order) / 16].all()
        found += region.rows
    assert found == len(stars) and len({name[:6] for name in plan}) > 2


def test_a_margin_lets_a_cluster_be_found_across_an_edge(tmp_path):
    """The meridian at 90° divides two faces, and leaves few members in the west."""
    stars = gaia_cone(2000, members=400)
    east = (stars["ra"] - 359.9 + 180) % 360 - 180
    stars = stars.assign(ra=90 + east - np.sort(east[:400])[6], dec=stars["dec"] + 30)
    region = planned(tmp_path, [stars], 2000)["order0_pixel0"]

    def error(region):
        denoise_region(region, tmp_path / "out", Options())
        result = read_table(tmp_path / "out" / STARS)
        result = result.join(stars[["member", "true_parallax"]], on="row")
        return modulus_errors(result[result["member"]]).abs().median()

    assert error(region) < error(replace(region, margin=())) / 1.5


def test_a_sparse_region_learns_from_further_away(tmp_path):
    """A cone, a few stars beside it and across the sky, and one without a position."""
    stars = gaia_cone(1500).assign(ra=lambda t: (t["ra"] + 45) % 360)
    stars.loc[:2, ["ra", "dec"]] = [[60, 0], [225, -40], [np.nan, np.nan]]
    plan = planned(tmp_path, [stars[:3], stars[3:]], 1000)
    assert sum(region.rows == 1 for region in plan.values()) == 3
    for region in plan.values():
        taught = pd.concat(regions._taught(region, 0))
        assert len(taught) >= 250 and not taught.duplicated(["table", "row"]).any()


def test_bulk_files_become_one_catalogue(tmp_path):
    truth = pd.concat(
        write_file(tmp_path, *file, release="DR4", columns=40) for file in FILES[1:4]
    )
    index = denoise_sky(tmp_path / "Gaia*.gz", tmp_path / "sky", region_stars=1200)
    stars = pd.read_parquet(tmp_path / "sky")
    assert sorted(stars["source_id"]) == sorted(truth["source_id"])
    assert len(index) > 1 and index["rows"].sum() == len(stars)
    assert index["missing_parallax"].sum() == stars["parallax_mean"].isna().sum() > 0
    assert not (tmp_path / "sky.unfinished").exists()

    # Each row is what its region's prior gives for that row of that table.
    name = index["region"][0]
    part = read_table(tmp_path / "sky" / f"{name}.parquet")
    part = part[part["table"] == part["table"][0]]
    prior = read_prior(tmp_path / "sky" / "_priors" / f"{name}.json")
    plain = apply_prior(part["table"][0], prior).iloc[part["row"]]
    np.testing.assert_allclose(part["distance_q50"], plain["distance_q50"], rtol=1e-5)
    given = read_table(part["table"][0]).iloc[part["row"]]
    bias = given["tentative_parallax_bias"]
    np.testing.assert_allclose(part["zero_point"], bias, rtol=1e-6)
    cells = healpy.ang2pix(2**ORDER, given["ra"], given["dec"], True, lonlat=True)
    assert list(part[CELL]) == list(cells)

    with pytest.raises(InputError, match="sky: exists already"):
        denoise_sky(tmp_path / "Gaia*.gz", tmp_path / "sky")


def test_the_command_counts_the_stars_that_got_a_zero_point(tmp_path, run_firstrung):
    stars = draw_file(*FILES[0])[0][:60].dropna(subset="parallax")
    stars.loc[20:, "phot_g_mean_mag"] = np.nan
    write_table(stars, table := tmp_path / "a.csv")
    _, said, _ = run_firstrung("denoise", table, "--out", tmp_path / "a")
    count = stars["phot_g_mean_mag"].count()
    assert f"DR3\nZero point: subtracted from {count} stars (Lindegren" in said
    write_table(stars.drop(columns=["pseudocolour", *stars.filter(like="nu_")]), table)
    _, said, _ = run_firstrung("denoise", table, "--out", tmp_path / "b")
    assert "subtracted from 0 stars" in said and "Lindegren" not in said


def test_rows_without_a_position_or_a_parallax_are_kept_and_repeats_counted(tmp_path):
    stars = gaia_cone(990).assign(source_id=np.arange(990))
    lost = stars[:30].assign(ra=np.nan, source_id=np.arange(1000, 1030))
    far = stars[:3].assign(dec=-60, parallax=np.nan, source_id=[2000, 2001, 2002])
    write_table(pd.concat([stars, lost, far, stars[:2]]), tmp_path / "a.csv")
    index = denoise_sky(tmp_path / "a.csv", tmp_path / "sky", region_stars=1000)
    result = pd.read_parquet(tmp_path / "sky").sort_values("row")
    assert list(result["row"]) == list(range(1025)) and index["repeats"].sum() == 2
    assert list(result["parallax_mean"].isna()) == list(result["dec"] == -60)
    assert index.set_index("region")["last_cell"]["unplaced"] == -1
    assert index["last_cell"].max() < CELLS


def test_a_mended_table_is_the_only_one_read_again(tmp_path):
    for file in FILES[:2]:
        write_file(tmp_path, *file)
    first, second = sorted(tmp_path.glob("Gaia*"))
    whole = second.read_bytes()
    second.write_bytes(whole[:-2000])
    with pytest.raises(InputError, match=rf"{second.name}: cannot be read"):
        denoise_sky([first, second], tmp_path / "sky")
    assert not (tmp_path / "sky").exists()
    (counts,) = tmp_path.glob("sky.unfinished/sorted/*.counts.parquet")
    witness = tmp_path / "witness"
    witness.hardlink_to(counts)
    second.write_bytes(whole)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)
        index = denoise_sky([first, second], tmp_path / "sky")
    assert witness.samefile(counts)
    assert index["rows"].sum() == sum(counts.sum() for _, counts in FILES[:2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="ruwe"), "b.csv: its column ruwe is missing"),
        (lambda t: t.drop(columns=["ra", "dec"]), "b.csv: has no ra and dec"),
        (lambda t: t[:0], "b.csv: has no rows"),
        (lambda t: draw_file(*FILES[0], "DR4")[0], "b.csv: its .* must be alike"),
    ],
)
def test_tables_that_are_not_alike_are_refused(tmp_path, change, message):
    stars = draw_file(*FILES[0])[0]
    write_table(stars, tmp_path / "a.csv")
    write_table(change(stars), tmp_path / "b.csv")
    with pytest.raises(InputError, match=message):
        denoise_sky(tmp_path / "*.csv", tmp_path / "sky")


def test_a_killed_process_gives_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    with pytest.raises(FirstrungError, match="one of 2 processes was killed"):
        run._finish(os._exit, {tmp_path / name: (1,) for name in "ab"}, "", False)


def test_edr3_and_dr3_are_alike(tmp_path):
    stars = draw_file(*FILES[0])[0]
    early = stars.assign(designation=stars["designation"].str.replace("DR3", "EDR3"))
    assert planned(tmp_path, [stars, early], 2000)["all"].rows == 2 * len(stars)


def test_a_pattern_reaches_any_depth(tmp_path, run_firstrung):
    paths = [tmp_path / name for name in ("a.pq", "b/b.pq", "c/c/c.pq")]
    for path in paths:
        write_table({"x": [1]}, path)
    assert find_tables([tmp_path / "**/*.pq"]) == list(map(str, paths))
    _, _, said = run_firstrung("denoise", tmp_path / "**/*.pq", "--out", "a.csv")
    assert "a.pq and 2 more: has no column for parallax" in said


def test_what_regions_cannot_honour_is_refused(tmp_path, monkeypatch):
    write_table(gaia_cone(30), table := tmp_path / "a.csv")
    with pytest.raises(InputError, match="dust map"):
        denoise_sky(table, tmp_path / "sky", dust_rounds=3)
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    with pytest.raises(InputError, match="working folder"):
        denoise_sky(table, ".")


def test_several_tables_give_the_file_of_one(tmp_path):
    stars = gaia_cone(300).assign(note=["1"] * 200 + ["1.5"] * 100)
    stars.to_csv(tmp_path / "all.csv", index=False)
    stars[:200].to_csv(a := tmp_path / "a.csv", index=False)
    text = stars[200:].iloc[:, ::-1].to_csv(index=False, sep=";")
    (b := tmp_path / "b.csv.gz").write_bytes(gzip.compress(text.encode()))
    prior = denoise_file(tmp_path / "all.csv", tmp_path / "one.parquet").prior
    denoise_file([a, b], tmp_path / "two.parquet", prior=prior)
    one, two = (read_table(tmp_path / f"{n}.parquet") for n in ("one", "two"))
    pd.testing.assert_frame_equal(one, two)

    write_table(stars.drop(columns="note"), tmp_path / "c.csv")
    write_table(
        stars.rename(columns={"parallax": "parallax [uas]"}), tmp_path / "d.csv"
    )
    write_table(stars.rename(columns={"ra": "RA"}), tmp_path / "e.csv")
    for other, message in {
        "e.csv": "e.csv lacks the column ra, and has the further column RA",
        "c.csv": "c.csv lacks the column note",
        "d.csv": "d.csv and the first differ in: units",
        "a.csv": "a.csv: is named twice",
    }.items():
        with pytest.raises(InputError, match=message):
            denoise_file([a, tmp_path / other], tmp_path / "out.csv")
    with pytest.raises(InputError, match="also the input"):
        denoise_file([a, b], b)
