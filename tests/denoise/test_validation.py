import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from firstrung.denoise.validation import match_later, precision, read_later, score
from firstrung.errors import InputError

LEVELS = {"q025": 0.025, "q16": 0.16, "q50": 0.5, "q84": 0.84, "q975": 0.975}


@pytest.fixture(scope="module")
def tables():
    """Exact posteriors for a prior of 10 ± 1 and errors of 1; later errors of 0.5."""
    rng = np.random.default_rng(0)
    truth = rng.normal(10, 1, 40_000)
    stars = pd.DataFrame({"source_id": 2**60 + np.arange(truth.size)})
    later = stars.assign(parallax=rng.normal(truth, 0.5), parallax_error=0.5)
    stars = stars.assign(parallax=rng.normal(truth), parallax_error=1.0)
    stars = stars.assign(parallax_mean=5 + stars["parallax"] / 2, parallax_std=0.5**0.5)
    for name, level in LEVELS.items():
        stars[f"parallax_{name}"] = norm.ppf(level, stars["parallax_mean"], 0.5**0.5)
    return stars, later.sample(frac=1, random_state=0)


def test_exact_posteriors_get_the_scores_of_theory(tables):
    scores = score(match_later(*tables)).set_index(["subset", "method"]).loc["all"]
    for method, variance in (("catalogue", 1.25), ("de-noised", 0.75)):
        found = scores.loc[method]
        expected = 0.6745 * variance**0.5
        assert found["median_absolute_error"] == pytest.approx(expected, rel=0.02)
        shares = found[["within_1_sigma", "coverage_68", "coverage_95"]].tolist()
        assert shares == pytest.approx([0.683, 0.68, 0.95], abs=0.008)


def test_overconfident_posteriors_are_found_out(tables):
    stars, later = tables
    scores = score(match_later(stars.assign(parallax_std=0.1), later))
    assert scores.query("method == 'de-noised'")["within_1_sigma"].iloc[0] < 0.5


def test_precision_counts_only_stars_with_a_result():
    stars = pd.DataFrame(
        {
            "parallax": 1.0,
            "parallax_error": 1.0,
            "parallax_mean": [1.5, 1, 1, 0.9, np.nan],
            "parallax_std": [0.25, 0.5, 1, 2, np.nan],
        }
    )
    found = precision(stars)
    assert (found.n_stars, found.median_gain) == (4, 1.5)
    assert (found.share_above_twofold, found.share_improved) == (0.25, 0.75)
    assert found.mean_shift == pytest.approx(0.1)


def test_identifiers_that_differ_by_one_stay_apart(tables):
    stars, later = tables
    later = later.astype({"source_id": "Int64"})[:50]
    later.iloc[0, 0] = pd.NA
    matched = match_later(stars, later).set_index("source_id")["later_parallax"]
    assert matched.to_dict() == dict(
        later[["source_id", "parallax"]][1:].to_numpy(object)
    )


def test_tables_that_cannot_be_scored_are_refused(tables):
    stars, later = tables
    for table, message in [
        (later.assign(source_id=np.arange(len(later))), "no source_id"),
        (later.assign(source_id=2**60), "two different parallaxes"),
        (stars, "own parallaxes"),
    ]:
        with pytest.raises(InputError, match=message):
            match_later(stars, table)


def test_the_only_parallax_column_is_taken_whatever_its_prefix(tmp_path):
    path = tmp_path / "later.csv"
    path.write_text("source_id,DR3_parallax,DR3_parallax_error\n4,7.32,0.02\n")
    assert read_later(path).iloc[0].tolist() == [4, 7.32, 0.02]
    path.write_text("source_id,dr2_parallax,dr3_parallax\n4,7.1,7.32\n")
    with pytest.raises(InputError, match="parallax"):
        read_later(path)
    assert read_later(path, {"parallax": "dr3_parallax"})["parallax"].item() == 7.32
