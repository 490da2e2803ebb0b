import numpy as np
import pytest

from firstrung.report.figures.style import literal, new_figure
from firstrung.simulate.galaxy import Camera, draw_galaxy
from firstrung.simulate.giants import TRUTH, simulate_giants
from firstrung.simulate.tgas import draw_stars

NAME = r"$\oops_$"


def test_literal_text_is_not_read_as_tex():
    figure = new_figure()
    dollars, letters = (figure.text(0, 0, literal(t)) for t in ("$a$", "a"))
    assert dollars.get_window_extent().width > 2 * letters.get_window_extent().width


@pytest.mark.parametrize("command", ["tip", "galaxy", "denoise"])
def test_any_name_is_drawn_and_no_input_is_replaced(command, run_firstrung, tmp_path):
    rng, truth = np.random.default_rng(0), TRUTH | {"tip": 25}
    stars, options = {
        "tip": (simulate_giants(300), ["--mag-range", 8.6, 11.7, "--fix=gamma=0.3"]),
        "galaxy": (draw_galaxy(3000, truth, Camera(27), rng), []),
        "denoise": (draw_stars(500), ["--out", tmp_path / "out.csv", "--components=4"]),
    }[command]
    table, figure = tmp_path / f"{NAME}.parquet", tmp_path / "fit.png"
    stars.attrs["bands"] = {"mag": NAME, "colour": NAME}
    stars.to_parquet(table)
    arguments = command, table, *options, "--column=mag=mag", "--figure", figure
    status, _, error = run_firstrung(*arguments)
    assert status == 0 and figure.stat().st_size > 10_000, error

    figure.unlink()
    figure.hardlink_to(table)
    status, _, error = run_firstrung(*arguments)
    assert status == 1 and "would be lost" in error and figure.samefile(table)
