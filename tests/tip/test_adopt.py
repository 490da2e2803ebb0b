import pytest

from firstrung.errors import FitError
from firstrung.fitting.result import Estimate
from firstrung.tip.adopt import adopt_tip, likelihood_ratio
from firstrung.tip.result import Fit


def fit(tip, error, beta=None, log_likelihood=0.0, alpha=0.3, **more):
    parameters = {
        "tip": Estimate(tip, error),
        "alpha": Estimate(alpha, fixed=True),
        "gamma": Estimate(0.3, fixed=True),
        "beta": Estimate(beta or 0.82, fixed=beta is not None),
    }
    more |= {"log_likelihood": log_likelihood, "parameters": parameters}
    return Fit(n_stars=4034, converged=True, **more)


TABLE_3 = {
    "NGC 4258": fit(-3.82, 0.04, 0.228),
    "NGC 253": fit(-3.81, 0.04, 0.181),
    "NGC 4565": fit(-3.81, 0.07, 0.067),
    "NGC 891": fit(-3.84, 0.05, 0.321),
    "free": fit(-4.00, 0.2),
}


def test_the_papers_fits_give_the_papers_result():
    adopted = adopt_tip(TABLE_3)
    found = adopted.tip, adopted.statistical, adopted.systematic
    assert found == pytest.approx((-3.905, 0.05, 0.095))


def test_a_failed_fit_is_neither_used_nor_dropped():
    failed = fit(-3.0, 0.1, usable=False, problems=["tip ran to its bound"])
    with pytest.raises(FitError, match="fit free gives no tip: tip ran to its bound"):
        adopt_tip(TABLE_3 | {"free": failed})


def test_a_shape_that_the_giants_reject_is_named():
    fits = TABLE_3 | {"NGC 891": fit(-3.84, 0.05, 0.321, log_likelihood=-48)}
    assert adopt_tip(fits).notes == [
        "fit NGC 891: the giants reject its shape, by 48 in ln L"
    ]


def test_likelihood_ratio_needs_nested_models():
    free = fit(-4, 0.1, log_likelihood=1.92)
    assert likelihood_ratio(fit(-4, 0.1, 0.3), free) == pytest.approx(
        (3.84, 0.05), 1e-3
    )
    assert likelihood_ratio(fit(-4, 0.1, 0.3, alpha=0.5), free) is None
    assert likelihood_ratio(free, free) is None
