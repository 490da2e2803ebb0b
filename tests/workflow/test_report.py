"""`snakemake --report`, as Chromium shows it."""

import csv
import os
import shutil

import pytest
from bs4 import BeautifulSoup
from workflows import call, snakemake

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def page(tmp_path_factory, default_results):
    """The report's document after its scripts have run, away from the results."""
    folder = tmp_path_factory.mktemp("report")
    snakemake(default_results.parents[1], "--report", folder / "report.html")
    chromium = shutil.which("chromium") or pytest.fail("needs chromium on the PATH")
    options = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--user-data-dir=profile",
        "--virtual-time-budget=20000",
        "--dump-dom",
    ]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []
    shown = call([chromium, *options, (folder / "report.html").as_uri()], folder)
    return BeautifulSoup(shown, "html.parser")


def test_the_headline_numbers_come_first(page, default_results):
    with (default_results / "summary.csv").open() as file:
        tip = next(csv.DictReader(file))
    assert page.select_one(".prose h2").text == "Headline numbers"
    cells = [cell.text for cell in page.select_one(".prose tbody tr").select("td")]
    assert cells[1] == tip["quantity"] and "simulated" in cells
    assert cells[2].startswith(f"−{-float(tip['value']):.3f} ± ")


def test_every_figure_and_table_is_shown_with_a_caption(page, default_results):
    pictures = page.select(".prose img")
    assert len(pictures) == len(list(default_results.glob("figures/*.png")))
    assert all(picture["src"].startswith("data:image/png") for picture in pictures)
    assert len(page.select(".prose table")) > len(
        list(default_results.glob("tables/*.csv"))
    )
    titles = page.select(".prose h3")
    assert all(len(title.find_next_sibling().text) > 20 for title in titles)
    assert not page.select(".system-message")  # A fault in a caption's markup.


def test_it_loads_nothing_from_elsewhere(page):
    sources = [tag["src"] for tag in page.select("[src]")]
    sources += [tag["href"] for tag in page.select("link[href]")]
    assert [source for source in sources if not source.startswith("data:")] == []
