import subprocess
import sys

import pytest
from astropy import units
from astropy.table import Column

from firstrung.config.settings import load_runs
from firstrung.errors import InputError
from firstrung.settings import MagRange, Mas, Section

REAL = {"giants": {"source": "li2023"}, "galaxies": {"source": "published"}}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tip": {"beta": [0.3]}}, "unknown key tip.beta"),
        ({"tip": {"betas": 0.3}}, "tip.betas: must be a list"),
        ({"tip": {"alpha": float("nan")}}, "tip.alpha"),
        ({"name": "../elsewhere"}, "name"),
        ({"giants": {"source": "li2023"}}, "real giants cannot take their shape"),
        ({"galaxies": {"fields": []}}, "there are none"),
        ({"scenarios": [{"name": "a", "tip": {"alfa": 1}}]}, "a: unknown key tip.alfa"),
        ({"tip": {"calibration": {"shape_prior": "auto"}}}, "`shape_prior` is gone"),
        (
            {"tip": {"calibration": {"recovery": {"own_mocks": 9}}}},
            "is gone: delete it",
        ),
        ({"tip": {"calibration": {"priors": {"beta": {"error": 0}}}}}, "beta.error"),
        ({"scenarios": [{"name": "a"}, {"name": "a"}]}, "named twice"),
    ],
)
def test_a_bad_config_names_its_fault(config, message):
    with pytest.raises(InputError, match=message):
        load_runs(config)


def test_a_scenario_overrides_only_what_it_names():
    scenarios = [
        {"name": "steep", "tip": {"alpha": 0.6}},
        {"name": "raw", "only_for": ["archives"], "giants": {"residual_offset": False}},
    ]
    runs = load_runs(REAL | {"tip": {"gamma": None}, "scenarios": scenarios})
    assert list(runs) == ["default", "default/scenarios/steep"]
    baseline, steep = (run.tip for run in runs.values())
    assert (baseline.alpha, steep.alpha, steep.gamma) == (0.3, 0.6, None)


def test_the_config_loads_without_numpy():
    code = "import sys, firstrung.config.settings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


class Limits(Section):
    window: MagRange | None = None
    error: Mas = 0.5
    ratio: float = 1.0
    count: int = 1


def test_quantities_are_converted():
    expected = Limits(window=(8, 11.5), error=0.02)
    for window in (
        [8, 11.5] * units.mag,
        (8 * units.mag, 11_500 * units.mmag),
        Column([8000, 11_500], unit="mmag"),
    ):
        assert Limits(window, 20 * units.uas) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": (3, 2)}, "window: must be two magnitudes, the brighter first"),
        ({"eror": 1}, "unknown key eror"),
        ({"error": 2 * units.kpc}, "error: .*cannot be converted to mas"),
        ({"ratio": 2 * units.mas}, "ratio: .*valid number"),
        ({"count": 2 * units.mas}, "count: .*valid integer"),
    ],
)
def test_a_wrong_setting_in_python_is_one_line(settings, message):
    for make in (Limits, Limits().replace):
        with pytest.raises(InputError, match=f"^{message}$"):
            make(**settings)
