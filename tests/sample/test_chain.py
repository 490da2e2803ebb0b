"""From raw simulated catalogues to the tip."""

import numpy as np
import pytest

from firstrung.archives.criteria import Limits
from firstrung.errors import InputError
from firstrung.sample.assembly import select_giants
from firstrung.sample.chain import build_sample
from firstrung.sample.cuts import Cuts
from firstrung.sample.photometry import from_synthetic
from firstrung.sample.sfd import reddening_table
from firstrung.sample.zero_point import correct_parallaxes
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.settings import Simulation
from firstrung.tip.field.fit import fit_field

TRUTH = Simulation().truth
KNOWN = {name: TRUTH[name] for name in ("alpha", "beta", "gamma", "error_scale")}


@pytest.fixture(scope="module")
def sky():
    return simulate_catalogues(seed=0)


def test_the_raw_sky_has_the_faults_of_the_real_one(sky, maps):
    giants, flow = build_sample(sky.gaia, sky.apass, maps)
    assert (flow.table()["removed"][1:5] > 50).all()
    assert len(giants) == pytest.approx(4000, rel=0.15)
    assert giants.attrs["simulated"] and giants.attrs["truth"] == TRUTH


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": Cuts(mag_range=(8.6, 12.2))}, "needs them to G = 13.5"),
        ({"cuts": Cuts(abs_range=(-5, -2))}, "min_bp_rp of 1 or less"),
        ({"min_bp_rp": 1.5}, "min_bp_rp of 1.3 or less"),
    ],
)
def test_a_window_that_the_query_leaves_incomplete_is_refused(
    sky, maps, options, message
):
    with pytest.raises(InputError, match=message):
        build_sample(sky.gaia, sky.apass, maps, **options)


def test_a_gaia_table_that_ends_too_soon_is_refused(sky, maps):
    with pytest.raises(InputError, match=r"end at G = 12\.50"):
        build_sample(sky.gaia.query("phot_g_mean_mag < 12.5"), sky.apass, maps)


def test_corrected_values_scatter_about_the_truth_by_their_errors(
    sky, maps, monkeypatch
):
    """With cuts too wide to favour any sign of the noise, or to fit a tip."""
    monkeypatch.setattr("firstrung.sample.assembly.require_covered", lambda *_: None)
    wide = Cuts(mag_range=(0, 20), abs_range=(-20, 20))
    stars, _ = build_sample(sky.gaia, sky.apass, maps, wide)
    true = sky.sky.set_index("source_id").loc[stars["source_id"]].reset_index()
    true["parallax"] = 1 / true["distance"]
    stars["parallax_error"] *= TRUTH["error_scale"]
    for name in ("parallax", "mag", "colour"):
        pulls = ((stars[name] - true[name]) / stars[f"{name}_error"]).dropna()
        assert (abs(pulls) > 5).mean() < 0.002  # Those matched with a neighbour.
        assert pulls.clip(-5, 5).mean() == pytest.approx(0, abs=0.03)
        assert pulls.clip(-5, 5).std() == pytest.approx(1, abs=0.03)


def test_synthetic_photometry_scatters_by_its_errors(sky):
    stars = from_synthetic(sky.synthetic).merge(
        sky.sky, on="source_id", suffixes=("", "_true")
    )
    pulls = (stars.mag - 1.505 * stars.reddening - stars.mag_true) / stars.mag_error
    assert (pulls.mean(), pulls.std()) == pytest.approx((0, 1), abs=0.02)


def test_the_synthetic_flag_is_set_as_gaia_sets_it(sky):
    stars = sky.synthetic.merge(sky.gaia, on="source_id")
    bright, red = stars["phot_g_mean_mag"] < 10.8, stars["bp_rp"] > 2.6
    assert (bright & ~red).any() and (red & ~bright).any()
    for flag in ("i_jkc_flag", "v_jkc_flag"):
        assert (stars[flag] == ~(bright | red)).all()


def synthetic_giants(sky, maps):
    photometry, dust = from_synthetic(sky.synthetic), reddening_table(sky.gaia, maps)
    return select_giants(
        correct_parallaxes(sky.gaia), photometry, dust, Cuts(), Limits()
    )


def fitted_tip(maps, seed, tip=-4.0, synthetic=False, **recipe):
    """Fitted minus true tip, and its error."""
    sky = simulate_catalogues(truth={"tip": tip}, seed=seed)
    giants, _ = (
        synthetic_giants(sky, maps)
        if synthetic
        else build_sample(sky.gaia, sky.apass, maps, **recipe)
    )
    fit = fit_field(giants, model="populations", fixed=KNOWN, intervals=[])
    assert fit.converged
    return fit["tip"].value - tip, fit["tip"].error


@pytest.mark.parametrize("synthetic", [False, True])
def test_the_chain_recovers_the_tip(maps, synthetic):
    miss, error = fitted_tip(maps, 0, tip=-3.85, synthetic=synthetic)
    assert abs(miss) < 3 * error < 0.18


@pytest.mark.slow
def test_without_eq_1_the_tip_comes_out_too_faint(maps):
    shift = fitted_tip(maps, 0, residual_offset=False)[0] - fitted_tip(maps, 0)[0]
    assert 0.07 < shift < 0.25


@pytest.mark.slow
@pytest.mark.parametrize("synthetic", [False, True])
def test_over_many_skies_the_tip_is_within_its_error(maps, synthetic):
    fits = [fitted_tip(maps, seed, synthetic=synthetic) for seed in range(100, 112)]
    miss, error = np.transpose(fits)
    print(
        f"bias {miss.mean():.3f} ± {miss.std() / 11**0.5:.3f}, error {error.mean():.3f}"
    )
    assert abs(miss.mean()) < error.mean()
    assert (miss / error).std() < 1.6
