"""`fit_galaxy` of one table: the paper's fit, the options, and faults in the input."""

import json
from contextlib import suppress
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from astropy import units

from firstrung.config.settings import load_runs
from firstrung.errors import FitError, InputError
from firstrung.fitting.result import Estimate
from firstrung.simulate.galaxy import Camera, draw_artificial_stars, draw_galaxy
from firstrung.tables.write import write_table
from firstrung.tip.galaxy.fit import fit_galaxy

TRUTH = {"tip": 25.0, "alpha": 0.3, "beta": 0.6, "gamma": 0.3}
SLOPES = {"alpha": 0.3, "gamma": 0.3}
DEEP = Camera(26.8)
TRIALS = draw_artificial_stars(20_000, 25, DEEP, np.random.default_rng(0))
# Tip and beta from an independent implementation, and the published edge.
REAL = {
    "NGC4258-1_5p.csv": (25.40, 0.73, 25.43),
    "NGC4258-5.csv": (25.43, 0.76, 25.44),
    "ngc0253-field10.csv": (23.72, 0.74, 23.70),
    "ngc0891-field04.csv": (25.90, 0.61, 25.91),
    "ngc4565-field01.csv": (26.30, 0.63, 26.32),
    "M101.csv": (25.11, 0.37, 25.08),
}


def mock(seed=0, count=10_000, camera=DEEP, **truth):
    return draw_galaxy(count, TRUTH | truth, camera, np.random.default_rng(seed))


def recover(seeds, count, camera, artificial=False, **options):
    """The mean error of the tip, and the share of intervals that hold the truth."""
    tips = []
    for seed in range(seeds):
        if artificial:
            rng = np.random.default_rng([seed, 1])
            options["artificial_stars"] = draw_artificial_stars(50_000, 25, camera, rng)
        # A chance step below the tip makes for a refusal.
        with suppress(FitError):
            fit = fit_galaxy(
                mock(seed, count, camera), bootstrap=0, model="paper", **options
            )
            tips.append(fit.require_usable("a mock")["tip"])
    assert len(tips) >= 0.9 * seeds
    bias = np.mean([tip.value for tip in tips]) - 25
    cover = np.mean([tip.lower < 25 < tip.upper for tip in tips])
    print(f"bias {bias:+.4f}, cover {cover:.3f}, refused {seeds - len(tips)}")
    return bias, cover


@pytest.mark.parametrize("name", REAL)
def test_real_tips(data, name):
    tip, beta, edge = REAL[name]
    path = data / "galaxies" / name
    for guess in (None, tip + 0.2)[: 1 + (name == "M101.csv")]:
        fit = fit_galaxy(path, guess=guess, fixed=SLOPES, bootstrap=0)
        assert fit.converged
        # The independent fits have no completeness term.
        slack = 4 if fit.inferred_completeness else 1
        assert fit["tip"].value == pytest.approx(tip, abs=0.01 * slack)
        assert fit["beta"].value == pytest.approx(beta, abs=0.02 * slack)
    assert fit.sobel_edge == pytest.approx(edge, abs=0.05)


def test_a_gentle_loss_is_inferred():
    camera = Camera(25.7, softness=0.4, scatter=0.2)
    fit = fit_galaxy(mock(0, 8000, camera), fixed=SLOPES, guess=25, bootstrap=0)
    assert fit.inferred_completeness
    assert fit["tip"].value == pytest.approx(25, abs=0.05)


def test_a_shallow_slope_is_no_loss():
    stars = mock(count=50_000, camera=Camera(28.0), alpha=0.15)
    assert not fit_galaxy(stars, model="paper").inferred_completeness


def test_free_slopes_leave_a_real_edge_and_say_so(data):
    loose = fit_galaxy(
        data / "galaxies" / "NGC4258-5.csv", stay_on_edge=False, bootstrap=0
    )
    assert loose["tip"].value > 25.55 and "off the edge" in str(loose)


@pytest.mark.parametrize("seed", range(4))
def test_any_shape_is_recovered_without_a_guess(seed):
    rng = np.random.default_rng(seed)
    ranges = [(18, 28), (0.2, 0.4), (0.4, 1.0), (0.1, 0.6)]
    truth = {name: rng.uniform(*span) for name, span in zip(TRUTH, ranges, strict=True)}
    stars = mock(seed, 40_000, Camera(truth["tip"] + 2.2), **truth)
    assert fit_galaxy(stars)["tip"].value == pytest.approx(truth["tip"], abs=0.05)
    fit = fit_galaxy(stars, model="paper")
    assert fit.converged and fit.simulated and not fit.notes
    for name, value in truth.items():
        assert abs(fit[name].value - value) < 3.5 * fit[name].half_width


