import json
from pathlib import Path

import pandas as pd
import pytest
from xd_oracle import simple_stars

from firstrung import apply_prior, fit_prior
from firstrung.denoise.prior.stored import prior_to_document, read_prior, write_prior
from firstrung.errors import InputError

STORED = Path(__file__).with_name("prior_version_1.json")


def test_a_prior_survives_its_file_exactly(tmp_path):
    stars = simple_stars(500)
    prior = fit_prior(stars, paper=True)
    write_prior(prior, tmp_path / "prior.json")
    read = read_prior(tmp_path / "prior.json")
    assert prior_to_document(read) == prior_to_document(prior)
    assert apply_prior(stars, read).equals(apply_prior(stars, prior))


def test_version_1_gives_the_posteriors_that_it_gave_when_it_was_written():
    recorded = pd.read_csv(STORED.with_name("posteriors_version_1.csv"))
    for name, stars in recorded.groupby("prior"):
        found = apply_prior(
            stars, STORED.with_stem(name), bands={"mag": "J", "colour": "J-Ks"}
        )
        found = found[["parallax_mean", "parallax_std", "parallax_q16"]].to_numpy()
        assert found == pytest.approx(
            stars[["mean", "std", "q16"]].to_numpy(), rel=1e-9
        )


def test_version_1_keeps_opening():
    prior = read_prior(STORED)
    assert prior.features.bands == {"mag": "J", "colour": "J-Ks"}
    assert prior.simulated and prior.support.stars == 3000
    assert sorted(prior.mixture.means[:, 1]) == pytest.approx([70, 400, 1100], rel=0.05)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        (None, {"format": "other"}, "is not a firstrung prior"),
        (None, {"format_version": 4}, "upgrade firstrung"),
        (None, {"mixture": None}, "damaged"),
        (None, {"features": {}}, "lacks 'bands'"),
        (None, {"errors": {"floor": 0}}, "lacks 'scale'"),
        (None, {"fits": 2}, "not 2 fits"),
        ("mixture", {"weights": [1, -1, 1]}, "negative"),
        ("mixture", {"weights": [1, None, 1]}, "finite"),
        ("mixture", {"weights": [1, 1]}, "needs weights"),
        ("mixture", {"covariances": [[[1, 2], [2, 1]]] * 3}, "positive definite"),
        ("features", {"proper_motion": True}, "2 dimensions cannot describe"),
        ("errors", {"scale": 0}, "error scale"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, part, change, message):
    document = json.loads(STORED.read_text())
    (document[part] if part else document).update(change)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=rf"bad\.json.*{message}"):
        read_prior(tmp_path / "bad.json")
