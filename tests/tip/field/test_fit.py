import json

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import QTable

import firstrung
from firstrung.errors import InputError
from firstrung.fitting.surface import Surface
from firstrung.sample.nominal import nominal_absolute_mag
from firstrung.sample.selection import Selection
from firstrung.simulate.giants import TRUTH, simulate_giants
from firstrung.tip.field.fit import fit_field, fit_giants
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.search import find_tip

SHAPE = {name: TRUTH[name] for name in ("alpha", "beta", "gamma")}
WINDOW = ("--mag-range", 8.6, 11.7)
FIX = [word for name, value in SHAPE.items() for word in ("--fix", f"{name}={value}")]


@pytest.fixture(scope="module")
def stars():
    table = simulate_giants(1500, mag_error=0.02, seed=5)
    table.attrs = {}
    return table.drop(columns=["absolute_mag", "distance"])


@pytest.fixture(scope="module")
def clean(stars):
    return fit_field(stars, (8.6, 11.7), fixed=SHAPE)


@pytest.mark.parametrize("mag_error", [0.005, 0.08, 0.3])
def test_recovers_the_truth(mag_error):
    truth = TRUTH | {"tip": -4.037}
    fit = fit_field(
        simulate_giants(20_000, truth, mag_error=mag_error, seed=1),
        fixed={"alpha": 0.3, "gamma": 0.3},
    )
    assert fit.converged
    assert fit["tip"].error < 0.05
    for name in ("tip", "beta", "scale_height"):
        assert abs(fit[name].value - truth[name]) < 3.5 * fit[name].error, name


@pytest.mark.parametrize(
    ("density", "more"),
    [
        ("exponential", {"alpha": 0.6, "gamma": 1.0, "parallax_offset": 0.008}),
        ("two-component", {"scale_height": 1, "outer_height": 5, "outer_ratio": 0.04}),
        ("disc-halo", {"scale_height": 1, "halo_slope": 3.5, "halo_ratio": 0.1}),
    ],
)
def test_recovers_every_parameter_of_each_model(density, more):
    truth = TRUTH | more
    table = simulate_giants(6000, truth, mag_error=0.01, density=density, seed=2)
    fit = fit_field(table, density=density, fit_offset="parallax_offset" in truth)
    assert fit.usable
    for name, value in truth.items():
        assert abs(fit[name].value - value) < 3.5 * fit[name].half_width, name


@pytest.mark.parametrize("tip", [-4.65, -3.4])
def test_finds_a_tip_outside_the_middle_of_the_window(tip):
    table = simulate_giants(4000, TRUTH | {"tip": tip}, mag_error=0.02, seed=3)
    fit = fit_field(table, fixed=SHAPE)
    assert fit.converged
    assert abs(fit["tip"].value - tip) < 3.5 * fit["tip"].error


def test_a_window_without_the_tip_gives_no_result():
    table = simulate_giants(3000, TRUTH | {"tip": -6.0}, seed=4)
    assert not fit_field(table, fixed=SHAPE).usable


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("mag", np.nan, "mag is missing"),
        ("parallax", np.inf, "parallax is missing"),
        ("mag_error", 0.0, "mag_error is zero or negative"),
        ("parallax_error", -0.02, "parallax_error is zero or negative"),
        ("mag_error", 2.5, "mag_error is above 1"),
        ("parallax", -0.1, "outside the selection"),
        ("mag", 14.2, "outside the selection"),
        ("mag_error", 0.03, "it repeats an earlier star"),
    ],
)
def test_bad_rows_are_counted_and_change_nothing(stars, clean, column, value, reason):
    table = stars.iloc[np.r_[: len(stars), :7]].reset_index(drop=True)
    table.loc[len(stars) :, column] = value
    fit = fit_field(table, (8.6, 11.7), fixed=SHAPE)
    assert fit.parameters == clean.parameters
    assert fit.notes[0].startswith(f"left out 7 of the rows: {reason}")