@pytest.mark.slow
def test_the_papers_intervals_cover_the_truth():
    bias, cover = recover(60, 10_000, DEEP, fixed=SLOPES)
    assert abs(bias) < 0.005
    assert cover == pytest.approx(0.683, abs=0.15)


def test_artificial_stars_reveal_a_bias():
    camera = Camera(26.8, bias=0.3)
    stars, trials = (
        mock(camera=camera),
        draw_artificial_stars(30_000, 25, camera, np.random.default_rng(1)),
    )
    blind, told = (
        fit_galaxy(stars, artificial_stars=t)["tip"].value for t in (None, trials)
    )
    assert told == pytest.approx(25, abs=0.04) and blind - told == pytest.approx(
        0.057, abs=0.03
    )


def test_the_bootstrap_agrees_with_the_profile_when_the_model_is_right():
    fit = fit_galaxy(mock(count=30_000), fixed=SLOPES, bootstrap=100)
    spread = fit.bootstrap.parameters
    assert spread.keys() == {"tip", "beta"}
    for name in spread:
        assert spread[name].error == pytest.approx(fit[name].half_width, rel=0.3)


def test_contrast_and_sobel_edge():
    details = fit_galaxy(mock(count=100_000, camera=Camera(27.5, scatter=0.02))).details
    assert details["contrast"] == pytest.approx(10 ** (0.6 + 0.15), rel=0.08)
    assert details["sobel_edge"] == pytest.approx(25, abs=0.05)


def test_dust_and_the_colour_cut():
    stars = mock()
    clean = fit_galaxy(stars, colour_range=(0.5, 2.0))
    blue = mock(1, tip=24.4).assign(colour=0.0)
    dusty = pd.concat([stars, blue], ignore_index=True) + np.array([0.4, 0, 0.25])
    fit = fit_galaxy(dusty, colour_range=(0.5, 2.0), extinction=0.4, reddening=0.25)
    assert fit.n_stars == pytest.approx(clean.n_stars, abs=2)
    assert fit.values == pytest.approx(clean.values, abs=5e-3)


def test_a_cut_table_is_no_edge():
    stars = mock(count=30_000)
    shallow = fit_galaxy(stars[stars["mag"] < 25.9])
    assert (
        shallow["tip"].value == pytest.approx(25, abs=0.04) and shallow.window[1] < 25.9
    )
    for part in (stars["mag"] > 25.2, stars["mag"] < 25.1):
        with pytest.raises(FitError, match="no clear tip"):
            fit_galaxy(stars[part])


@pytest.mark.parametrize("seed", range(4))
def test_no_step_gives_no_tip(seed):
    with pytest.raises(FitError):
        fit_galaxy(mock(seed, beta=0)).require_usable("a power law")


def test_a_wrong_guess_is_told_where_the_edge_is():
    with pytest.raises(FitError, match=r"guess, 24; the clearest is at (24\.9|25\.0)"):
        fit_galaxy(mock(), guess=24)


def test_with_all_fixed_the_likelihood_is_evaluated():
    stars = mock()
    fit = fit_galaxy(stars, fixed=SLOPES)
    again = fit_galaxy(stars, fixed=fit.values, guess=np.mean(fit.window))
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-6)


@pytest.mark.parametrize("mark", [-9.999, 29, 50])
def test_marks_of_lost_stars_change_nothing(mark):
    stars = mock()
    marked = pd.concat([stars, stars[:200].assign(mag=mark)])
    assert fit_galaxy(marked).parameters == fit_galaxy(stars).parameters
    one, two = (
        fit_galaxy(stars, artificial_stars=t) for t in (TRIALS, TRIALS.fillna(mark))
    )
    assert one.parameters == two.parameters


def test_repeats_count_once():
    stars = mock().round(3)
    twice = fit_galaxy(pd.concat([stars, stars]))
    assert astuple(twice["tip"]) == pytest.approx(astuple(fit_galaxy(stars)["tip"]))
    assert "10,000 of the rows: it repeats" in twice.notes[0]


def test_quantities_are_converted():
    plain = {"guess": 25.1, "extinction": 0.1, "calibration": (-4, 0.05)}
    given = {name: 1000 * (value * units.mmag) for name, value in plain.items()}
    expected = fit_galaxy(mock(), **plain).megaparsecs
    assert fit_galaxy(mock(), **given).megaparsecs == pytest.approx(expected)


