"""`XD` among scikit-learn's tools, with users' tables, and on disk."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from astropy import units
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from xd_oracle import add_noise, random_covariances, random_view

from firstrung import XD, FitError, InputError, Mixture

THREE = Mixture(
    [3, 2, 1], [[0, 0], [4, 1], [1, 5]], [np.eye(2) * v for v in (1, 0.5, 0.2)]
)


def three_clusters(count=900):
    generator = np.random.default_rng(0)
    noise = 0.3 * random_covariances(generator, count, 2)
    return add_noise(generator, THREE.sample(count, generator), noise), noise


class Unlabelled(XD):
    """The checks hand class labels to every estimator, and those are no noise."""

    def fit(self, X, y=None):
        return super().fit(X)

    def score(self, X, y=None):
        return super().score(X)


@pytest.mark.slow
def test_passes_scikit_learns_checks():
    wording = "it is refused, in other words"
    excused = dict.fromkeys(
        [
            "check_estimators_empty_data_messages",
            "check_fit2d_predict1d",
            "check_n_features_in_after_fitting",
        ],
        wording,
    )
    results = check_estimator(
        Unlabelled(2, max_passes=20), expected_failed_checks=excused, on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 30


def test_a_grid_search_and_bic_pick_the_true_number_of_components():
    values, noise = three_clusters()
    counts = [1, 2, 3, 5, 8]
    search = GridSearchCV(XD(split_and_merge=1), {"n_components": counts}, cv=3).fit(
        values, noise
    )
    assert search.best_params_ == {"n_components": 3}
    assert search.score(values, noise) == search.best_estimator_.score(values, noise)
    bics = [XD(count).fit(values, noise).bic(values, noise) for count in (2, 3, 4)]
    assert np.argmin(bics) == 1


def test_noise_is_split_with_the_rows_of_arrays_and_tables():
    values, noise = three_clusters(200)
    values[::5, 0] = np.nan
    halves = slice(100), slice(100, None)
    expected = [
        XD().fit(values[fitted], noise[fitted]).score(values[held], noise[held])
        for held, fitted in (halves, halves[::-1])
    ]
    masked = np.ma.array(np.nan_to_num(values), mask=np.isnan(values))
    for model, *data in [
        (XD(), values, noise),
        (XD(), pd.DataFrame(values), noise),
        (XD(), Masked(masked.data * units.m, masked.mask), 1e4 * noise * units.cm**2),
        (make_pipeline(FunctionTransformer(), XD()), masked, noise),
    ]:
        assert_allclose(
            cross_val_score(model, *data, cv=2, error_score="raise"),
            expected,
            rtol=1e-6,
        )


def test_projections_reach_the_score_or_it_is_refused():
    _, values, noise, projection = random_view(0, 2, 3)
    data = {"params": {"projection": projection}, "cv": 2, "error_score": "raise"}
    with pytest.raises(InputError, match="enable_metadata_routing"):
        cross_val_score(XD(), values, noise, **data)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_val_score(XD(), values, noise, **data)
    fit = XD().fit(values[150:], noise[150:], projection=projection[150:])
    assert found[0] == fit.score(values[:150], noise[:150], projection=projection[:150])


def test_is_cloned_pickled_and_sampled():
    estimator = clone(XD(1, seed=4)).set_params(n_components=3)
    assert repr(estimator) == "XD(n_components=3, seed=4)"
    for error in (FitError, NotFittedError):
        with pytest.raises(error, match="not been fitted"):
            estimator.sample()
    estimator = pickle.loads(pickle.dumps(estimator.fit(*three_clusters(3000))))
    assert_allclose(estimator.sample(20_000).std(axis=0), THREE.frame()[1], rtol=0.05)


def test_the_denoiser_does_not_import_scikit_learn():
    code = "import sys, firstrung.denoise.pipeline; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_masks_and_units_are_honoured():
    rng = np.random.default_rng(0)
    values, hidden = rng.normal([22.7, 3], 1, (2000, 2)), rng.random(2000) < 0.6
    variances = np.full(values.shape, 0.25)
    masked = np.ma.array(values, mask=np.column_stack([hidden, 0 * hidden]))
    expected = XD().fit(masked.filled(np.nan), variances)
    masked.data[hidden, 0] = 0
    table = Table([MaskedColumn(masked[:, 0], unit="m"), values[:, 1] * units.s])
    noise = Table([variances[:, 0] * 1e4 * units.cm**2, variances[:, 1]])
    for fit in (XD().fit(masked, variances), XD().fit(table, noise)):
        assert_allclose(fit.mixture_.means, expected.mixture_.means)
        assert_allclose(fit.mixture_.covariances, expected.mixture_.covariances)
    in_metres = XD().fit(values * units.m, variances * units.m**2)
    score = in_metres.score(100 * values * units.cm, 1e4 * variances * units.cm**2)
    assert score == pytest.approx(in_metres.score(values, variances))
    with pytest.raises(InputError, match="not convertible"):
        XD().fit(values * units.m, variances * units.m)


def test_whatever_lies_under_a_mask_is_missing():
    values, noise = three_clusters(200)
    hidden = np.random.default_rng(0).random(values.shape) < 0.2
    both = hidden[:, :, None] | hidden[:, None, :]
    fit = XD().fit(np.where(hidden, np.nan, values) * units.m, noise)
    expected = fit.score_samples(np.where(hidden, np.nan, values), noise)
    spoilt, bad = (
        np.where(hidden, np.inf, 100 * values) * units.cm,
        np.where(both, -1, noise),
    )
    for data in [
        (Masked(spoilt, hidden), Masked(bad * units.m**2, both)),
        (np.ma.array(spoilt, mask=hidden), bad * units.m**2),
        (spoilt, np.ma.array(1e4 * bad, mask=both)),
        (list(Masked(spoilt, hidden)), 1e4 * bad),
    ]:
        assert_allclose(fit.score_samples(*data), expected, atol=1e-9)


def test_a_row_with_no_value_leaves_the_bic_as_it_is():
    values = three_clusters(200)[0]
    fit, padded = XD().fit(values), np.vstack([values, np.nan * values])
    assert fit.bic(padded) == pytest.approx(fit.bic(values))


def test_later_columns_and_settings_are_held_to_those_of_the_fit():
    values, noise = three_clusters(200)
    table = QTable(values, names=["x", "t"], units=["m", "s"])
    fit = XD().fit(table, noise)
    other, factors = QTable({"x": table["x"].to("cm"), "t": table["t"]}), [100, 1]
    found = fit.score(other, noise * np.outer(factors, factors))
    assert found == pytest.approx(fit.score(values, noise))
    with pytest.raises(InputError, match="columns must be"):
        fit.score(pd.DataFrame(values, columns=["t", "x"]))
    with pytest.raises(InputError, match="the values have none"):
        XD().fit(values, noise * units.m**2)
    wide = XD(floor=900 * units.cm).fit(values * units.m)
    assert_allclose(wide.mixture_.covariances[0], 81 * np.eye(2), atol=1e-9)


@pytest.mark.parametrize("unit", ["mag(AB)", "dex(cm/s2)", "[Sun]"])
def test_logarithmic_and_unknown_units_are_fitted(unit):
    values, noise = three_clusters(200)
    table = Table(values, units=[units.Unit(unit, parse_strict="silent"), "K"])
    expected = XD().fit(values, noise).score(values, noise)
    assert XD().fit(table, noise).score(table, noise) == pytest.approx(expected)


def test_logarithms_are_converted_by_a_shift():
    values, noise = three_clusters(200)
    fit = XD(floor=0.1 * units.dex).fit(values * units.dex(units.cm), noise)
    found = fit.score((values - 2) * units.dex(units.m), noise * units.dex**2)
    assert found == pytest.approx(fit.score(values, noise))
    with pytest.raises(InputError, match="not convertible"):
        fit.score(10**values * units.cm, noise)


def test_percentages_are_converted_to_pure_numbers():
    values, noise = three_clusters(200)
    fit = XD().fit(values * units.one, noise)
    found = fit.score(100 * values * units.percent, 1e4 * noise)
    assert found == pytest.approx(fit.score(values, noise))


def test_a_list_may_give_each_column_a_unit_of_its_own():
    values, noise = three_clusters(200)
    table, pc = QTable(values, names=["r", "z"], units=["kpc", "pc"]), units.pc
    fit = XD(floor=[3000 * pc, 3 * pc], background=[[0 * pc] * 2, [9 * pc] * 2])
    assert_allclose(fit.fit(table, noise).settings_.background, [[0, 0], [0.009, 9]])
    assert_allclose(fit.mixture_.frame()[1], 3)
    fit = XD().fit(table, noise)
    expected = fit.condition([np.nan, 2], [0, 1]).means
    for variance in (1e-6, 1 * pc**2):
        found = fit.condition([np.nan, 0.002 * units.kpc], [0, variance])
        assert_allclose(found.means, expected)
    with pytest.raises(InputError, match="floor has a unit"):
        XD(floor=3 * pc).fit(values)


def test_named_noise_and_conditions_must_be_in_the_order_of_the_values():
    table = pd.DataFrame(three_clusters(200)[0], columns=["x", "y"])
    with pytest.raises(InputError, match="in the order"):
        XD().fit(table, table[["y", "x"]] ** 2)
    with pytest.raises(InputError, match="columns must be"):
        XD().fit(table).condition(pd.Series({"y": 2, "x": np.nan}))


def test_is_saved_and_loaded_whole(tmp_path):
    def everything(points):
        return np.full(len(points), 0.5)

    values, noise = three_clusters(200)
    table, path = (
        QTable(values, names=["x", "v"], units=["pc", "km/s"]),
        tmp_path / "fit.json",
    )
    fit = XD(
        fixed=np.array([1]), background=np.array([[-5, -5], [9, 9]]), seed=np.int64(3)
    )
    fit.fit(table, noise, selection=everything, start=THREE).save(path)
    loaded = XD.load(path, selection=everything)
    table["x"] = table["x"].to("kpc")
    assert loaded.bic(table) == fit.bic(table)
    assert_array_equal(loaded.sample(3), fit.sample(3))
    assert loaded.report_ == fit.report_
    with pytest.raises(InputError, match="fitted with selection"):
        XD.load(path)
    document = json.loads(path.read_text())
    for damage, message in [
        ({"format_version": 2}, "upgrade firstrung"),
        ({"weights": [1, 1]}, "damaged firstrung-xd"),
        ({"settings": {}}, "damaged firstrung-xd"),
    ]:
        path.write_text(json.dumps(document | damage))
        with pytest.raises(InputError, match=message):
            XD.load(path)
