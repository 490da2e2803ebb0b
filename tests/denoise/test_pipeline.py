import subprocess
import sys
from functools import partial

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table
from gaia_sky import gaia_cone
from numpy.testing import assert_allclose
from xd_oracle import simple_stars

from firstrung import apply_prior, fit_prior, posterior_pdf
from firstrung.denoise import learning, pipeline
from firstrung.denoise.pipeline import denoise_file, denoise_table
from firstrung.denoise.prior.stored import read_prior, write_prior
from firstrung.denoise.prior.subsample import Subsample
from firstrung.errors import InputError
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stars = simple_stars(600).assign(name="a, b", flag="mine")
    stars.loc[3, "parallax"] = np.nan
    stars.to_csv("stars.csv", index=False)
    return stars


@pytest.mark.parametrize("out", ["out.parquet", "out.fits", "out.csv"])
def test_every_row_and_column_is_written_in_order(table, run_firstrung, out):
    status, printed, _ = run_firstrung("denoise", "stars.csv", "--out", out)
    assert status == 0 and "600 rows" in printed and "missing_parallax: 1" in printed
    result = read_table(out)
    assert result["source_id"].tolist() == table["source_id"].tolist()
    assert set(result["name"]) == {"a, b"} and set(result["input_flag"]) == {"mine"}
    assert result["flag"][3] == "missing_parallax"
    expected = denoise_table("stars.csv").table
    assert_allclose(result["parallax_mean"], expected["parallax_mean"], rtol=1e-12)


def test_chunks_change_nothing(table, monkeypatch):
    monkeypatch.setattr(learning, "_CONDITIONAL_STARS", 300)
    whole = denoise_file("stars.csv", "whole.parquet", samples=2)
    monkeypatch.setattr(pipeline, "CHUNK_ROWS", 70)
    monkeypatch.setattr(pipeline, "iter_stars", partial(pipeline.iter_stars, rows=90))
    cut = denoise_file("stars.csv", "cut.parquet", samples=2, pdfs="cut.h5")
    tables = read_table("cut.parquet"), read_table("whole.parquet")
    pd.testing.assert_frame_equal(*tables, rtol=1e-4)
    assert cut.flags == whole.flags and cut.prior.stars in (299, 300)
    with h5py.File("cut.h5") as file:
        assert file["pdf"].shape == (600, 1000)


def test_a_subsample_is_even_and_in_order():
    sample = Subsample(1000, seed=0)
    for start in range(0, 50_000, 700):
        sample.add(pd.DataFrame({"row": range(start, start + 700)}))
    rows = sample.table()["row"]
    assert len(rows) == 1000 and rows.is_monotonic_increasing
    assert rows.mean() == pytest.approx(25_200, rel=0.05)


def test_python_takes_frames_and_astropy_tables(table):
    frame = table.set_axis(np.arange(600) % 7)
    before = frame.copy()
    result = denoise_table(frame).table
    assert result.index.equals(frame.index) and frame.equals(before)
    other = denoise_table(Table.from_pandas(table), bands=table.attrs["bands"]).table
    assert_allclose(other["parallax_mean"], result["parallax_mean"])


@pytest.mark.parametrize("paper", [False, True])
def test_each_step_takes_any_table_and_honours_units_and_masks(table, paper):
    prior = fit_prior(table, paper=paper)
    expected = apply_prior(table, prior)["parallax_mean"]
    other = Table.from_pandas(table.fillna({"parallax": 5000.0}))
    other["parallax"] = MaskedColumn(
        other["parallax"] / 1000, mask=table["parallax"].isna(), unit="arcsec"
    )
    other["parallax_error"].unit = "mas"
    write_table(other, "arcsec.fits")
    for given in (
        other,
        QTable(other),
        dict(other.columns),
        "arcsec.fits",
        read_table("arcsec.fits"),
    ):
        found = apply_prior(given, prior, bands=table.attrs["bands"])
        assert_allclose(found["parallax_mean"], expected, rtol=1e-4)
    grid = np.geomspace(1e-4, 0.05, 50) * units.arcsec
    assert_allclose(
        posterior_pdf(table[:3], prior, grid),
        posterior_pdf(table[:3], prior, grid.to_value("mas")),
    )
    assert len(fit_prior(other, paper=paper).colours) == 1


