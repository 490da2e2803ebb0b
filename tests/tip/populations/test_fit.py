"""Fits of skies whose colours follow another law, by Python and by the command."""

import json

import numpy as np
import pytest
from astropy import units
from click.testing import CliRunner

import firstrung
from firstrung.commands.tip import tip
from firstrung.errors import InputError
from firstrung.tip.field.verdict import binned_p_value

SHAPE = {"alpha": 0.3, "beta": 0.8, "gamma": 0.3}
FIXES = [word for name, x in SHAPE.items() for word in ("--fix", f"{name}={x}")]
COLUMNS = ["mag", "mag_error", "colour", "parallax", "parallax_error", "l", "b"]
WINDOW = (8, 11.7)


@pytest.fixture(scope="module")
def sky():
    table = firstrung.simulate_populations(12_000, seed=2)[COLUMNS]
    table.attrs = {}
    return table


def fit(table, **options):
    options = {"model": "populations", "fixed": SHAPE, "intervals": []} | options
    return firstrung.fit_field(table, WINDOW, **options)


def command(table, folder, *words):
    table.to_csv(path := folder / "giants.csv", index=False)
    words = [path, "--mag-range", *WINDOW, *FIXES, *words]
    return CliRunner().invoke(tip, list(map(str, words)), catch_exceptions=False).stdout


@pytest.mark.slow
def test_the_populations_find_the_tip_that_the_papers_model_misses(sky):
    ours = fit(sky)
    assert ours.converged
    assert ours["tip"].value == pytest.approx(-4, abs=0.045)
    assert ours["error_scale"].value == pytest.approx(1.5, abs=0.12)
    assert fit(sky, model="paper")["tip"].value > -3.9


@pytest.mark.parametrize(
    ("cut", "name", "limit"),
    [
        ("parallax > 10 * parallax_error", "least_ratio", 10),
        ("parallax > 0.12", "least", 0.12),
    ],
)
def test_a_cut_on_parallax_is_noticed(sky, cut, name, limit):
    giants = firstrung.load_giants(sky.query(cut), WINDOW, model="populations")
    assert "was cut at parallax" in giants.notes[-1]
    assert getattr(giants.limits.parallax, name) == pytest.approx(limit, rel=0.01)
    with pytest.raises(InputError, match=r"was cut at parallax.*--model populations"):
        fit(sky.query(cut), model="paper")


@pytest.mark.slow
def test_a_cut_on_signal_to_noise_leaves_the_tip(sky):
    ours = fit(sky.query("parallax > 10 * parallax_error"))
    assert ours["tip"].value == pytest.approx(-4, abs=0.06)


def test_a_cut_made_before_the_zero_point_is_refused(sky):
    catalogue = sky["parallax"] - np.random.default_rng(0).normal(0.03, 0.01, len(sky))
    with pytest.raises(InputError, match="parallax / error"):
        fit(sky[catalogue > 10 * sky["parallax_error"]][:2000])


@pytest.mark.parametrize("error", [0.003, 0.02, 0.1])
@pytest.mark.parametrize("count", [100, 1000, 5000])
def test_the_window_is_not_taken_for_a_cut(count, error):
    table = firstrung.simulate_populations(count, parallax_error=error, seed=count)
    assert not firstrung.load_giants(table, model="populations").limits.parallax


def test_a_range_of_colour_may_be_a_quantity(sky):
    options = {"model": "populations", "colour_range": [1000, 1650] * units.mmag}
    giants = firstrung.load_giants(sky[:400], WINDOW, **options)
    assert giants.limits.colour_range == pytest.approx((1, 1.65))


def test_a_cut_in_colour_must_be_stated(sky):
    bluer = sky[:800].query("colour < 1.65")
    with pytest.raises(InputError, match=r"stops short.*V−I"):
        fit(bluer)
    assert fit(bluer, colour_range=(0, 1.65)).converged


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="colour"), {}, "has no V-I"),
        (lambda t: t.assign(sin_b=0.7).drop(columns=["l", "b"]), {}, "need ra and dec"),
        (lambda t: t[:100], {}, "needs 200 usable stars"),
        (lambda t: t, {"colour_range": (1.9, 1)}, "the bluer first"),
        (lambda t: t, {"density": "disc-halo"}, "their own density law"),
        (lambda t: t, {"model": "both"}, "choose paper or populations"),
    ],
)
def test_bad_input_names_its_fault(sky, change, options, message):
    with pytest.raises(InputError, match=message):
        fit(change(sky[:400]), **options)


def test_the_command_says_that_the_papers_model_fails_and_gives_the_other(
    sky, tmp_path
):
    stars = sky[:1200]
    expected = fit(stars, fixed=SHAPE | {"error_scale": 1.5})
    own = json.loads(
        command(
            stars,
            tmp_path,
            "--model",
            "populations",
            "--json",
            "--fix",
            "error_scale=1.5",
        )
    )
    assert own["parameters"]["tip"]["value"] == pytest.approx(
        expected["tip"].value, abs=1e-3
    )

    (stored := tmp_path / "fit.json").write_text(command(stars, tmp_path, "--json"))
    papers = firstrung.Fit.load(stored)
    assert papers.rejected
    assert papers.populations["tip"].value == pytest.approx(
        fit(stars)["tip"].value, abs=1e-3
    )
    assert papers.populations.limits == expected.limits
    assert "DOES NOT FIT" in str(papers).splitlines()[2]
    assert "With --model populations" in str(papers)
    assert "has no V-I" in command(stars.drop(columns="colour"), tmp_path)


def test_the_papers_model_passes_on_its_own_stars():
    p_values = []
    for seed in range(4):
        giants = firstrung.load_giants(firstrung.simulate_giants(1500, seed=seed))
        papers = firstrung.fit_giants(giants, fixed=SHAPE, intervals=[])
        p_values.append(binned_p_value(giants, papers))
    assert min(p_values) > 0.01
    assert 0.2 < np.mean(p_values) < 0.9


@pytest.mark.slow
def test_goodness_notices_colours_that_follow_longitude(sky):
    stars = sky[:1000]
    redder = stars.assign(
        colour=stars["colour"]
        - 0.15 * (stars["l"] // 72 == 0) * (stars["colour"] < 1.6)
    )
    good, bad = (
        firstrung.goodness_of_fit(t, fit(t), mocks=40) for t in (stars, redder)
    )
    assert not good.rejected
    assert bad.p_values["colour × longitude"] == 1 / (bad.mocks + 1)
