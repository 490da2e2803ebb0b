import pandas as pd
import pytest

from firstrung.report.comparisons.lines import (
    Comparison,
    read_comparisons,
    write_comparisons,
)
from firstrung.report.formats import number, write_latex, write_page, write_text_table
from firstrung.report.summary import summary_text


@pytest.mark.parametrize(
    ("value", "text"),
    [(-4.0154, "−4.015"), (-1e-5, "0.000"), (None, ""), (float("nan"), "")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_table_is_safe_in_latex_readable_as_csv_and_marked(tmp_path):
    table = pd.DataFrame({"β": ["−4.0"], "Fit": [r"M_31 & \input{x} 5%"]})
    table.attrs["caption"] = "Tips."
    write_text_table(table, [tmp_path / "a.csv", tmp_path / "a.tex"], simulated=True)
    latex = (tmp_path / "a.tex").read_text()
    assert latex.isascii()
    assert r"M\_31 \& \textbackslash{}input\{x\} 5\%" in latex
    assert "SIMULATED DATA" in latex
    assert pd.read_csv(tmp_path / "a.csv").iloc[0].tolist()[::2] == [-4.0, "simulated"]


def test_a_latex_row_is_no_option_of_the_row_before(tmp_path):
    table = pd.DataFrame({"Fit": ["[Fe/H]", "*a", " [b"]})
    table.attrs["caption"] = "Tips."
    write_latex(table, tmp_path / "a.tex", simulated=False)
    rows = (tmp_path / "a.tex").read_text().splitlines()
    assert not any(row.lstrip().startswith(("[", "*")) for row in rows)


def test_text_stays_text_in_a_page(tmp_path):
    (tmp_path / "page.j2").write_text("<p>{{ name }}</p>")
    write_page(tmp_path / "page.j2", tmp_path / "page.html", name="<b>{{ 1 + 1 }}")
    assert (tmp_path / "page.html").read_text() == "<p>&lt;b&gt;{{ 1 + 1 }}</p>"


def test_comparisons_survive_their_file_and_say_what_is_simulated(tmp_path):
    rows = [
        Comparison("TRGB", "tip", -4.01, 0.06, -4.0, None, "truth", simulated=True),
        Comparison("Galaxies", "a | b", None, note="failed"),
    ]
    write_comparisons(rows, tmp_path / "a.csv")
    assert read_comparisons(tmp_path / "a.csv") == rows
    text = summary_text("run", rows)
    assert "## TRGB (SIMULATED DATA)\n" in text
    assert "## Galaxies\n" in text
    assert r"| a \| b | no result |" in text
