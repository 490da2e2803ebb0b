import pytest

from firstrung.config.settings import load_runs
from firstrung.errors import InputError


@pytest.mark.parametrize(
    ("denoise", "message"),
    [
        ({"catalogues": {"tgas": {"table": "a.csv"}}}, "the name tgas is taken"),
        ({"catalogues": {"mine": {}}}, "catalogues.mine.table"),
        ({"hipparcos": {"prior": "p.json", "components": 2}}, "need a fit"),
        ({"tgas": {"error_scale": -1}}, "tgas.error_scale"),
        ({"dust": {"quantile": 5}}, "dust.quantile"),
        ({"components": 0}, "denoise.components"),
    ],
)
def test_settings_that_cannot_act_are_refused(denoise, message):
    with pytest.raises(InputError, match=message):
        load_runs({"denoise": denoise})