@pytest.mark.parametrize("given", ["own.csv", "frame"])
def test_the_users_own_columns_come_back(table, given):
    own = table.rename(columns={"parallax": "Plx", "parallax_error": "e_Plx"}).assign(
        version=["1.10", "1.2"] * 300
    )
    own.to_csv("own.csv", index=False)
    result = denoise_table(own if given == "frame" else given).table
    assert list(result)[: own.shape[1]] == [
        n.replace("flag", "input_flag") for n in own
    ]
    assert set(result["version"]) == {"1.10", "1.2"} and result["parallax"].equals(
        result["Plx"]
    )


def test_pdfs_on_a_full_disk_end_in_one_line(table, tmp_path):
    script = (
        "import resource, signal; from firstrung.cli import main;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)); main()"
    )
    denoise_file("stars.csv", "a.csv", pdfs="roomy.h5")  # The kernels are now cached.
    command = [
        sys.executable,
        "-c",
        script,
        "denoise",
        "stars.csv",
        "--out",
        "a.csv",
        "--pdfs",
        "a.h5",
    ]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert not list(tmp_path.glob("*a.h5"))


def test_the_command_says_what_it_assumed(tmp_path, run_firstrung):
    gaia_cone(1500).query("parallax > 0").to_csv(
        path := tmp_path / "cone.csv", index=False
    )
    _, printed, _ = run_firstrung(
        "denoise", path, "--out", tmp_path / "a.csv", "--no-position"
    )
    assert (
        "given BP-RP, G, proper motion\n" in printed
        and "cut at parallax > 0" in printed
    )
    assert "Zero point: unknown" in printed and "Check: none of" in printed


def test_a_saved_prior_brings_its_error_scale(table, run_firstrung):
    fit = ["--error-scale", 1.3, "--save-prior", "prior.json"]
    run_firstrung("denoise", "stars.csv", "--out", "fitted.csv", *fit)
    run_firstrung(
        "denoise", "stars.csv", "--out", "applied.csv", "--prior", "prior.json"
    )
    assert read_table("applied.csv").equals(read_table("fitted.csv"))
    one = denoise_table(pd.read_csv("stars.csv")[:1], prior="prior.json", error_scale=1)
    assert (read_prior("prior.json").errors.scale, one.prior.errors.scale) == (1.3, 1)


@pytest.mark.parametrize(
    ("flags", "axes"),
    [
        (["--proper-motion"], ("colour", "motion", "y")),
        (["--context"], ("colour", "mag", "y")),
    ],
)
def test_a_flag_adds_its_own_axes_to_the_papers(table, run_firstrung, flags, axes):
    pmra, pmdec = np.random.default_rng(0).normal(0, 20, (2, len(table)))
    moving = table.drop(columns=["ra", "dec"], errors="ignore")
    moving.assign(pmra=pmra, pmdec=pmdec).to_csv("moving.csv", index=False)
    saving = ["--out", "a.csv", "--save-prior", "prior.json"]
    run_firstrung("denoise", "moving.csv", *saving, "--paper", *flags)
    assert read_prior("prior.json").features.axes == axes


def test_a_prior_for_other_bands_is_refused(table):
    prior = denoise_table(table).prior
    with pytest.raises(InputError, match="prior's mag is J and the table's is G"):
        denoise_table(table, prior=prior, bands={"mag": "G"}, same_bands=True)
    with pytest.raises(InputError, match="table does not name its band"):
        denoise_table("stars.csv", prior=prior)
    assert denoise_table("stars.csv", prior=prior, same_bands=True).flags[""] > 590


def test_a_prior_takes_its_own_bands_from_a_table_with_several(table):
    j, ks = table["mag"], table["mag"] - table["colour"]
    h = np.random.default_rng(0).normal((j + ks) / 2, 0.05)
    infrared = table[["parallax", "parallax_error"]].assign(Jmag=j, Hmag=h, Kmag=ks)
    infrared.attrs = {}
    fitted = denoise_table(infrared, extra_colours=["Jmag-Hmag"])
    assert fitted.prior.bands["colour_2"] == "J-H"
    both = infrared.assign(phot_g_mean_mag=j + 1, bp_rp=1.0)
    again = denoise_table(both, prior=fitted.prior).stars
    assert again[["mag", "colour_2"]].equals(fitted.stars[["mag", "colour_2"]])


def test_a_simulated_prior_marks_its_results(table):
    made_up = table.copy()
    made_up.attrs["simulated"] = True
    assert denoise_table(
        table, prior=denoise_table(made_up).prior, samples=1
    ).table.attrs["simulated"]
    assert not denoise_table(table).table.attrs.get("simulated")


