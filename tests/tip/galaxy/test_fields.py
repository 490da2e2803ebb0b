"""Mock fields not drawn from the fitted model: alone, together, and as distances."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from firstrung.errors import FitError, InputError
from firstrung.simulate.galaxy import Camera, Population, draw_field
from firstrung.simulate.sfd import write_sfd
from firstrung.tables.write import write_table
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.field import FieldResults, measure_field
from firstrung.tip.galaxy.fit import fit_galaxy
from firstrung.tip.galaxy.joint import combine
from firstrung.tip.galaxy.stars import prepare_photometry
from firstrung.tip.galaxy.zero_point import ZeroPoint
from firstrung.tip.result import Fit

KINDS = {
    "rich halo": (2000, {}, 27.5),
    "sparse halo": (80, {}, 27.5),
    "young disc": (400, {"young": 0.5, "asymptotic": 0.15}, 27.5),
    "metal-rich": (2000, {"redness": 0.4}, 27.0),
    "dwarf with a clump": (60, {"redness": 0.04}, 30.0),
    "shallow": (3000, {}, 26.3),
    "crowded": (2500, {"redness": 0.3}, 27.0),
    "dusty": (2500, {"redness": 0.3}, 27.0),
}


def field(kind="rich halo", seed=0, tip=25.0, giants=None):
    count, stars, limit = KINDS[kind]
    camera = Camera(limit + tip - 25)
    rng = np.random.default_rng(seed)
    table = draw_field(giants or count, Population(tip, **stars), camera, rng)
    if kind == "crowded":  # A scatter that the quoted errors leave out.
        table[["F814W", "F606W"]] += rng.normal(0, 0.1, (len(table), 1))
    if kind == "dusty":  # Half of the stars lie behind the dust.
        behind = rng.random((len(table), 1)) < 0.5
        table[["F814W", "F606W"]] += (
            behind * rng.exponential(0.25, behind.shape) * [1, 1.62]
        )
    return table


@cache
def measured(*arguments):
    return measure_field(prepare_photometry(field(*arguments), source=str(arguments)))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_its_tip_and_nothing_when_cut_above_it(kind):
    tip = combine([measured(kind)])["tip"]
    assert abs(tip.value - 25) < 3 * tip.error < 0.5
    with pytest.raises(FitError, match="no clear tip"):
        fit_galaxy(field(kind, giants=2000).query("F814W < 24.9"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_bias_and_coverage(kind):
    tips = []
    for seed in range(15):
        with suppress(FitError):
            tips.append(fit_galaxy(field(kind, seed))["tip"])
    offsets, errors = np.transpose([(tip.value - 25, tip.error) for tip in tips])
    cover = np.mean([tip.lower < 25 < tip.upper for tip in tips])
    print(
        f"\n{kind}: {len(tips)} answered, bias {offsets.mean():+.3f} (median "
        f"{np.median(offsets):+.3f}), error {np.median(errors):.3f}, cover {cover:.2f}"
    )
    assert len(tips) >= 10 and abs(offsets.mean()) < 0.01 + errors.mean()
    assert (np.abs(offsets) < 0.05 + 3 * errors).all()


def test_a_blurred_edge_is_not_all_taken_for_dust():
    tips = [measured("crowded", seed).fit["tip"].value for seed in range(5)]
    assert np.mean(tips) == pytest.approx(25, abs=0.04)


def test_more_fields_do_not_lessen_the_doubt_about_a_soft_edge():
    soft = combine([measured("crowded", seed) for seed in range(5)])
    assert soft.edge_error > max(soft["tip"].error, 1.5 * measured().fit.edge_error)
    exact = ZeroPoint("exact", -4.0, 0.0).distance_of(soft).distance_modulus
    assert exact.lower < 29 < exact.upper and exact.error > soft.edge_error


def test_a_refusal_names_both_maxima_though_the_higher_is_the_less_likely():
    tips = np.arange(22, 28, 0.01)
    heights = np.maximum(
        -(((tips - 24) / 0.02) ** 2) / 2, -1 - (((tips - 26) / 0.1) ** 2) / 2
    )
    assert "at 26.00 or at 24.00" in Curve.of(tips, heights, (22.2, 27.7)).refusal()


def test_one_band_is_enough_and_useless_colours_are_set_aside():
    stars = field()
    alone = fit_galaxy(stars.filter(like="F814W"))
    assert alone["tip"].value == pytest.approx(25, abs=0.06) and alone.colour is None
    noise = np.random.default_rng(0).normal(2, 0.2, len(stars))
    fit = fit_galaxy(stars.filter(like="F814W").assign(colour=noise))
    assert "magnitudes alone" in str(fit) and fit["tip"].value == pytest.approx(
        25, abs=0.06
    )


@pytest.mark.parametrize(("blue", "stretch"), [("F555W", 1.6 / 1.1), ("F475W", 2.0)])
def test_other_blue_bands_named_or_not(blue, stretch):
    stars, usual = field(), measured().fit["tip"].value
    colour = stretch * (stars["F606W"] - stars["F814W"])
    plain = {"mag": stars["F814W"], "mag_error": stars["F814W_err"], "colour": colour}
    named, unnamed = fit_galaxy(plain, blue_band=blue), fit_galaxy(plain)
    assert named.bands["colour"] == f"{blue}-F814W" and "colour" not in unnamed.bands
    assert [named["tip"].value, unnamed["tip"].value] == pytest.approx(
        [usual] * 2, abs=0.02
    )
    with pytest.raises(InputError, match="is in F606W-F814W"):
        fit_galaxy(stars, blue_band=blue)
    with pytest.raises(InputError, match="name the blue band"):
        ZeroPoint.published("rizzi").distance_of(unnamed)


def test_the_transformed_magnitudes_tell_the_blue_band(data):
    for name, blue in {
        "NGC4258-3.csv": "F555W",
        "NGC4258-9.csv": "F606W",
        "ngc7793-field03.csv": "F606W",
    }.items():
        assert (
            prepare_photometry(data / "galaxies" / name).bands["colour"]
            == f"{blue}-F814W"
        )


def test_jwst_has_a_tip_but_no_zero_point_of_hst():
    stars = field().rename(
        columns={"F814W": "F090W", "F814W_err": "F090W_err", "F606W_err": "F150W_err"}
    )
    stars["F150W"] = stars["F090W"] - 1.25 * (stars.pop("F606W") - stars["F090W"])
    fit = fit_galaxy(stars)
    assert fit.bands == {"mag": "F090W", "colour": "F090W-F150W"}
    assert fit["tip"].value == pytest.approx(25, abs=0.05)
    with pytest.raises(InputError, match="is for F814W"):
        ZeroPoint.published("jang-lee").distance_of(fit)


def test_sparse_fields_count_and_an_outlier_does_not(tmp_path):
    sparse = [measured("sparse halo", seed, 25.0, 12) for seed in range(10)]
    assert sum(bool(result.reason) for result in sparse) >= 3
    joint = combine(sparse)["tip"]
    assert abs(joint.value - 25) < 3 * joint.error < 0.45
    good, astray = (
        [measured(), measured("young disc"), measured("metal-rich")],
        measured("rich halo", 1, 25.4),
    )
    fit = combine([*good, astray])
    assert [row.outlier for row in fit.fields] == [False, False, False, True]
    assert fit["tip"].value == pytest.approx(combine(good)["tip"].value, abs=0.002)
    split = combine([good[0], astray])
    assert split["tip"].error > 0.15 and split.rivals
    with pytest.raises(InputError, match="the same stars"):
        combine([good[0], good[0]])
    fit.save(tmp_path / "fit.json")
    FieldResults(good).save(tmp_path / "fields.json")
    assert Fit.load(tmp_path / "fit.json") == fit
    assert combine(FieldResults.load(tmp_path / "fields.json").fields) == combine(good)


def test_zero_points():
    fit, far = measured().fit, measured("rich halo", 1, 25.4).fit
    tip = fit["tip"].value
    assert (
        ZeroPoint.published("jang-lee").distance_of(fit).distance_modulus.value
        == tip + 4.015
    )
    rizzi = tip + fit.giants_dimming + 4.06 - 0.2 * (fit.giants_colour - 1.23)
    assert ZeroPoint.published("rizzi").distance_of(
        fit
    ).distance_modulus.value == pytest.approx(rizzi)
    anchor = ZeroPoint.anchor(fit, 29.0, 0.03)
    modulus = anchor.distance_of(far).distance_modulus
    assert modulus.value == pytest.approx(29.4, abs=0.05)
    assert modulus.error == pytest.approx(
        np.linalg.norm(
            [0.03, fit["tip"].error, far["tip"].error, fit.edge_error, far.edge_error]
        )
    )
    with pytest.raises(InputError, match="simulated"):
        anchor.distance_of(replace(far, simulated=False))


def test_a_fitted_zero_point_holds_only_for_its_shape():
    calibration = Calibration.load(
        Path(__file__).parents[1] / "format_1/calibration.json"
    )
    zero_point = ZeroPoint.milky_way(calibration)
    fit = fit_galaxy(field(), zero_point=zero_point)
    assert fit.fixed == calibration.shape and fit.model == "diagram"
    assert fit.distance_modulus.value == pytest.approx(
        fit["tip"].value - calibration.tip
    )
    with pytest.raises(InputError, match="another shape"):
        zero_point.distance_of(measured().fit)
    with pytest.raises(InputError, match="beta cannot be held"):
        fit_galaxy(field(), zero_point=zero_point, fixed={"beta": 1.234})


def test_extinction_comes_from_the_position_unless_it_is_given(tmp_path):
    from firstrung.sample.sfd import look_up

    write_sfd(maps := [tmp_path / "ngp.fits", tmp_path / "sgp.fits"])
    place = {"ra": 184.8, "dec": 47.3, "dust_maps": maps}
    excess = look_up([184.8], [47.3], maps)[0][0]
    dust = prepare_photometry(field(), **place).settings
    assert [dust.extinction, dust.reddening] == pytest.approx(
        [1.526 * excess, 0.945 * excess], abs=1e-4
    )
    assert (
        prepare_photometry(field(), extinction=0.5, **place).settings.extinction == 0.5
    )


def test_the_command_joins_fields_and_draws_a_refusal(run_firstrung, tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("a", "b", "few", "cut")]
    for stars, path in zip(
        [field(), field("young disc"), field()[:5], field().query("F814W < 24.9")],
        paths,
        strict=True,
    ):
        write_table(stars, path)
    figure, anchor = tmp_path / "fields.png", tmp_path / "anchor.json"
    status, out, _ = run_firstrung("galaxy", *paths, "--json", "--figure", figure)
    result = json.loads(out)
    assert status == 0 and figure.stat().st_size > 10_000
    assert [bool(row["reason"]) for row in result["details"]["fields"]] == [
        False,
        False,
        True,
        True,
    ]
    assert result["parameters"]["tip"]["value"] == pytest.approx(25, abs=0.05)
    anchor.write_text(out)
    assert (
        "Zero point: anchor"
        in run_firstrung("galaxy", paths[0], "--anchor", anchor, 29, 0.03)[1]
    )
    figure.unlink()
    status, out, error = run_firstrung(
        "galaxy", paths[-1], "--json", "--figure", figure
    )
    assert (status, out, error.count("\n")) == (
        1,
        "",
        1,
    ) and figure.stat().st_size > 10_000
