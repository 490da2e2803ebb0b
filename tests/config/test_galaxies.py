"""A table of fields in the config, and the zero point."""

import pytest

from firstrung.config.settings import load_runs
from firstrung.errors import InputError


def galaxies(tmp_path, text, **more):
    (table := tmp_path / "fields.csv").write_text(text)
    return load_runs({"galaxies": {"distances": str(table), **more}})[
        "default"
    ].galaxies


def test_a_table_as_people_save_it(tmp_path):
    text = (
        "Table;Galaxy;Extinction;colour_max;my note\na b.csv;NGC "
        "1;0.1;2;x\n\nsub/c.csv;NGC 1;;;\nd.fits;;;;\n"
    )
    grouped = galaxies(tmp_path, text).by_galaxy
    assert {name: [f.name for f in fields] for name, fields in grouped.items()} == {
        "NGC 1": ["a_b", "sub_c"],
        "d": ["d"],
    }
    first, second = grouped["NGC 1"]
    assert (first.extinction, first.colour_range, second.extinction) == (
        0.1,
        (-9, 2),
        None,
    )
    assert second.table == str(tmp_path / "sub/c.csv")


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("table,extintion\na.csv,0.1\n", {}, "did you mean extinction"),
        ("file,galaxy\na.csv,b\n", {}, "needs a column `table`"),
        ("table,ra\na.csv,1\n", {}, "both ra and dec"),
        ("table,galaxy\na.csv,NGC 1\nb.csv,ngc1\n", {}, "spelt both"),
        (
            "table,galaxy\na.csv,M1\n",
            {"zero_point": "milky-way"},
            "from simulated giants",
        ),
        (
            "table,galaxy\na.csv,M1\n",
            {"zero_point": {"anchor": "M2", "modulus": 29, "error": 0}},
            "not among the galaxies: M1",
        ),
    ],
)
def test_faults_are_named(tmp_path, text, more, message):
    with pytest.raises(InputError, match=message):
        galaxies(tmp_path, text, **more)