def test_the_papers_recipe(table):
    table.loc[0, ["parallax", "mag"]] = 300, 1
    usual, paper = denoise_table(table), denoise_table(table, paper=True)
    assert usual.table["parallax_mean"][0] == pytest.approx(300, abs=1)
    assert paper.table["flag"][0] == "outside_window"
    assert not paper.prior.errors.photometric


@pytest.mark.slow
def test_dust_reaches_every_chunk_and_the_pdfs(table, monkeypatch, tmp_path):
    from firstrung.simulate.bayestar import write_bayestar
    from firstrung.simulate.tgas import draw_tgas

    write_bayestar("map.h5", nside=4)
    write_table(draw_tgas(2000, 1), "tgas.parquet")
    monkeypatch.setattr(pipeline, "CHUNK_ROWS", 700)
    options = {"dust_map": "map.h5", "dust_rounds": 2}
    result = denoise_file("tgas.parquet", "out.parquet", pdfs="pdfs.h5", **options)
    written, whole = read_table("out.parquet"), denoise_table("tgas.parquet", **options)
    for name in ("reddening", "mag_dereddened", "parallax_mean", "flag"):
        pd.testing.assert_series_equal(written[name], whole.table[name], rtol=1e-4)
    assert result.flags["outside_dust_map"] > 100 and written["reddening"].mean() > 0
    assert not list(tmp_path.glob("*checkpoint*"))
    with h5py.File("pdfs.h5") as file:
        grid = file["grid"][:]
        means = pd.Series(np.trapezoid(file["pdf"][:] * grid, grid))
    assert (means - written["parallax_mean"]).abs().median() < 1e-3


@pytest.mark.slow
def test_a_prior_and_its_stars_must_be_alike_in_dust(table, caplog):
    from firstrung.simulate.bayestar import write_bayestar
    from firstrung.simulate.tgas import draw_tgas

    write_bayestar("map.h5", nside=4)
    stars, dust = draw_tgas(1000, 1), {"dust_map": "map.h5", "dust_rounds": 1}
    stars.attrs["simulated"] = False
    write_prior(denoise_table(stars, **dust).prior, "clear.json")
    assert read_prior("clear.json").simulated  # As its map is.
    assert denoise_table(stars, prior="clear.json", **dust).flags[""] > 500
    with pytest.raises(InputError, match="of dereddened stars, and these have no"):
        denoise_table(stars, prior="clear.json")
    with pytest.raises(InputError, match="fitted without a dust map"):
        denoise_table(stars, prior=denoise_table(stars).prior, **dust)
    assert denoise_table(stars, prior="clear.json", same_bands=True).flags[""] > 500
    assert "only if they are dereddened already" in caplog.text


def test_the_figure_is_written(table, run_firstrung, tmp_path):
    assert (
        run_firstrung("denoise", "stars.csv", "--out", "a.csv", "--figure", "a.png")[0]
        == 0
    )
    assert (tmp_path / "a.png").stat().st_size > 50_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("stars.csv --out stars.csv", "would be lost"),
        ("stars.csv --out a.csv --save-prior ./stars.csv", "would be lost"),
        ("stars.csv --out a.csv --pdfs a.csv", "would be lost"),
        ("stars.csv --out a.csv --save-prior stars.csv/prior.json", "can be written"),
        ("stars.csv --out a.xlsx", "must end in"),
        ("stars.csv --out a.csv --figure a.doc", "does not end in"),
        ("absent.csv --out a.csv", "absent.csv"),
        ("empty.csv --out a.csv", "empty.csv: has no rows"),
        ("few.csv --out a.csv --paper", "few.csv: 4 of 5 rows can be used"),
        ("stars.csv --out a.csv --proper-motion", "stars.csv: has no column for pmra"),
        ("stars.csv --out a.csv --prior few.csv", "few.csv: cannot be read as a"),
        ("stars.csv --out a.csv --components 0", "components: must be 1 to 2048"),
        ("stars.csv --out a.csv --zero-point -17", "or −1 to 1 mas, not -17"),
        ("stars.csv --out a.csv --error-scale nan", "error_scale: must be"),
        ("stars.csv --out a.csv --paper --error-scale auto", "do not tell the scale"),
        ("stars.csv --out a.csv --band parallax=J", "bands.parallax"),
        ("stars.csv --out a.csv --extinction mag=1", "need a dust map"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    table, run_firstrung, tmp_path, arguments, message
):
    table[:0].to_csv("empty.csv", index=False)
    table[:5].to_csv("few.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, error = run_firstrung("denoise", *arguments.split())
    assert status == 1 and error.count("\n") == 1 and message in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
