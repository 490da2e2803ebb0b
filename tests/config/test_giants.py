import pytest

from firstrung.config.settings import load_runs
from firstrung.errors import InputError

DR4_TABLE = {"source": "archives", "query": {"table": "gaiadr4.gaia_source"}}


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
        ({"release": "dr4"}, "no effect"),
        ({"source": "archives", "release": "dr5"}, "giants.release"),
        ({"source": "archives", "release": "other"}, "EDR3, DR3 and DR4 only"),
        ({"query": {"table": "gaiadr2.gaia_source"}}, "gaia_source is of DR2"),
        (DR4_TABLE | {"release": "edr3"}, "given as edr3, but the table gaiadr4"),
        (DR4_TABLE | {"photometry": "synthetic"}, "must name a table of Gaia DR4"),
        (
            {
                "source": "archives",
                "release": "dr4",
                "photometry": "synthetic",
                "query": {"synthetic_table": "gaiadr3.synthetic_photometry_gspc"},
            },
            "must name a table of Gaia DR4",
        ),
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


@pytest.mark.parametrize(
    ("giants", "table", "release"),
    [
        ({}, "gaiaedr3.gaia_source", "edr3"),
        ({"release": "DR3"}, "gaiadr3.gaia_source", "dr3"),
        ({"release": "dr4"}, "gaiadr4.gaia_source", "dr4"),
        (DR4_TABLE, "gaiadr4.gaia_source", "dr4"),
        ({"query": {"table": '"I/355/gaiadr3"'}}, '"I/355/gaiadr3"', "dr3"),
        ({"query": {"table": "my.copy"}}, "my.copy", "edr3"),
        ({"query": {"table": "my.copy"}, "release": "dr4"}, "my.copy", "dr4"),
        (
            {
                "query": {
                    "table": "my.copy",
                    "columns": {"astrometric_params_solved": "astrometric_params"},
                }
            },
            "my.copy",
            "dr4",
        ),
    ],
)
def test_the_query_follows_the_release(giants, table, release):
    config = {"giants": {"source": "archives"} | giants, "tip": {"betas": [0.3]}}
    found = load_runs(config)["default"].giants
    select = found.query.astrometry()
    assert (select.tables, found.stated_release) == (f"{table} AS g", release)
    assert ("tentative_parallax_bias" in select.columns) == (release == "dr4")
    assert ("pseudocolour" in select.columns) == (release != "dr4")


@pytest.mark.parametrize(
    ("photometry", "release"), [("apass", "auto"), ("synthetic", "edr3")]
)
def test_a_users_stars_must_be_of_the_release_they_are_joined_to(photometry, release):
    own = {"source": "archives", "files": {"gaia": "mine.csv"}}
    config = {"giants": own | {"photometry": photometry}, "tip": {"betas": [0.3]}}
    assert load_runs(config)["default"].giants.stated_release == release


def test_one_key_turns_off_the_giants_of_a_users_table():
    own = {"table": "mine.csv", "selection": {"mag_range": [8.6, 11.7]}}
    runs = load_runs({"giants": own | {"source": "none"}})
    assert runs["default"].giants.source == "none"