def test_a_shape_at_its_bound_is_no_result(run_firstrung, tmp_path):
    write_table(mock(count=200_000, beta=2.8), table := tmp_path / "stars.parquet")
    status, out, error = run_firstrung(
        "galaxy", table, "--guess", 25, "--model", "paper", "--json"
    )
    assert (status, out) == (1, "") and "beta ran to its bound" in error


def test_bad_rows_are_counted():
    stars = mock()
    stars.loc[:4, "mag"], stars.loc[5:7, "mag_error"] = 99.999, [0, -1, np.nan]
    notes = "; ".join(fit_galaxy(stars).notes)
    assert "5 of 10,000 rows with no mag" in notes and "for 3 stars" in notes


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[:0], {}, "has 0 usable stars"),
        (lambda t: t.assign(mag=np.nan), {}, "0 usable stars.*rows with no mag"),
        (lambda t: t.assign(mag=25.0), {}, "no tip"),
        (lambda t: t.assign(mag_error=0.0), {}, "missing, zero or negative"),
        (lambda t: t.assign(mag_error=5.0), {}, "scatter|no clear tip"),
        (lambda t: t[["mag"]], {}, "no column for mag_error"),
        (lambda t: t.rename(columns={"mag": "Gmag"}), {}, "mag in F814W or I or F090W"),
        (lambda t: t[["mag", "mag_error"]], {"colour_range": (0, 1)}, "for colour"),
        (None, {"colour_range": (8, 9)}, "0 usable stars within the colour range"),
        (None, {"colour_range": (2, 1)}, "colour_range: the first number"),
        (None, {"fixed": {"betta": 1}}, "did you mean beta"),
        (None, {"fixed": {"tip": 5}}, "cannot be fitted around 5"),
        (None, {"window": 0}, "window: .*0.3"),
        (None, {"extinction": float("nan")}, "extinction: .*finite"),
        (None, {"priors": {"alpha": (0.3, 0)}}, "positive width"),
        (None, {"calibration": (4.0, 0.1)}, "not an absolute magnitude"),
        (None, {"artificial_stars": {"mag_in": [], "mag_out": []}}, "too few"),
        (None, {"artificial_stars": TRIALS.query("mag_in < 24")}, "stars span only"),
        (None, {"zero_point": "mine"}, "choose jang-lee or rizzi"),
        (
            None,
            {"artificial_stars": TRIALS.eval("mag_out = mag_out - mag_in")},
            "differ",
        ),
        (None, {"guess": 25 * units.mas}, "cannot be converted to mag"),
    ],
)
def test_bad_input_is_named(change, options, message):
    stars = mock(count=3000)
    with pytest.raises((InputError, FitError), match=message):
        fit_galaxy(change(stars) if change else stars, **options)


def test_distance_modulus():
    fit = fit_galaxy(mock(), bootstrap=0)
    tip = {"tip": Estimate(25.0, 0.03, 24.97, 25.0)}
    fit = replace(fit, parameters=fit.parameters | tip).with_distance(-4.0, 0.04)
    assert astuple(fit.distance_modulus) == pytest.approx((29, 0.05, 28.95, 29.04))


def test_the_command(run_firstrung, tmp_path):
    write_table(mock(), table := tmp_path / "stars.fits")
    options = "--fix", "alpha=0.3", "--calibration", -4, 0.05, "--bootstrap", 10
    figure = tmp_path / "fit.png"
    status, out, _ = run_firstrung(
        "galaxy", table, *options, "--json", "--figure", figure
    )
    result = json.loads(out)
    assert status == 0 and result["converged"] and figure.stat().st_size > 10_000
    assert (
        result["parameters"]["tip"]["value"]
        == fit_galaxy(table, fixed={"alpha": 0.3})["tip"].value
    )
    assert result["details"]["megaparsecs"] == pytest.approx(6.31, abs=0.06)
    text = run_firstrung("galaxy", table, *options)[1]
    assert all(word in text for word in ("SIMULATED", "Sobel", "Bootstrap", "Mpc"))

    status, out, err = run_firstrung("galaxy", table, "--guess", 20)
    assert (status, out, err.count("\n")) == (1, "", 1) and str(table) in err


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([{"name": "a"}], "needs either table or dataset"),
        ([{"name": "a", "table": "x"}] * 2, "two fields are named a"),
        (
            [{"name": "a", "table": "x", "gues": 25}],
            "unknown key galaxies.fields.0.gues",
        ),
    ],
)
def test_bad_fields_in_config(fields, message):
    with pytest.raises(InputError, match=message):
        load_runs({"galaxies": {"fields": fields}})
