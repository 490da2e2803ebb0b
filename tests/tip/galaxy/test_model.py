"""The kernel of the diagram's model, against a slow and obvious twin."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import nbinom, norm

from firstrung.branch.colour import ColourLaw
from firstrung.branch.luminosity import luminosity_function
from firstrung.simulate.galaxy import Camera, Population, draw_field
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram
from firstrung.tip.galaxy.model import NAMES, expected_stars
from firstrung.tip.galaxy.priors import EXPECTED, Prior, expected_levels
from firstrung.tip.galaxy.scan import MISFIT, log_likelihood
from firstrung.tip.galaxy.stars import prepare_photometry

TIP = 25.0


def case(seed, coloured):
    rng = np.random.default_rng(seed)
    stars = draw_field(200, Population(TIP), Camera(29.5), rng)
    diagram = Diagram.of(
        prepare_photometry(stars if coloured else stars.filter(like="F814W"))
    )
    prior = Prior.of(EXPECTED | expected_levels(1000) | diagram.losses)
    point = prior.mean + 0.3 * prior.strides * rng.normal(size=len(NAMES))
    return diagram.grid(np.arange(23, 29.2, 0.2), 27.0).cells, point


def slow_stars(cells, point, cell):
    """The model as docs/galaxies.md states it, with the blur by quadrature."""
    p, e = (
        dict(zip(NAMES, point, strict=True)),
        dict(zip(NAMES, np.exp(point), strict=True)),
    )
    row = np.searchsorted(cells.starts, cell, side="right") - 1
    mag, colour, error = cells.mag[row], cells.colour[cell], cells.colour_error[row]
    blur = (e["noise"] * error) ** 2 + cells.width[cell] ** 2 / 8
    x = (
        mag
        - TIP
        - p["tip_slope"] * (colour - 1.5)
        - p["tip_curvature"] * (colour - 1.5) ** 2
    )
    scatter = np.sqrt(cells.variance[row] + e["blur"] ** 2)
    true = x + scatter * np.linspace(-8, 8, 40_001)
    weights = norm.pdf(true, x, scatter) * (true[1] - true[0])
    shape = {"tip": 0, "alpha": p["alpha"], "beta": e["beta"], "gamma": p["gamma"]}
    every = e["level"] * luminosity_function(true, shape) / 10 ** e["beta"]
    old = np.where(true < 0, every, every / 10 ** e["beta"])
    red = weights @ (
        (every - old)
        * (1 - expit(p["dimmed_share"]) * np.exp(-np.abs(true) / e["dimming"]))
    )
    young = expit(p["young_share"])
    old = (
        weights
        @ old
        * (
            young
            + (1 - young)
            * expit(
                (x + p["onset"])
                / np.sqrt(e["onset_width"] ** 2 + 0.304 * cells.variance[row])
            )
        )
    )

    def sequence(kind):
        slope, bend = p[f"{kind}_slope"], p[f"{kind}_bend"]
        law = ColourLaw(
            0.6 + e[f"{kind}_colour"],
            slope,
            bend * slope,
            p["slope_above"],
            e[f"{kind}_width"],
            p[f"{kind}_narrowing"],
        )
        depth = np.clip(mag - TIP, -2, 5)
        excess = np.exp(law.track(min(depth, 0.5 / bend) if bend > 0 else depth)[0])
        lifted, seen = excess + 4 * error, colour - 0.6 + 4 * error
        width = np.sqrt((law.track(depth)[1] * excess) ** 2 + blur) / lifted
        density = (
            norm.pdf(np.log(seen), np.log(lifted), width) / seen if seen > 0 else 0
        )
        return density if cells.coloured else 1

    def gaussian(kind, shift=0):
        width = np.sqrt(e[f"{kind}_width"] ** 2 + blur)
        return (
            norm.pdf(colour, p[f"{kind}_colour"] + shift, width)
            if cells.coloured
            else 1
        )

    rich, early = expit(p["rich_share"]), expit(p["early_share"])
    total = 0.02 + red * ((1 - rich) * sequence("poor") + rich * sequence("rich"))
    total += old * (early * sequence("poor") + (1 - early) * sequence("asymptotic"))
    total += (
        e["clump_level"]
        * norm.pdf(mag - TIP, p["clump_depth"], e["clump_height"])
        * gaussian("clump")
    )
    for kind, at, tilt in [
        ("plume", TIP, 0),
        ("supergiants", TIP, 0.12),
        ("faint", 27, 0),
        ("foreground", 27, 0),
    ]:
        total += (
            e[f"{kind}_level"]
            * 10 ** (p[f"{kind}_slope"] * (mag - at))
            * gaussian(kind, tilt * (at - mag))
        )
    total *= expit((p["red_limit"] - mag) / e["red_softness"])
    if cells.coloured:
        total *= expit((p["blue_limit"] - cells.blue[cell]) / e["blue_softness"])
    return total * cells.area[cell]


@pytest.mark.parametrize(("seed", "coloured"), [(0, True), (1, True), (2, False)])
def test_the_kernel_is_the_stated_model_and_has_its_derivatives(seed, coloured):
    cells, point = case(seed, coloured)
    stars, slopes = expected_stars(cells, TIP, point)
    some = np.arange(0, len(stars), 11 if coloured else 1)
    assert stars[some] == pytest.approx(
        [slow_stars(cells, point, cell) for cell in some], rel=1e-3
    )
    for name, step, slope in zip(
        NAMES, 1e-6 * np.eye(len(NAMES)), slopes.T, strict=True
    ):
        more, less = (
            expected_stars(cells, TIP, point + sign * step)[0] for sign in (1, -1)
        )
        assert slope == pytest.approx(np.log(more / less) / 2e-6, abs=1e-4), name


def test_the_counts_are_negative_binomial():
    stars, expected, size = np.array([0, 3, 250.0]), np.array([0.1, 5, 200]), MISFIT**-2
    slow = nbinom.logpmf(stars, size, size / (size + expected)).sum()
    assert log_likelihood(stars, expected) == pytest.approx(slow)


@pytest.mark.parametrize("share", [0.0, 0.03, 0.3])
def test_a_rival_widens_the_error_and_then_refuses_the_tip(share):
    tips = np.arange(22, 28, 0.01)
    density = (1 - share) * norm.pdf(tips, 25, 0.05) + share * norm.pdf(tips, 24, 0.05)
    curve = Curve.of(tips, np.log(density + 1e-99), (22.2, 27.5))
    assert [r.probability for r in curve.rivals()] == pytest.approx(
        [share] * (share > 0), abs=1e-3
    )
    assert (
        curve.estimate().error > 0.25
        if share
        else curve.estimate().error == pytest.approx(0.05, rel=0.01)
    )
    assert ("at 25.00 or at 24.00" in (curve.refusal() or "")) == (share > 0.05)
    assert curve.within(25.2).refusal() is None