@pytest.mark.parametrize("repeats", [7, 1500])
def test_repeats_count_once_without_identifiers(stars, clean, repeats):
    table = pd.concat([stars, stars[:repeats]]).drop(columns="source_id")
    assert fit_field(table, (8.6, 11.7), fixed=SHAPE).parameters == clean.parameters


def test_units_and_masks_are_honoured(stars, clean):
    table = QTable(QTable.from_pandas(stars.iloc[np.r_[:1500, 0]]), masked=True)
    table["source_id"][-1], table["mag"][-1] = 0, 10.0
    table["sin_b"].mask[-1] = True
    for name in ("parallax", "parallax_error"):
        table[name] = (np.array(table[name]) * units.mas).to("arcsec")
    fixed = SHAPE | {"scale_height": 1000 * clean["scale_height"].value * units.pc}
    fit = fit_field(table, [8600, 11_700] * units.mmag, fixed=fixed)
    assert fit.excluded == {"sin_b is missing": 1}
    assert fit.values == pytest.approx(clean.values, abs=1e-4)
    likelihood = firstrung.FieldLikelihood(table[:-1], fit.selection)
    assert likelihood(fit.values)[0] == pytest.approx(fit.log_likelihood)


@pytest.mark.parametrize(
    "step",
    [
        lambda t, fit: fit_giants(t, fixed=SHAPE).values,
        lambda t, fit: firstrung.profile_likelihood(t, fit, [-4]).to_dict(),
        lambda t, fit: firstrung.goodness_of_fit(t, fit, mocks=30).p_values,
        lambda t, fit: firstrung.recover(
            t, firstrung.survey_experiment("DR3", 0.8), [9]
        ).tip[0],
    ],
)
def test_each_step_takes_a_path_as_it_does_checked_stars(step, tmp_path):
    firstrung.write_table(simulate_giants(300), path := tmp_path / "a.parquet")
    fit = fit_field(path, fixed=SHAPE)
    assert step(path, fit) == step(load_giants(path), fit)


@pytest.mark.parametrize("fixed", [SHAPE, {}])
@pytest.mark.parametrize(
    "cut", ["mag < 11.5", "mag > 9.2", "absolute < -3.15", "absolute > -4.5"]
)
def test_a_table_that_stops_short_is_refused(stars, cut, fixed):
    table = stars.assign(absolute=nominal_absolute_mag(stars.mag, stars.parallax))
    with pytest.raises(InputError, match="stops short of the stated selection"):
        fit_field(table.query(cut), (8.6, 11.7), fixed=fixed)


@pytest.mark.parametrize("cut", ["mag < 11", "absolute < -3.4"])
def test_a_few_strays_do_not_hide_that_a_table_stops_short(stars, cut):
    table = stars.assign(absolute=nominal_absolute_mag(stars.mag, stars.parallax))
    kept = table.eval(cut)
    kept[table[~kept].nlargest(3, cut.split()[0]).index] = True
    with pytest.raises(InputError, match="stops short of the stated selection"):
        fit_field(table[kept], (8.6, 11.7), fixed=SHAPE)


def test_counts_without_a_break_give_no_result():
    table = simulate_giants(1500, TRUTH | {"beta": 0.0}, seed=6)
    assert not fit_field(table, fixed=SHAPE | {"beta": 0.01}).usable


def test_a_wide_interval_is_followed_beyond_the_middle_of_the_window():
    giants = load_giants(simulate_giants(150, TRUTH | {"tip": -4.4}, seed=2))
    likelihood = firstrung.FieldLikelihood(giants, giants.selection)

    def flatter(values):
        height, slopes = likelihood(values)
        return height / 9, {name: slope / 9 for name, slope in slopes.items()}

    fit = find_tip(Surface(flatter, likelihood.parameters(), SHAPE), ["tip"])
    assert fit["tip"].lower < -4.51 < -4.5 < fit["tip"].value
    at_end = fit_giants(giants, fixed=SHAPE | {"tip": fit["tip"].lower})
    assert 9 * fit.log_likelihood - at_end.log_likelihood == pytest.approx(4.5, abs=0.1)


