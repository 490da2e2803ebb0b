import numpy as np
import pytest

from firstrung.sample.parallax_cuts import ParallaxCuts, find_cuts


def field(count, seed):
    rng = np.random.default_rng(seed)
    error = rng.lognormal(np.log(0.15), 1, count)
    return rng.normal(rng.lognormal(-0.5, 0.9, count), error), error


@pytest.mark.parametrize("count", [1, 7, 50, 1000, 100_000])
def test_an_uncut_table_shows_no_cut(count):
    for seed in range(2 if count > 1000 else 100):
        assert not find_cuts(*field(count, seed))


def test_a_cluster_shows_none_though_its_true_parallaxes_have_an_edge():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        error = rng.uniform(0.02, 0.03 + seed / 100, 300)
        assert not find_cuts(rng.normal(7.4, error).round(2), error)


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        (lambda p, e: p > 0, ParallaxCuts(least=0)),
        (lambda p, e: p > 1, ParallaxCuts(least=1)),
        (lambda p, e: p / e > 5, ParallaxCuts(least_ratio=5)),
        (lambda p, e: (p > 0.5) & (p < 1), ParallaxCuts(0.5, 1)),
        (lambda p, e: (p > 1) & (p / e > 10), ParallaxCuts(1, None, 10)),
        (lambda p, e: e / p < 0.2, ParallaxCuts(None, None, 5, keeps_negative=True)),
    ],
)
def test_a_cut_is_found_where_it_was_made(keep, expected):
    parallax, error = field(20_000, 1)
    kept = keep(parallax, error)
    found = find_cuts(parallax[kept], error[kept])
    probe = np.array([0.01, 0.1, 1.0])
    assert found.edges(probe) == pytest.approx(expected.edges(probe), abs=0.02)


@pytest.mark.parametrize(
    ("keep", "count"), [(lambda p: p > 0.7, 150), (lambda p: p < 0.2, 50)]
)
def test_a_cut_through_noisy_stars_is_found_in_a_short_list(keep, count):
    parallax, error = field(100_000, 2)
    kept = np.flatnonzero(keep(parallax) & (error > 0.15))[: 20 * count]
    found = [find_cuts(parallax[some], error[some]) for some in kept.reshape(20, -1)]
    assert sum(map(bool, found)) >= 18
