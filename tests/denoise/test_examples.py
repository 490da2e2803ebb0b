import numpy as np
import pandas as pd
import pytest

from firstrung.denoise.paper.examples import choose_examples, parallax_curves
from firstrung.denoise.paper.m67 import M67_PARALLAX, towards_m67
from firstrung.denoise.posterior.summaries import POSITIVE
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.steps import apply_prior, fit_prior
from firstrung.report.comparisons.denoise import compare_cluster
from firstrung.simulate.tgas import draw_stars
from firstrung.xd.mixture import Mixture


def test_each_example_shows_prior_times_likelihood():
    stars = draw_stars(3000)
    prior = fit_prior(stars, paper=True, components=8)
    chosen = choose_examples(stars.join(apply_prior(stars, prior)))
    assert (chosen["parallax_error"] / chosen["parallax_std"]).is_monotonic_increasing
    by_star = parallax_curves(chosen, prior, POSITIVE).groupby("star")
    assert by_star.ngroups == 5
    for _, curve in by_star:
        product = curve["prior"] * curve["likelihood"]
        product /= np.trapezoid(product, curve["grid"])
        np.testing.assert_allclose(
            curve["posterior"], product, atol=0.002 * product.max()
        )


def test_the_box_is_on_the_real_cluster(data):
    members = pd.read_csv(data / "parallaxes/m67_dr3.csv")
    inside = towards_m67(members)
    assert len(inside) > 0.7 * len(members)
    assert inside["parallax"].median() == pytest.approx(M67_PARALLAX, abs=0.005)


def test_the_papers_own_stars_gather_at_the_cluster(data):
    table = pd.read_csv(data / "xd/anderson18_mixture_119of128.csv")
    covariances = table[["V_cc", "V_cy", "V_cy", "V_yy"]].to_numpy().reshape(-1, 2, 2)
    mixture = Mixture(table["weight"], table[["mu_color", "mu_y"]], covariances)
    stars = pd.read_csv(data / "xd/m67_tgas_9stars.csv").rename(
        columns={"J": "mag", "color_c": "colour", "color_err": "colour_error"}
    )
    stars = stars.join(apply_prior(stars, Prior(mixture)))
    _, offset = compare_cluster(stars, M67_PARALLAX, simulated=False)
    assert offset.value < offset.reference
