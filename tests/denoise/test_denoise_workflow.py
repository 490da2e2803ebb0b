"""The de-noising rules, run for real on small catalogues."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from gaia_sky import gaia_cone
from workflows import jobs_in, pending, running, snakemake, wait_until

from firstrung.denoise.dereddening import dereddened
from firstrung.denoise.pipeline import denoise_table
from firstrung.denoise.prior.stored import read_prior
from firstrung.denoise.steps import apply_prior
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import draw_stars, draw_tgas
from firstrung.tables.read import read_table

pytestmark = pytest.mark.slow

FOLDER = "results/default/denoise"
FIGURES = "results/default/figures"


def test_the_simulated_sky_runs_to_all_figures(tmp_path):
    config = {"denoise": {"simulated_stars": 20_000, "stars_per_shard": 7000}}
    targets = [f"{FIGURES}/{name}_tgas.png" for name in ("denoised", "dust_rounds")]
    jobs = jobs_in(snakemake(tmp_path, config, "plot_anderson", *targets))
    assert jobs["compute_posteriors"] == 3
    assert len(list((tmp_path / FIGURES).glob("anderson_*.png"))) == 12

    results = tmp_path / FOLDER / "tgas"
    stars = read_table(results / "posteriors.parquet")
    assert stars.attrs["simulated"] and stars["source_id"].is_monotonic_increasing
    assert 19_900 < len(stars) < 20_000  # The paper's cuts took the faulty rows.
    assert (stars.query("dec < -35")["flag"] == "outside_dust_map").all()
    unsharded = apply_prior(
        dereddened(read_table(results / "dereddened.parquet")),
        read_prior(results / "prior.json"),
        paper=True,
    )
    np.testing.assert_array_equal(stars["parallax_mean"], unsharded["parallax_mean"])
    lines = pd.concat(
        pd.read_csv(results / name)
        for name in ("accuracy.csv", "examples/comparisons.csv")
    ).set_index("quantity")
    assert lines["simulated"].all()
    for level in (68, 95):  # With few stars, the paper's prior is a little narrow.
        covered = lines.loc[f"coverage of the {level}% interval", "value"]
        assert covered == pytest.approx(level / 100, abs=0.03)
    cluster = lines.loc["M67: median offset from the cluster (mas)"]
    assert cluster["value"] < cluster["reference"]
    assert not (results / "dust_checkpoint.npz").exists()

    assert not pending(tmp_path, config, "plot_anderson", *targets)
    restyled = {**config, "figures": {"style": {"font.size": 9}}}
    assert pending(tmp_path, restyled, "plot_anderson") == {"plot_anderson": 1}


def test_the_dust_rounds_resume_after_a_kill(tmp_path):
    config = {
        "denoise": {"simulated_stars": 5000, "components": 8, "dust": {"rounds": 60}}
    }
    target, results = f"{FOLDER}/tgas/prior.json", tmp_path / FOLDER / "tgas"
    with running(tmp_path, config, target, "--nolock"):
        wait_until((results / "dust_checkpoint.npz").exists)
    assert not (results / "prior.json").exists()

    assert jobs_in(snakemake(tmp_path, config, target)) == {"iterate_dust": 1}
    assert (
        "Resuming"
        in (tmp_path / "results/default/logs/iterate_dust/tgas.log").read_text()
    )
    resumed = read_table(results / "dereddened.parquet")
    snakemake(tmp_path, config, "--force", target)
    whole = read_table(results / "dereddened.parquet")
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)


def test_hipparcos_against_dr3(tmp_path, data):
    later = str(data / "parallaxes/hipparcos_dr3_truth.csv.gz")
    config = {"denoise": {"hipparcos": {"later_parallaxes": later}}}
    target = f"{FIGURES}/denoised_hipparcos.png"
    snakemake(tmp_path, {}, f"{FOLDER}/hipparcos/posteriors.parquet")
    # Naming the later parallaxes repeats no fit, so none can depend on them.
    jobs = jobs_in(snakemake(tmp_path, config, target))
    assert list(jobs) == ["score_parallaxes", "plot_catalogue"]
    scores = pd.read_csv(tmp_path / FOLDER / "hipparcos/scores.csv")
    errors = scores.query("subset == 'all'").set_index("method")[
        "median_absolute_error"
    ]
    assert errors["catalogue"] == pytest.approx(0.71, abs=0.001)
    assert errors["de-noised"] <= 0.47


def test_users_catalogues_keep_every_row_and_can_share_a_prior(tmp_path):
    stars = draw_tgas(3000).rename(columns={"parallax": "my plx"})
    stars = stars.rename(columns={"parallax_error": "my plx_error"})
    stars.loc[:2, "my plx"] = [np.nan, -4, 900]
    stars.to_csv(tmp_path / "my stars.csv", sep=";", decimal=",", index=False)
    draw_stars(2, seed=2).to_csv(tmp_path / "few.csv", index=False)
    write_bayestar(tmp_path / "map.h5", nside=4)
    columns, choices = (
        {"parallax": "my plx"},
        {"error_scale": 1.1, "proper_motion": True},
    )
    own = {"table": "my stars.csv", "columns": columns, "components": 8}
    stored = {"table": "few.csv", "prior": "prior.json"}
    catalogues = {
        "own": {**own, **choices, "pdfs": True},
        "few": {**stored, "shards": 3, "bands": {"mag": "J", "colour": "J-Ks"}},
        "dusty": {**own, "dust_map": "map.h5", "paper": True},
    }
    first = {"denoise": {"catalogues": {"own": catalogues["own"]}}}
    snakemake(tmp_path, first, f"{FOLDER}/own/prior.json")
    shutil.copy(tmp_path / FOLDER / "own/prior.json", tmp_path)
    snakemake(
        tmp_path,
        {"denoise": {"catalogues": catalogues}},
        f"{FOLDER}/own/pdfs.h5",
        *(f"{FIGURES}/denoised_{name}.png" for name in catalogues),
    )
    own, few, dusty = (
        read_table(tmp_path / FOLDER / name / "posteriors.parquet")
        for name in catalogues
    )
    assert own["source_id"].tolist() == stars["source_id"].tolist()
    assert own["flag"][0] == "missing_parallax"
    assert own["parallax_mean"][2] == pytest.approx(900, abs=1)
    prior = read_prior(tmp_path / FOLDER / "own/prior.json")
    assert prior.errors.scale == 1.1 and "motion" in prior.predictors.used
    through_python = denoise_table(
        tmp_path / "my stars.csv", columns=columns, components=8, seed=1, **choices
    )
    np.testing.assert_array_equal(
        own["parallax_mean"], through_python.table["parallax_mean"]
    )
    assert len(few) == 2 and few["parallax_mean"].notna().all()
    assert dusty["reddening"].max() > 0.1 and dusty.attrs["simulated"]
    with h5py.File(tmp_path / FOLDER / "own/pdfs.h5") as file:
        assert file["pdf"].shape == (3000, 1000)


def test_the_zero_point_is_not_subtracted_twice(tmp_path):
    stars = gaia_cone(100).rename(columns={"parallax": "plx_corr"}).assign(nueff=1.5)
    stars.to_csv(tmp_path / "stars.csv", index=False)
    own = {"table": "stars.csv", "columns": {"parallax": "plx_corr"}, "release": "dr3"}
    config = {"denoise": {"catalogues": {"own": own}}}
    target = f"{FOLDER}/own/prior.json"
    refusal = snakemake(tmp_path, config, target, check=False)
    assert "plx_corr is corrected for the zero point already" in refusal
    own["zero_point"] = "none"
    assert jobs_in(snakemake(tmp_path, config, target)) == {"fit_prior": 1}


def test_real_tgas_stars_stand_in_for_the_sky(tmp_path, data):
    table = str(data / "parallaxes/tgas_2mass_kepler.csv")
    options = {
        "columns": {"source_id": "kepid"},
        "later_parallaxes": table,
        "later_columns": {"source_id": "kepid", "parallax": "dr3_parallax"},
    }
    config = {"tgas": {"source": "table", "table": table}, "denoise": {"tgas": options}}
    snakemake(tmp_path, config, "plot_anderson", f"{FOLDER}/tgas/accuracy.csv")
    assert len(list((tmp_path / FIGURES).glob("anderson_*.png"))) == 11  # No dust.
    error = pd.read_csv(tmp_path / FOLDER / "tgas/accuracy.csv").iloc[0]
    assert error["value"] < error["reference"] and not error["simulated"]


@pytest.mark.parametrize(
    ("config", "fits"),
    [
        ({}, ["fit_prior", "iterate_dust"]),
        ({"tgas": {"source": "none"}}, ["fit_prior"]),
        ({"denoise": {"hipparcos": {"enabled": False}}}, ["iterate_dust"]),
        ({"denoise": {"enabled": False}}, []),
    ],
)
def test_config_chooses_the_catalogues(tmp_path, config, fits):
    jobs = pending(tmp_path, config)
    assert sorted(job for job in jobs if job in ("fit_prior", "iterate_dust")) == fits
