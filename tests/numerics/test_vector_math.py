import numba
import numpy as np
import pytest
from scipy.special import erfcx

from firstrung.numerics import vector_math


def apply(function, values):
    @numba.njit
    def loop(values):
        return np.array([function(value) for value in values])

    return loop(values)


@pytest.mark.parametrize(
    ("name", "exact", "values", "tolerance"),
    [
        ("exp2", np.exp2, np.linspace(-1000, 1000, 20011), 3e-14),
        ("exp2_single", np.exp2, np.linspace(-120, 120, 20011, dtype="f4"), 3e-7),
        ("exp", np.exp, np.linspace(-700, 700, 20011), 2e-13),
        ("log", np.log, np.geomspace(1e-300, 1e300, 20010), 1e-13),
        (
            "tail_ratio",
            lambda z: erfcx(z / 2**0.5) / 2,
            np.linspace(0, 37, 20011),
            1e-9,
        ),
        ("tail_ratio", lambda z: erfcx(z / 2**0.5) / 2, np.geomspace(37, 1e6), 1e-3),
    ],
)
def test_agrees_with_the_c_library(name, exact, values, tolerance):
    fast = apply(getattr(vector_math, name), values)
    np.testing.assert_allclose(fast, exact(values.astype(float)), rtol=tolerance)
