"""From raw simulated catalogues to the tip."""

import numpy as np
import pytest

from firstrung.errors import InputError
from firstrung.sample.chain import build_sample
from firstrung.sample.cuts import Cuts
from firstrung.sample.photometry import from_synthetic
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.giants import TRUTH
from firstrung.tip.field.fit import fit_field

SHAPE = {name: TRUTH[name] for name in ("alpha", "beta", "gamma")}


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


def fitted_tips(maps, seeds, truth=TRUTH, **recipe):
    for seed in seeds:
        sky = simulate_catalogues(truth=truth, seed=seed)
        fit = fit_field(
            build_sample(sky.gaia, sky.apass, maps, **recipe)[0], fixed=SHAPE
        )
        assert fit.converged
        yield fit.parameters["tip"].value - truth["tip"], fit.parameters["tip"].error


@pytest.mark.parametrize("tip", [-4.0, -3.85])
def test_the_chain_recovers_the_tip(maps, tip):
    miss, error = np.transpose([*fitted_tips(maps, range(4), TRUTH | {"tip": tip})])
    assert (abs(miss) < 3 * error).all() and (error < 0.03).all()
    assert abs(miss.mean()) < 3 * error.mean() / 2


def test_without_eq_1_the_tip_comes_out_too_faint(maps):
    ((miss, _),) = fitted_tips(maps, [0], residual_offset=False)
    assert 0.07 < miss < 0.25


@pytest.mark.slow
def test_over_many_skies_the_tip_is_within_its_error(maps):
    miss, error = np.transpose([*fitted_tips(maps, range(100, 200))])
    pulls = miss / error
    print(f"bias {miss.mean():.4f} ± {miss.std() / 10:.4f}, error {error.mean():.4f}")
    print(f"pulls {pulls.std():.2f}, within 1σ {np.mean(abs(pulls) < 1):.2f}")
    assert abs(miss.mean()) < error.mean() / 2
    assert pulls.std() == pytest.approx(1, abs=0.2)

    # The same skies again, without the cuts that the likelihood knows nothing of.
    uncut = [*fitted_tips(maps, range(100, 130), max_g_mag=30, min_bp_rp=0)]
    effect = miss[:30] - np.transpose(uncut)[0]
    print(f"G and colour cuts {effect.mean():.4f} ± {effect.std() / 30**0.5:.4f}")
    assert abs(effect.mean()) < error.mean() / 2
