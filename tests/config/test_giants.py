import pytest

from firstrung.config.settings import load_runs
from firstrung.errors import InputError


@pytest.mark.parametrize(
    ("giants", "message"),
    [
        ({"cuts": {"mag_range": [8.6, 12.5]}}, "max_g_mag of 13.8"),
        ({"table": "mine.csv"}, "given together"),
        ({"files": {"gaia": "real.csv"}}, "no effect"),
        (
            {
                "source": "archives",
                "files": {"parallaxes": "a"},
                "residual_offset": False,
            },
            "no effect beside",
        ),
        ({"source": "li2023", "residual_offset": False}, "no effect"),
        ({"query": {"table": "a; DROP TABLE b"}}, "giants.query.table"),
        ({"query": {"columns": {"b": "1 OR 1"}}}, "giants.query.columns"),
        ({"query": {"columns": {"latitude": "glat"}}}, "latitude"),
        (
            {
                "source": "archives",
                "extinction": "irsa",
                "cuts": {"mag_range": [6, 11]},
            },
            "irsa.max_parallax",
        ),
    ],
)
def test_settings_that_are_refused(giants, message):
    with pytest.raises(InputError, match=message):
        load_runs({"giants": giants})


def test_one_key_turns_off_the_giants_of_a_users_table():
    own = {"table": "mine.csv", "selection": {"mag_range": [8.6, 11.7]}}
    runs = load_runs({"giants": own | {"source": "none"}})
    assert runs["default"].giants.source == "none"
