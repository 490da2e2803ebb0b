import numpy as np
import pytest

from firstrung.report.figures.density import cell_sums


@pytest.mark.parametrize("flipped", [False, True])
def test_cells_equal_numpys_histogram(flipped):
    x, y, weights = np.random.default_rng(0).normal(size=(3, 5000))
    expected = np.histogram2d(y, x, (7, 9), [(-1, 2), (-2, 1)], weights=weights)[0]
    x, y, weights = np.c_[[x, y, weights], [np.nan, 0, 1], [0, -np.inf, 1]]
    limits = (-2, 1), (2, -1) if flipped else (-1, 2)
    found = cell_sums(x, y, limits, (7, 9), weights)
    np.testing.assert_allclose(found, expected[::-1] if flipped else expected)
