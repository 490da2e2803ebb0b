from dataclasses import astuple

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from firstrung.denoise.paper.toy import (
    TRUE_LINE,
    draw_points,
    fit_line,
    run_toy_model,
    toy_posterior,
)


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds():
    x, y, error = draw_points(TRUE_LINE, 300, 5)[["x", "y", "y_error"]].to_numpy().T
    direct = minimize(
        lambda p: -norm.logpdf(y, p[0] * x + p[1], np.hypot(error, p[2])).sum(),
        [0, 0, 1],
    )
    assert astuple(fit_line(x, y, error)) == pytest.approx(direct.x, abs=1e-4)


def test_the_posterior_is_prior_times_likelihood():
    grid = np.linspace(-15, 15, 30_001)
    density = norm.pdf(grid, TRUE_LINE.centre(0.3), TRUE_LINE.thickness)
    density *= norm.pdf(4.0, grid, 1.7)
    mean = np.average(grid, weights=density)
    std = np.sqrt(np.average((grid - mean) ** 2, weights=density))
    assert toy_posterior(TRUE_LINE, 0.3, 4.0, 1.7) == pytest.approx((mean, std))


def test_the_truth_is_recovered_and_the_errors_are_right():
    points = run_toy_model(40_000, seed=2)
    assert points.attrs["fit"] == pytest.approx(points.attrs["truth"], abs=0.03)
    pull = (points["y_mean"] - points["true_y"]) / points["y_std"]
    assert pull.std() == pytest.approx(1, abs=0.015)
