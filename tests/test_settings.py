import pytest

from firstrung.config.settings import load_runs
from firstrung.errors import InputError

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
        (
            {
                "galaxies": {"fields": []},
                "tip": {"betas": [1], "calibration": {"shape_prior": "galaxies"}},
            },
            "at least two galaxies",
        ),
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
