"""Galaxy fits on simulated and real photometry."""

import json
from contextlib import suppress
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from astropy import units
from scipy.special import expit

from firstrung.config.settings import load_runs
from firstrung.errors import FitError, InputError
from firstrung.fitting.result import Estimate
from firstrung.simulate.galaxy import Camera, draw_artificial_stars, draw_galaxy
from firstrung.tables.write import write_table
from firstrung.tip.galaxy.edge import find_edge
from firstrung.tip.galaxy.fit import fit_galaxy
from firstrung.tip.galaxy.stars import prepare_photometry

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
            fit = fit_galaxy(mock(seed, count, camera), bootstrap=0, **options)
            tips.append(fit.require_usable("a mock")["tip"])
    assert len(tips) >= 0.99 * seeds
    bias = np.mean([tip.value for tip in tips]) - 25
    cover = np.mean([tip.lower < 25 < tip.upper for tip in tips])
    print(f"bias {bias:+.4f}, cover {cover:.3f}, refused {seeds - len(tips)}")
    return bias, cover


@pytest.mark.parametrize("name", REAL)
def test_real_tips(data, name):
    tip, beta, edge = REAL[name]
    path = data / "galaxies" / name
    for guess in (None, tip - 0.3, tip + 0.3):
        fit = fit_galaxy(path, guess=guess, fixed=SLOPES, bootstrap=0)
        assert fit.converged
        # The independent fits have no completeness term.
        slack = 4 if fit.inferred_completeness else 1
        assert fit["tip"].value == pytest.approx(tip, abs=0.01 * slack)
        assert fit["beta"].value == pytest.approx(beta, abs=0.02 * slack)
    default = fit_galaxy(path, bootstrap=0)
    assert default.converged and not default.fixed
    assert default["tip"].value == pytest.approx(edge, abs=0.05)
    assert default.sobel_edge == pytest.approx(edge, abs=0.05)


def test_sparse_real_fields_are_fitted_or_refused(data):
    folder = data / "galaxies"
    sparse = fit_galaxy(folder / "ngc4565-field03_stars.fits")
    assert sparse["tip"].value == pytest.approx(26.32, abs=0.05)
    for name in ("IC1613.csv", "ANDROMEDA-21.phot.WEB"):
        with pytest.raises(FitError, match=rf"{name}: shows no clear tip.*red clump"):
            fit_galaxy(folder / name)
    guided = fit_galaxy(folder / "IC1613.csv", guess=20.5)
    assert guided["tip"].value == pytest.approx(20.37, abs=0.1)
    assert "stars lie below the tip" in str(guided)


@pytest.mark.parametrize("name", REAL)
def test_thinned_and_shallow_real_fields_give_the_tip_or_nothing(data, name):
    mag, tip = prepare_photometry(data / "galaxies" / name).mag, REAL[name][0]
    rng = np.random.default_rng(5)

    def errors(chances):
        found = []
        for chance in chances:
            with suppress(FitError):
                found.append(find_edge(mag[rng.random(len(mag)) < chance]).mag - tip)
        return np.abs(found)

    halves = errors([0.5] * 20)
    assert len(halves) >= 15 and halves.max() < 0.25
    cuts = [mag < tip + depth for depth in (0.1, 0.2, 0.4, 0.7)]
    losses = [expit((tip + depth - mag) / 0.15) for depth in (0.2, 0.4, 0.7)]
    # The edge only starts the fit, which looks 0.5 mag each way.
    assert errors([0.3, 0.2] * 5 + cuts + losses * 3).max() < 0.4


def test_the_asymptotic_giants_onset_is_not_taken_for_the_tip():
    # The onset, at 24, is the more significant step.
    stars = mock(count=30_000, beta=0.35)
    stars = stars[(stars["mag"] > 24) | (stars.index % 30 == 0)]
    fit = fit_galaxy(stars, bootstrap=0)
    assert fit["tip"].value == pytest.approx(25, abs=0.05)
    assert "step at 24.0 was taken for the asymptotic giants" in str(fit)
    with pytest.raises(FitError, match=r"step at 24\.0 may be.*is at 25\.0"):
        fit_galaxy(stars[stars["mag"] < 25.25])


def test_a_gentle_loss_is_inferred():
    camera = Camera(25.7, softness=0.4, scatter=0.2)
    fits = [fit_galaxy(mock(seed, 8000, camera), bootstrap=0) for seed in range(8)]
    assert all(fit.inferred_completeness for fit in fits)
    errors = np.array([fit["tip"].value - 25 for fit in fits])
    assert abs(errors.mean()) < 0.02 and np.abs(errors).max() < 0.06


def test_a_shallow_slope_is_no_loss():
    fit = fit_galaxy(mock(count=50_000, camera=Camera(28.0), alpha=0.15))
    assert not fit.inferred_completeness


