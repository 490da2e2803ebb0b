import numpy as np
import pandas as pd
import pytest

from firstrung.archives.criteria import Limits
from firstrung.archives.datasets import LI2023_GIANTS
from firstrung.errors import InputError
from firstrung.numerics.sphere import galactic
from firstrung.sample.assembly import assemble
from firstrung.sample.colour import ColourCorrection
from firstrung.sample.cuts import OPTIONAL, REQUIRED, Cuts, apply_cuts
from firstrung.sample.masks import GLOBULAR_CLUSTERS, masked
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import LI2023, Selection
from firstrung.sample.tgas import select_tgas
from firstrung.simulate.tgas import draw_tgas
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import read_stars


@pytest.fixture
def stars():
    """Stars that fill far more than the window."""
    rng, count = np.random.default_rng(0), 5000
    mag = rng.uniform(7, 13, count)
    return pd.DataFrame(
        {
            "source_id": 2**60 + np.arange(count),
            "mag": mag,
            "parallax": nominal_parallax(mag, rng.uniform(-6, -2, count)),
            "colour": rng.uniform(1, 3, count),
            "ruwe": rng.uniform(0.8, 2, count),
        }
    ).assign(mag_error=0.05, parallax_error=0.02, sin_b=0.7)


def test_the_stored_selection_is_the_one_that_was_made(stars):
    giants, flow = apply_cuts(stars, Cuts(mag_range=(9, 11), max_ruwe=1.4))
    selection = Selection(**giants.attrs["selection"])
    assert selection == Selection((9, 11), (-5, -3))
    inside = selection.contains(stars.mag, stars.parallax) & (stars.ruwe <= 1.4)
    assert list(giants.source_id) == list(stars.source_id[inside])
    table = flow.table()
    assert table["left"].iloc[-1] == len(giants) == len(stars) - table["removed"].sum()


def test_unusable_rows_are_counted(stars):
    giants, _ = apply_cuts(stars, Cuts())
    faults = [
        ("mag", np.nan),
        ("mag_error", 0),
        ("parallax_error", -1),
        ("sin_b", np.nan),
    ]
    for row, (column, value) in enumerate([*faults, ("mag_error", 0.51)]):
        giants.loc[row, column] = value
    kept, flow = apply_cuts(giants, Cuts())
    assert len(kept) == len(giants) - 5
    assert flow.table().set_index("cut")["removed"]["Usable values"] == 4


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        (Cuts(mag_range=(8, 11)), "can only narrow"),
        (Cuts(abs_range=(-5, -2)), "can only narrow"),
        (Cuts(masks=["magellanic_clouds"]), "needs a column ra"),
        (Cuts(max_ruwe=0.1), "passes the cut .RUWE"),
        (
            Cuts(colour_correction=ColourCorrection(linear=2)),
            "no part of the selection",
        ),
    ],
)
def test_cuts_that_cannot_be_made(stars, cuts, message):
    with pytest.raises(InputError, match=message):
        apply_cuts(apply_cuts(stars, Cuts())[0], cuts)


@pytest.mark.parametrize(
    "correction", [ColourCorrection(), ColourCorrection(0.217, 0, 1.6)]
)
def test_a_colour_correction_leaves_no_edge_empty(stars, correction):
    """Correcting a selected table gives the stars that correcting the sky would."""
    selected, _ = apply_cuts(stars, Cuts())
    late, _ = apply_cuts(selected, Cuts(colour_correction=correction))
    window = late.attrs["selection"]
    early, _ = apply_cuts(stars, Cuts(**window, colour_correction=correction))
    pd.testing.assert_frame_equal(late, early)
    assert 0.6 * len(selected) < len(late) < len(selected)
    with pytest.raises(InputError, match="already"):
        apply_cuts(late, Cuts(colour_correction=correction))


def test_a_colour_correction_moves_magnitudes_and_their_errors():
    v, i = np.random.default_rng(1).normal(
        [[12.5], [10]], [[0.03], [0.05]], (2, 50_000)
    )
    noisy = pd.DataFrame({"mag": i, "colour": v - i})
    corrected = ColourCorrection().apply(
        noisy.assign(mag_error=0.05, colour_error=np.hypot(0.03, 0.05))
    )
    assert corrected.mag.mean() == pytest.approx(10 - 0.091 + 0.007, abs=0.001)
    assert corrected.mag_error.mean() == pytest.approx(corrected.mag.std(), rel=0.01)


def test_masks():
    assert abs(galactic(*np.transpose([*GLOBULAR_CLUSTERS.values()]))[1]).min() > 25
    assert galactic(*GLOBULAR_CLUSTERS["M 2"]) == pytest.approx(
        (53.37, -35.77), abs=0.01
    )
    ra, dec = [250.42, 250.42, 14, np.nan], [36.9, 37.0, -73, 0]
    assert list(masked("globular_clusters", ra, dec)) == [True, False, False, True]
    assert list(masked("magellanic_clouds", ra, dec)) == [False, False, True, True]


def test_the_published_giants_are_all_kept(data):
    stars = read_stars(data / LI2023_GIANTS, REQUIRED, OPTIONAL, bands=TIP_BANDS)
    stars.attrs["selection"] = dict(LI2023)
    assert len(apply_cuts(stars, Cuts())[0]) == 1613
    _, flow = apply_cuts(stars, Cuts(masks=["globular_clusters", "magellanic_clouds"]))
    removed = flow.table().query("cut.str.contains('mask')")["removed"]
    assert removed.between(20, 100).all()


def test_joins_keep_large_identifiers_apart():
    first = 2**53
    parallaxes = pd.DataFrame({"source_id": first + np.arange(3)}).assign(
        parallax=0.2, parallax_error=0.02, g_mag=11, bp_rp=2, sin_b=0.7
    )
    photometry = pd.DataFrame({"source_id": [first + 2, first + 1], "mag": [12, 11]})
    photometry = photometry.assign(mag_error=0.03, colour=2.0)
    reddening = parallaxes[["source_id"]].assign(reddening=100, reddening_error=20)
    reddening.attrs["units"] = {"reddening": "mmag"}
    flow = assemble(parallaxes, photometry, reddening, Limits())
    stars = flow.stars
    assert stars.source_id.tolist() == [first, first + 1, first + 2]
    assert list(stars.mag) == pytest.approx([np.nan, 10.8495, 11.8495], nan_ok=True)
    assert stars.colour[1] == pytest.approx(2 - 0.1237)
    assert stars.mag_error[1] == pytest.approx(np.hypot(0.03, 0.0301))
    assert list(flow.survivors("Counterpart in the photometry")) == [False, True, True]
    with pytest.raises(
        InputError, match=f"photometry: source_id {first + 2} is in more"
    ):
        assemble(parallaxes, pd.concat([photometry, photometry]), reddening, Limits())


def test_the_cuts_on_tgas():
    rows = draw_tgas(100, defects=False)
    rows.loc[0, "j_m"], rows.loc[1, "ks_msigcom"], rows.loc[2, "j_msigcom"] = (
        np.nan,
        np.nan,
        0,
    )
    rows.loc[3, ["j_m", "ks_m"]], rows.loc[4, "parallax"] = 0, -1
    stars, flow = select_tgas(rows)
    assert list(stars.source_id) == list(rows.source_id[4:])
    assert list(flow.table()["removed"]) == [0, 1, 2, 1, 0]
    assert list(stars.colour) == pytest.approx(list((rows.j_m - rows.ks_m)[4:]))
