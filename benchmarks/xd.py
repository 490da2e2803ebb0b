"""Extreme Deconvolution, beside astroML and pygmmis.

Times are processor times, with one thread; pygmmis' include its child processes.
"""

import resource
import tracemalloc
from functools import partial

import numpy as np
import pygmmis
from astroML.density_estimation import XDGMM
from timing import Timing, best_of, markdown, multiplication_rate, threads

from firstrung import XD, Mixture
from firstrung.denoise.prior.diagram.features import ErrorModel, Features
from firstrung.denoise.prior.diagram.fit import training_points
from firstrung.numerics.blas import plain_blas
from firstrung.simulate.tgas import draw_stars
from firstrung.xd.points import Points
from firstrung.xd.steps import Components, Restraint, expect, maximise

STARS, HELD_OUT, K = 1_400_000, 300_000, 128
# By dimension: the multiplications, fused or not, for one point and component when
# T = L D Lᵀ is found in each of two loops. The limit takes all else to run beside them.
MULTIPLICATIONS = {2: 17 + 18, 4: 42 + 78, 5: 63 + 132, 6: 91 + 206}
PASS = "XD pass, per point and component"


def measure() -> list[Timing]:
    stars = draw_stars(STARS + HELD_OUT, seed=7, dust=False)
    seen = training_points(stars, Features(), ErrorModel())
    values, noise = seen.values, seen.total_noise
    training, testing = (values[:STARS], noise[:STARS]), (values[STARS:], noise[STARS:])
    with threads(1), plain_blas():
        mixture = XD(K).fit(*training).mixture_
        timings, one_pass = _passes(mixture, *training)
        timings += _dimensions(one_pass / (STARS * K))
        timings += _fits(training, testing, one_pass)
        return [*timings, _selected(3000), _selected(30_000), *_tenfold()]


def _used() -> float:
    parts = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(part.ru_utime + part.ru_stime for part in parts)


_cost = partial(best_of, clock=_used)


def _step(mixture, points, precision="single"):
    now = Components.scaled(mixture, points.frame)
    restraint, blocks = (
        Restraint(np.full(points.dimension, 1e-4)),
        getattr(points, precision),
    )
    return lambda: maximise(now, expect(blocks, now), restraint)


def _passes(mixture, values, noise) -> tuple[list[Timing], float]:
    points, pairs = Points(values, noise), STARS * K
    single = _cost(step := _step(mixture, points), 8) / pairs
    double = _cost(_step(mixture, points, "double"), 3) / pairs
    alone = best_of(step)
    with threads(2):
        paired = best_of(step, 8)
    peers = {
        "pygmmis, default": _pygmmis(mixture, values[:20_000], noise[:20_000], None),
        "pygmmis, cutoff 5": _pygmmis(mixture, values[:20_000], noise[:20_000], 5),
        "astroML": _astroml(mixture, values[:500], noise[:500]),
    }
    default = peers["pygmmis, default"]
    timings = [
        Timing(PASS, peer, time, time / single, "firstrung's time")
        for peer, time in peers.items()
    ]
    cases = {"single precision (default)": (single, 800), "double": (double, 450)}
    for case, (time, goal) in cases.items():
        verdict = ("faster than pygmmis", str(goal), default / time >= goal)
        timings.append(Timing(PASS, case, time, default / time, *verdict))
    verdict = (alone / paired, "faster than one", "1.8", alone / paired >= 1.8)
    timings.append(Timing(PASS, "two threads, wall time", paired / pairs, *verdict))
    return timings, single * pairs


def _pygmmis(mixture, values, noise, cutoff) -> float:
    def run(passes: int) -> None:
        model = pygmmis.GMM(K, 2)
        model.amp[:], model.mean[:], model.covar[:] = vars(mixture).values()
        options = {"init_method": "none", "cutoff": cutoff, "tol": 0, "maxiter": passes}
        pygmmis.fit(model, values, covar=noise, **options)

    # The difference leaves out its start-up, and its first search for neighbours.
    extra = _cost(lambda: run(3), 1) - _cost(lambda: run(1), 1)
    return extra / (2 * len(values) * K)


def _astroml(mixture, values, noise) -> float:
    model = XDGMM(K)
    model.alpha, model.mu, model.V = vars(mixture).values()
    return _cost(lambda: model._EMstep(values, noise), 2) / (len(values) * K)


def _covariances(generator, count, dimension):
    roots = generator.normal(size=(count, dimension, dimension + 2))
    return roots @ roots.mT / (dimension + 2)


def _clusters(generator, count, dimension) -> Mixture:
    """They lie in a box from 1 to 9."""
    return Mixture(
        generator.uniform(0.3, 1, count),
        generator.uniform(1, 9, (count, dimension)),
        _covariances(generator, count, dimension) + 0.05 * np.eye(dimension),
    )


def _noisy(generator, true):
    noise = _covariances(generator, *true.shape)
    noise *= 10 ** generator.uniform(-2, -0.3, (len(true), 1, 1))
    errors = np.matvec(np.linalg.cholesky(noise), generator.normal(size=true.shape))
    return true + errors, noise