def test_a_truly_steep_bright_slope_is_believed():
    camera = Camera(27.5, floor=0.1)
    tips = [
        fit_galaxy(mock(seed, 150_000, camera, gamma=1.0, beta=0.35), bootstrap=0)[
            "tip"
        ]
        for seed in range(8)
    ]
    assert abs(np.median([tip.value for tip in tips]) - 25) < 0.02
    assert sum(tip.lower < 25 < tip.upper for tip in tips) >= 3


def test_free_slopes_leave_a_real_edge_and_say_so(data):
    path = data / "galaxies" / "NGC4258-5.csv"
    loose = fit_galaxy(path, stay_on_edge=False, bootstrap=0)
    assert loose["tip"].value > 25.55 and "off the edge" in str(loose)
    guarded = fit_galaxy(path, calibration=(-4.0, 0.0))
    for tip in (guarded["tip"], guarded.cautious_tip):
        assert tip.upper >= loose["tip"].upper
        assert tip.error > loose["tip"].value - tip.value
    assert guarded.distance_modulus.upper > loose["tip"].value + 4
    assert guarded.tip_with_free_slopes == loose["tip"].value
    assert guarded.goodness.p_value < 1e-3
    assert guarded.bootstrap.resamplings == 100


@pytest.mark.parametrize("seed", range(4))
def test_any_shape_is_recovered_without_a_guess(seed):
    rng = np.random.default_rng(seed)
    ranges = [(18, 28), (0.2, 0.4), (0.4, 1.0), (0.1, 0.6)]
    truth = {name: rng.uniform(*span) for name, span in zip(TRUTH, ranges, strict=True)}
    fit = fit_galaxy(mock(seed, 40_000, Camera(truth["tip"] + 2.2), **truth))
    assert fit.converged and fit.simulated and not fit.notes
    for name, value in truth.items():
        assert abs(fit[name].value - value) < 3.5 * fit[name].half_width


@pytest.mark.slow
@pytest.mark.parametrize("fixed", [SLOPES, {}])
def test_intervals_cover_the_truth(fixed):
    bias, cover = recover(400, 10_000, DEEP, fixed=fixed)
    assert abs(bias) < 0.002
    assert cover == pytest.approx(0.683, abs=0.06)


@pytest.mark.parametrize("seeds", [8, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("artificial", [True, False])
def test_half_complete_just_below_the_tip(seeds, artificial):
    # Only artificial stars can reveal a bias.
    camera = Camera(25.7, bias=0.05 * artificial)
    bias, cover = recover(seeds, 5000, camera, artificial)
    assert abs(bias) < 0.02
    assert seeds < 100 or cover > 0.55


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
    assert fit.n_stars == clean.n_stars
    assert fit.values == pytest.approx(clean.values, abs=1e-3)


def test_a_red_clump_is_not_taken_for_the_tip():
    stars = mock(count=100_000, camera=Camera(30.5))
    clump = np.random.default_rng(1).normal(28.7, 0.15, 25_000)
    stars = pd.concat([stars, pd.DataFrame({"mag": clump, "mag_error": 0.03})])
    assert fit_galaxy(stars)["tip"].value == pytest.approx(25, abs=0.05)
    assert "as they do below a red clump" in str(
        fit_galaxy(stars, guess=28.4, bootstrap=0)
    )
    with pytest.raises(FitError, match="red clump"):
        fit_galaxy(stars[stars["mag"] > 25.5])


def test_a_cut_table_is_no_edge():
    stars = mock(count=30_000)
    shallow = fit_galaxy(stars[stars["mag"] < 25.5])
    assert shallow["tip"].value == pytest.approx(25, abs=0.02)
    assert shallow["beta"].value == pytest.approx(0.6, abs=0.1)
    assert shallow.window[1] < 25.5
    for part in (stars["mag"] > 25.2, stars["mag"] < 25.1):
        with pytest.raises(FitError, match="no clear tip"):
            fit_galaxy(stars[part])


@pytest.mark.parametrize("seed", range(10))
def test_no_step_gives_no_tip(seed):
    with pytest.raises(FitError):
        fit_galaxy(mock(seed, beta=0)).require_usable("a power law")


def test_a_wrong_guess_is_told_where_the_edge_is():
    with pytest.raises(FitError, match=r"guess, 24; the clearest edge is at 25\.0"):
        fit_galaxy(mock(), guess=24)


def test_with_all_fixed_the_likelihood_is_evaluated():
    stars = mock()
    fit = fit_galaxy(stars, fixed=SLOPES)
    again = fit_galaxy(stars, fixed=fit.values, guess=np.mean(fit.window))
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-6)


@pytest.mark.parametrize("mark", [-9.999, 0, 29, 50])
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
    status, out, error = run_firstrung("galaxy", table, "--guess", 25, "--json")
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
        (lambda t: t.assign(mag=25.0), {}, "no clear tip"),
        (lambda t: t.assign(mag_error=0.0), {}, "missing, zero or negative"),
        (lambda t: t.assign(mag_error=5.0), {}, "scatter"),
        (lambda t: t[["mag"]], {}, "no column for mag_error"),
        (lambda t: t.rename(columns={"mag": "Gmag"}), {}, "mag in F814W or I"),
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