def test_a_stored_selection_may_be_narrowed_but_not_widened():
    table = simulate_giants(1000)
    assert (
        fit_field(table, (9, 11), fixed=SHAPE).n_stars == table.mag.between(9, 11).sum()
    )
    with pytest.raises(InputError, match="cannot be fitted over a wider one"):
        fit_field(table, (8, 11.7))


def test_rounding_keeps_a_selected_table_whole_but_admits_nothing_to_a_wider_one():
    table = simulate_giants(8000).round(3)
    selection = Selection((8.6, 11.7))
    assert not selection.contains(table.mag, table.parallax).all()
    assert selection.admits(table.mag, table.parallax).all()
    narrower = Selection((8.6, 11.7), (-5, -3.2))
    inside = narrower.contains(table.mag, table.parallax)
    assert (narrower.admits(table.mag, table.parallax) == inside).all()


def test_command_agrees_with_the_api(stars, clean, tmp_path, run_firstrung):
    stars.rename(columns={"mag": "brightness"}).to_csv(tmp_path / "a.csv", index=False)
    status, out, _ = run_firstrung(
        "tip", tmp_path / "a.csv", *WINDOW, *FIX, "--column", "mag=brightness", "--json"
    )
    result = json.loads(out)
    assert (status, result["converged"], result["n_stars"]) == (0, True, len(stars))
    for key in ("value", "error", "lower", "upper"):
        expected = getattr(clean["tip"], key)
        assert result["parameters"]["tip"][key] == pytest.approx(expected, abs=1e-6)


def test_command_evaluates_one_star_with_all_fixed(tmp_path, run_firstrung):
    path = tmp_path / "one.csv"
    path.write_text(
        "mag,mag_error,parallax,parallax_error,sin_b\n9.059,0.012,0.3556,0.008,0.617"
    )
    model = ["tip=-4", "alpha=0.3", "beta=0.82", "gamma=0.3", "scale_height=2.51"]
    _, out, _ = run_firstrung(
        "tip", path, *WINDOW, *(f"--fix={m}" for m in model), "--json"
    )
    assert json.loads(out)["log_likelihood"] == pytest.approx(-0.593581, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[:0], WINDOW, "has no rows"),
        (lambda t: t[:5], WINDOW, "a fit needs 30 usable stars"),
        (lambda t: t.drop(columns="parallax_error"), WINDOW, "parallax_error"),
        (lambda t: t.assign(parallax=t.parallax / 1000), WINDOW, "in arcsec"),
        (lambda t: t.assign(sin_b=t.sin_b * 90), WINDOW, "sin_b"),
        (lambda t: t.assign(parallax_error=2e-5), WINDOW, "too small for mas"),
        (lambda t: t, (), "--mag-range"),
        (lambda t: t, ("--mag-range", 11.7, 8.6), "the brighter first"),
        (lambda t: t, (*WINDOW, "--fix", "beta"), "NAME=VALUE"),
        (lambda t: t, (*WINDOW, "--fix", "h=2"), "no parameter is named 'h'"),
        (lambda t: t, (*WINDOW, "--density", "flat"), "no density law"),
        (lambda t: t, (*WINDOW, "--column", "parallax=parallax_mean"), "de-noised"),
        (lambda t: t, (*WINDOW, "--column", "parallax=Parallax_Q50"), "de-noised"),
        (lambda t: t, (*WINDOW, "--column=parallax_error=parallax_std"), "de-noised"),
    ],
)
def test_bad_input_gets_one_line(
    stars, tmp_path, run_firstrung, change, options, message
):
    change(stars).to_csv(tmp_path / "a.csv", index=False)
    status, out, err = run_firstrung("tip", tmp_path / "a.csv", *options, "--json")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