def _projected(generator, mixture, count, seen):
    projection = generator.normal(size=(count, seen, mixture.dimension))
    true = np.matvec(projection, mixture.sample(count, generator))
    return *_noisy(generator, true), None, projection


def _dimensions(flat: float) -> list[Timing]:
    """`flat` is the time for a star and a component in two dimensions."""
    generator, count = np.random.default_rng(11), 65_536
    rate, timings = multiplication_rate("float32", alone=True), []
    for dimension, views in {2: [], 3: [1, 2, 3], 4: [], 5: [], 6: [3, 5, 6]}.items():
        mixture = _clusters(generator, K, dimension)

        def per_pair(*data, mixture=mixture) -> float:
            return _cost(_step(mixture, Points(*data)), 8) / (count * K)

        data = _noisy(generator, mixture.sample(count, generator))
        plain = flat if dimension == 2 else per_pair(*data)
        if dimension in MULTIPLICATIONS:
            share = MULTIPLICATIONS[dimension] / rate / plain
            goal = 0.6 if dimension == 2 else 0.4
            verdict = (
                share,
                "the speed of its arithmetic limit",
                str(goal),
                share >= goal,
            )
            timings.append(Timing(PASS, f"{dimension} dimensions", plain, *verdict))
        for seen in views:
            time = per_pair(*_projected(generator, mixture, count, seen))
            verdict = (time / plain, "no projection", "3", time <= 3 * plain)
            timings.append(Timing(PASS, f"{seen} of {dimension} seen", time, *verdict))
    return timings


def _fits(training, testing, one_pass: float) -> list[Timing]:
    plain, fast = XD(K, stepwise=False), XD(K)
    plain_time = _cost(lambda: plain.fit(*training), 1)
    time = _cost(lambda: fast.fit(*training), 2)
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


def _box_with_hole(points):
    inside = (np.abs(points - 5) < 4).all(axis=1)
    return inside & (np.hypot(*(points - [6, 4]).T) > 1.5)


def _selected(count: int) -> Timing:
    """Default settings, but that pygmmis starts from k-means and knows the noise."""
    generator = np.random.default_rng(2027)
    truth = _clusters(generator, 5, 2)
    values, all_noise = _noisy(generator, truth.sample(4 * count, generator))
    kept = np.flatnonzero(_box_with_hole(values))[:count]
    values, noise = values[kept], all_noise[kept]
    ours, peer = XD(5), pygmmis.GMM(5, 2)
    time = _cost(lambda: ours.fit(values, noise, selection=_box_with_hole), 3)
    options = {
        "init_method": "kmeans",
        "sel_callback": _box_with_hole,
        "covar_callback": lambda points: generator.choice(all_noise, len(points)),
        "rng": np.random.RandomState(0),
    }
    gain = _cost(lambda: pygmmis.fit(peer, values, noise, **options), 1) / time
    theirs, true = Mixture(peer.amp, peer.mean, peer.covar), truth.sample(100_000)
    lead = (ours.mixture_.log_density(true) - theirs.log_density(true)).mean()
    case = (
        f"{count:,} points; mean ln L of held-out true points {lead:+.3f} from pygmmis'"
    )
    verdict = (
        "faster than pygmmis",
        "100, and no less likely",
        gain >= 100 and lead >= 0,
    )
    return Timing("XD fit with a selection", case, time, gain, *verdict)


def _features(count: int) -> dict:
    generator = np.random.default_rng(5)
    flat, solid = (_clusters(generator, 8, dimension) for dimension in (2, 3))
    values, noise = _noisy(generator, flat.sample(count, generator))
    kept = _box_with_hole(values)
    cut, projected = (values[kept], noise[kept]), _projected(generator, solid, count, 2)
    strewn = values.copy()
    strewn[::4] = generator.uniform(0, 10, strewn[::4].shape)
    selected = XD(8)
    return {
        "projection": lambda: XD(8).fit(*projected),
        "background": lambda: XD(8, background=[[0, 0], [10, 10]]).fit(strewn, noise),
        "fixed means": lambda: XD(fixed="means").fit(values, noise, start=flat),
        "selection": lambda: selected.fit(*cut, selection=_box_with_hole),
        "its BIC": lambda: selected.bic(*cut),
        "memberships": lambda: selected.predict_proba(values, noise),
        "posteriors": lambda: selected.posterior(values, noise),
    }


def _tenfold() -> list[Timing]:
    def time_and_peak(call) -> tuple[float, float]:
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        return _cost(call, 1), peak

    for compile_now in _features(3000).values():
        compile_now()
    usual, tenfold = (
        {case: time_and_peak(call) for case, call in _features(count).items()}
        for count in (100_000, 1_000_000)
    )
    timings = []
    for case, (time, peak) in tenfold.items():
        slower, larger = time / usual[case][0], peak / usual[case][1]
        against = f"a tenth of them; memory {larger:.1f} ×"
        verdict = (slower, against, "11", max(slower, larger) <= 11, peak)
        timings.append(Timing("XD, a million points", case, time, *verdict))
    return timings


if __name__ == "__main__":
    print(markdown(measure()))
