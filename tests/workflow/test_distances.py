"""From a table of fields to distances, past a refused field and an unreadable one."""

import numpy as np
import pandas as pd
import pytest
from workflows import snakemake

from firstrung.simulate.galaxy import Camera, Population, draw_field
from firstrung.tip.galaxy.fit import fit_galaxy


@pytest.mark.slow
def test_the_workflow_gives_the_commands_numbers_and_a_row_for_each_refusal(tmp_path):
    rng = np.random.default_rng(0)
    for name, tip in {"a": 25, "b": 25, "far": 26}.items():
        stars = draw_field(600, Population(tip), Camera(tip + 2.5), rng)
        stars.to_csv(tmp_path / f"{name}.csv", index=False)
    stars.query("F814W < 25.9").to_csv(tmp_path / "cut.csv", index=False)
    (tmp_path / "bad.csv").write_text("x,y\n1,2\n")
    rows = [
        "a.csv,Near $1,0.1",
        "b.csv,Near $1,0.1",
        "bad.csv,Near $1,0",
        "far.csv,Far,0",
        "cut.csv,Cut,0",
    ]
    (tmp_path / "fields.csv").write_text("\n".join(["table,galaxy,extinction", *rows]))
    galaxies = {
        "fields": [{"name": "cut", "table": "cut.csv"}],
        "distances": "fields.csv",
        "zero_point": {"anchor": "Near $1", "modulus": 28.9, "error": 0.03},
    }
    snakemake(tmp_path, {"galaxies": galaxies}, "galaxies")
    tables = tmp_path / "results/default/tables"
    table = pd.read_csv(tables / "distances.csv", index_col="galaxy")
    near = fit_galaxy([tmp_path / "a.csv", tmp_path / "b.csv"], extinction=0.1)
    assert table.loc["Near $1", "tip"] == pytest.approx(near["tip"].value, abs=1e-4)
    assert table.loc["Near $1", ["modulus", "modulus_error"]].tolist() == [28.9, 0.03]
    assert table.loc["Far", "modulus"] == pytest.approx(30, abs=0.1)
    assert "no clear tip" in table.loc["Cut", "reason"]
    assert "no clear tip" in (tables / "galaxies.csv").read_text()
    assert "no column for mag" in (tables / "field_tips.csv").read_text()
    assert r"Near \$1" in (tables / "distances.tex").read_text()
