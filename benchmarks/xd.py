"""Extreme Deconvolution, beside astroML and pygmmis."""

import numpy as np
from timing import Timing, best_of, markdown, multiplication_rate, threads

from firstrung.denoise.prior.diagram.features import ErrorModel, Features
from firstrung.denoise.prior.diagram.fit import training_points
from firstrung.simulate.tgas import draw_stars
from firstrung.xd.estimator import XD
from firstrung.xd.points import Points
from firstrung.xd.steps import Components, Restraint, expect, maximise

STARS, HELD_OUT, K = 1_400_000, 300_000, 128
# Multiplications, fused or not, for one star and component in two dimensions, counted
# in the compiled kernel's two loops. The limit takes all else to run beside them.
MULTIPLICATIONS = 17 + 18


def measure() -> list[Timing]:
    stars = draw_stars(STARS + HELD_OUT, seed=7, dust=False)
    seen = training_points(stars, Features(), ErrorModel())
    values, noise = seen.values, seen.total_noise
    training, testing = (values[:STARS], noise[:STARS]), (values[STARS:], noise[STARS:])
    mixture = XD(K).fit(*training).mixture_
    timings, one_pass = _passes(mixture, *training)
    return timings + _fits(training, testing, one_pass)


def _passes(mixture, values, noise) -> tuple[list[Timing], float]:
    points = Points(values, noise)
    scaled = mixture.transformed(1 / points.scale, -points.centre / points.scale)
    now, restraint = Components(*vars(scaled).values()), Restraint(np.full(2, 1e-4))

    def per_pair(blocks) -> float:
        step = lambda: maximise(now, expect(blocks, now), restraint)  # noqa: E731
        return best_of(step, 8) / (STARS * K)

    single, double = per_pair(points.single), per_pair(points.double)
    with threads(1):
        alone = per_pair(points.single)
    with threads(2):
        paired = per_pair(points.single)
    peers = {
        "pygmmis, default": _pygmmis(mixture, values[:20_000], noise[:20_000], None),
        "pygmmis, cutoff 5": _pygmmis(mixture, values[:20_000], noise[:20_000], 5),
        "astroML": _astroml(mixture, values[:500], noise[:500]),
    }
    name, default = "XD pass, per star and component", peers["pygmmis, default"]
    timings = [
        Timing(name, peer, time, time / single, "firstrung's time")
        for peer, time in peers.items()
    ]
    cases = {"single precision (default)": (single, 800), "double": (double, 450)}
    for case, (time, goal) in cases.items():
        verdict = ("faster than pygmmis", str(goal), default / time >= goal)
        timings.append(Timing(name, case, time, default / time, *verdict))
    gain, limit = alone / paired, MULTIPLICATIONS / multiplication_rate("float32")
    timings += [
        Timing(
            name, "two threads", paired, gain, "faster than one", "1.8", gain >= 1.8
        ),
        Timing(name, "arithmetic limit", limit, limit / single, "the kernel's time"),
    ]
    return timings, single * STARS * K


def _pygmmis(mixture, values, noise, cutoff) -> float:
    import pygmmis

    def run(passes: int) -> None:
        model = pygmmis.GMM(K, 2)
        model.amp[:], model.mean[:], model.covar[:] = vars(mixture).values()
        options = {"init_method": "none", "cutoff": cutoff, "tol": 0, "maxiter": passes}
        pygmmis.fit(model, values, covar=noise, **options)

    # The difference leaves out its start-up, and its first search for neighbours.
    extra = best_of(lambda: run(4), 2) - best_of(lambda: run(1), 2)
    return extra / (3 * len(values) * K)


def _astroml(mixture, values, noise) -> float:
    from astroML.density_estimation import XDGMM

    model = XDGMM(K)
    model.alpha, model.mu, model.V = vars(mixture).values()
    return best_of(lambda: model._EMstep(values, noise), 2) / (len(values) * K)


def _fits(training, testing, one_pass: float) -> list[Timing]:
    plain, fast = XD(K, stepwise=False), XD(K)
    plain_time = best_of(lambda: plain.fit(*training), 1)
    time = best_of(lambda: fast.fit(*training), 3)
    lead = fast.score(*testing) - plain.score(*testing)
    name = "XD fit, 1.4 million stars"
    return [
        Timing(name, "plain EM to 1e-5", plain_time, plain_time / one_pass, "one pass"),
        Timing(
            name,
            f"default; held-out mean ln L {lead:+.5f} from plain EM's",
            time,
            time / one_pass,
            "one pass",
            "15, and no less likely",
            time / one_pass <= 15 and lead >= 0,
        ),
    ]


if __name__ == "__main__":
    print(markdown(measure()))
