"""The field likelihood beside direct quadrature, and whole fits."""

import math
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.integrate import quad
from timing import Timing, best_of, markdown, multiplication_rate, threads

from firstrung.simulate.giants import (
    SELECTION,
    TRUTH,
    simulate_giants,
    simulate_populations,
)
from firstrung.tip.calibration.posterior import calibrate
from firstrung.tip.calibration.recovery import recover, survey_experiment
from firstrung.tip.field.fit import fit_field
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.likelihood import FieldLikelihood
from firstrung.tip.populations.likelihood import PopulationsLikelihood

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import slow_likelihood

SLOPES = {"alpha": 0.3, "gamma": 0.3}
FEATURE = "Field likelihood"
# For a typical star: its quadrature nodes, and the multiplications at each, counted in
# the compiled loop.
MULTIPLICATIONS = 54 * 141


def smeared_by_quadrature(mag, error, model):
    """The integral over absolute magnitude as Eq. 4 writes it."""

    def integrand(true):
        x = true - model["tip"]
        light = model["alpha"] * x + model["beta"] if x >= 0 else model["gamma"] * x
        return 10**light * math.exp(-0.5 * ((mag - true) / error) ** 2)

    low, high = mag - 7 * error, mag + 7 * error
    points = [model["tip"]] if low < model["tip"] < high else None
    total = quad(integrand, low, high, points=points, epsabs=0, epsrel=1e-6)[0]
    return total / (math.sqrt(2 * math.pi) * error)


def quadrature_seconds(stars, fast, smeared):
    """Seconds a star for the value alone, which must agree with `fast`."""
    closed_form, slow_likelihood.smeared = slow_likelihood.smeared, smeared
    start = time.perf_counter()
    values = [
        slow_likelihood.log_likelihood(dict(star), TRUTH, SELECTION.mag_range)
        for _, star in stars.iterrows()
    ]
    seconds = (time.perf_counter() - start) / len(stars)
    slow_likelihood.smeared = closed_form
    np.testing.assert_allclose(values, fast[: len(stars)], atol=1e-5)
    return seconds


def evaluation_seconds(stars, repeats):
    likelihood = FieldLikelihood(stars, SELECTION)
    return best_of(lambda: likelihood(TRUTH), repeats)


def against_quadrature(stars):
    fast = FieldLikelihood(stars, SELECTION).per_star(TRUTH)
    each = evaluation_seconds(stars, 300) / len(stars)
    direct = quadrature_seconds(stars[:4], fast, smeared_by_quadrature)
    partly = quadrature_seconds(stars[:20], fast, slow_likelihood.smeared)
    case = f"value and gradient, a star of {len(stars):,}"
    met = direct / each >= 4e5
    yield Timing(
        FEATURE, case, each, direct / each, "direct quadrature", "400,000×", met
    )
    yield Timing(
        FEATURE, "the same", each, partly / each, "quadrature with M in closed form"
    )
    yield Timing(FEATURE, "direct quadrature, value only, a star", direct)
    limit = MULTIPLICATIONS / multiplication_rate("float64")
    yield Timing(FEATURE, "arithmetic limit", limit, limit / each, "the kernel's time")


def scaling(small, large):
    times = [evaluation_seconds(stars, 8) for stars in (small, large)]
    growth = times[1] / times[0]
    case = f"value and gradient, {len(large):,} stars"
    yield Timing(FEATURE, case, times[1], growth, "a tenth as many", "10×", growth < 11)
    for stars in (small[:4034], small):
        with threads(1):
            one = evaluation_seconds(stars, 100)
        with threads(2):
            two = evaluation_seconds(stars, 100)
        case = f"two threads, {len(stars):,} stars"
        yield Timing(
            FEATURE, case, two, one / two, "one thread", "1.8×", one / two >= 1.8
        )


def fits(large):
    for count, fixed in [(400, SLOPES), (4034, SLOPES), (4034, {}), (400_000, SLOPES)]:
        seconds = best_of(
            partial(fit_field, large[:count], fixed=fixed), 1 + (count < 1e4)
        )
        case = f"{count:,} stars, {5 - len(fixed)} parameters, all intervals"
        goal = {"target": "0.3 s", "met": seconds <= 0.3} if count == 4034 else {}
        yield Timing("Field fit", case, seconds, **goal)
    giants, experiment = load_giants(large[:4034]), survey_experiment("DR3", 0.8)
    seconds = best_of(lambda: recover(giants, experiment, range(100)), 1) * 10
    case = "1,000 mocks of 4,034 stars, drawn and fitted (from 100)"
    yield Timing("Mocks", case, seconds, target="300 s", met=seconds <= 300)


def populations():
    feature, table = "Two populations", simulate_populations(100_000, seed=2027)
    times = []
    for count in (10_000, 100_000):
        likelihood = PopulationsLikelihood(
            load_giants(table[:count], model="populations")
        )
        values = {name: one.start for name, one in likelihood.parameters().items()}
        times.append(best_of(partial(likelihood, values), 5))
    growth, case = times[1] / times[0], "value and gradient, 100,000 stars"
    yield Timing(feature, case, times[1], growth, "a tenth as many", "10×", growth < 11)
    fit = partial(fit_field, table[:1613], model="populations")
    for case, step, target in (
        (
            "a fit of 1,613 stars, the shape held",
            partial(fit, fixed=SLOPES | {"beta": 0.8}),
            5,
        ),
        ("the same, all free", fit, 5),
        ("their calibration", partial(calibrate, table[:1613]), 30),
    ):
        seconds = best_of(step, 1)
        yield Timing(
            feature, case, seconds, target=f"{target} s", met=seconds <= target
        )


def measure() -> list[Timing]:
    large = simulate_giants(400_000, seed=2027)
    return [
        *against_quadrature(large[:4034]),
        *scaling(large[:40_000], large),
        *fits(large),
        *populations(),
    ]


if __name__ == "__main__":
    print(markdown(measure()))
