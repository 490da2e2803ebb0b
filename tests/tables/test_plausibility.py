"""Stand-ins and unstated units are noticed, and real stars are left alone."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from firstrung.errors import InputError
from firstrung.tables import read
from firstrung.tables.names import DENOISING_BANDS
from firstrung.tables.read import iter_stars, read_stars, read_table, standardise
from firstrung.tables.write import write_table

WANTED = ["parallax", "parallax_error", "mag", "colour", "sin_b"]


def sky(seed=0, rows=600, decimals=3):
    rng = np.random.default_rng(seed)
    error, mag = rng.uniform(0.02, 0.5, rows), 20 - rng.exponential(1.5, rows)
    table = {
        "ra": rng.uniform(0, 360, rows),
        "dec": np.degrees(np.arcsin(rng.uniform(-1, 1, rows))),
        "parallax": rng.normal(0.1, error),  # A cluster at 10 kpc: all noise.
        "parallax_error": error,
        "V": mag.round(decimals),
        "Bmag": (mag + rng.normal(0.6, 0.4, rows)).round(decimals),
    }
    return pd.DataFrame(table)


@pytest.mark.parametrize(
    ("stand_in", "count"),
    [*product([0, -1, -9, -9.99, 30, 50, 99.999, -999], [1, 30, 400]), (32.767, 30)],
)
def test_a_stand_in_is_a_missing_magnitude(stand_in, count):
    table = sky()
    table.loc[: count - 1, "Bmag"] = stand_in
    table.loc[1:count, "V"] = stand_in
    stars = standardise(table, WANTED)
    assert np.flatnonzero(stars["mag"].isna()).tolist() == list(range(1, count + 1))
    assert np.flatnonzero(stars["colour"].isna()).tolist() == list(range(count + 1))


@pytest.mark.parametrize(
    ("name", "stand_in", "count"),
    [
        ("colour", 0, 30),
        *product(["parallax"], [-999, -1000, 1e20], [1, 5]),
        *product(["parallax"], [0, -1, -9.99, 99.99], [30]),
        ("parallax_error", 99.99, 1),
        ("ra", -999, 1),
        ("dec", -99, 1),
    ],
)
def test_a_stand_in_in_another_column(name, stand_in, count):
    table = sky().assign(colour=lambda t: t["Bmag"] - t["V"]).drop(columns="Bmag")
    table.loc[: count - 1, name] = stand_in
    gaps = standardise(table, WANTED).isna().sum()
    assert gaps[gaps > 0].to_dict() == {name if name in WANTED else "sin_b": count}


@pytest.mark.parametrize("decimals", [0, 1, 2, 3])
@pytest.mark.parametrize("rows", [12, 100, 20_000])
def test_measured_magnitudes_are_kept_however_rounded(rows, decimals):
    for seed in range(5):
        table = sky(seed, rows, decimals).round({"parallax": max(decimals, 1)})
        table.loc[0, ["V", "Bmag", "parallax"]] = [0.0, 0.0, 130.0]  # Vega.
        assert not standardise(table, WANTED).isna().any(axis=None)


@pytest.mark.parametrize(
    ("factors", "unit", "message"),
    [
        ({"parallax": 1e-3, "parallax_error": 1e-3}, "arcsec", "in arcsec"),
        ({"parallax": 1e-3}, "arcsec", "in arcsec"),
        ({"parallax_error": 1e3}, "uas", "in microarcsec"),
        ({"parallax": 1e3, "parallax_error": 1e3}, "uas", "in microarcsec"),
        ({"ra": 1 / 15}, "hour", "in hours"),
        ({"ra": np.pi / 180, "dec": np.pi / 180}, "rad", "in radians"),
    ],
)
def test_an_unstated_unit_is_asked_for(tmp_path, factors, unit, message):
    table = sky()
    expected = standardise(table, WANTED)
    table[list(factors)] *= list(factors.values())
    write_table(table, path := tmp_path / "stars.csv")
    with pytest.raises(InputError, match=message):
        read_stars(path, WANTED)
    with pytest.raises(InputError, match=message):
        next(iter_stars(path, WANTED, rows=50))
    units = {"parallax_error": "mas"} | dict.fromkeys(factors, unit)
    write_table(table.rename(columns={n: f"{n} [{u}]" for n, u in units.items()}), path)
    pd.testing.assert_frame_equal(read_stars(path, WANTED), expected)


@pytest.mark.parametrize(
    ("ra", "dec"), [((0, 24), 12), ((10, 14), 90), ((0, 20), 90), ((1.5, 4.5), 1.5)]
)
def test_a_cone_or_strip_at_small_ra_is_in_degrees(ra, dec):
    rng = np.random.default_rng(0)
    table = {"ra": rng.uniform(*ra, 500), "dec": rng.uniform(-dec, dec, 500)}
    assert standardise(table, ["ra", "dec"])["ra"].tolist() == table["ra"].tolist()


@pytest.mark.parametrize("order", ["ra", "parallax"])
def test_part_of_a_sorted_table_is_not_judged_alone(tmp_path, monkeypatch, order):
    monkeypatch.setattr(read, "_CONTEXT_ROWS", 40)
    write_table(sky().sort_values(order), path := tmp_path / "stars.parquet")
    assert sum(map(len, iter_stars(path, WANTED, rows=40))) == 600


def test_real_tables_pass_with_no_options(data):
    paths = [
        p
        for p in (data / "gaia").rglob("*.*")
        if p.stem[:6] not in ("bailer", "moduli")
    ]
    assert len(paths) > 20
    for path in paths:
        stars = read_stars(path, ["source_id", *WANTED], bands=DENOISING_BANDS)
        assert stars["source_id"].dtype == "int64"
        own = read_table(path).filter(regex="^(Gmag|g_mag|phot_g_mean_mag)$")
        np.testing.assert_array_equal(stars["mag"], own.iloc[:, 0])
    path = data / "parallaxes/hipparcos.csv.gz"
    assert not read_stars(path, WANTED).isna().any(axis=None)
