"""The manual's examples run, and what it names exists."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml

from firstrung.cli import firstrung as commands
from firstrung.config.settings import load_runs

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
# Its snippets are parts of the workflow's own files.
FRAGMENTS = DOCS / "architecture.md"
# Their Python fetches real stars, on which their commands then run.
WORKED = [DOCS / "tip.md", DOCS / "denoising.md", DOCS / "galaxies.md"]
NUMBER = r"-?\d+\.\d+"


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def firstrung_commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = (shlex.split(line, comments=True) for line in lines)
    return [words[1:] for words in commands if words[:1] == ["firstrung"]]


def run_python(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


def numbers_by_wording(text):
    return {
        tuple(re.sub(NUMBER, "", line).split()): [*map(float, re.findall(NUMBER, line))]
        for line in text.splitlines()
    }


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@for_each([p for p in PAGES if blocks(p, "python") and p not in [FRAGMENTS, *WORKED]])
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_python(page)
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.slow
@for_each(WORKED)
def test_worked_examples_print_what_is_shown(
    page, tmp_path, monkeypatch, request, run_firstrung
):
    if "fetch_dataset" in page.read_text():
        monkeypatch.setenv("FIRSTRUNG_DATA", str(request.getfixturevalue("data")))
    monkeypatch.chdir(tmp_path)
    run_python(page)
    printed = {}
    for words in firstrung_commands(page):
        status, output, error = run_firstrung(*words)
        assert status == 0, error
        printed |= numbers_by_wording(output)
        for option in {"--out", "--figure", "--save-prior"} & set(words):
            assert Path(words[words.index(option) + 1]).stat().st_size
    assert printed
    for wording, numbers in numbers_by_wording("".join(blocks(page, "text"))).items():
        assert printed[wording] == pytest.approx(numbers, abs=0.005, rel=1e-4)


@for_each(PAGES)
def test_commands_have_the_options_shown(page):
    for name, *words in firstrung_commands(page):
        command = commands.commands[name]
        known = {
            flag for one in command.params for flag in one.opts + one.secondary_opts
        }
        shown = {word for word in words if word.startswith("--")}
        assert name == "run" or shown <= known


@for_each(PAGES)
def test_configs_are_valid(page):
    for block in blocks(page, "yaml"):
        assert load_runs(yaml.safe_load(block))


@for_each(PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text())
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_pages_that_the_code_names_exist():
    folders = ["src", "scripts", "workflow", "config", "benchmarks"]
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    for file in files:
        if file.is_file() and "__pycache__" not in file.parts:
            for name in re.findall(rb"docs/([\w-]+\.md)", file.read_bytes()):
                assert (DOCS / name.decode()).exists(), file


def test_the_list_of_settings_is_current():
    script = runpy.run_path(str(DOCS / "list_settings.py"))
    assert script["PAGE"].read_text() == script["page"](), "run docs/list_settings.py"


def test_the_lists_of_interfaces_are_current():
    script = runpy.run_path(str(DOCS / "list_interfaces.py"))
    for page, text in script["pages"]().items():
        assert page.read_text() == text, "run docs/list_interfaces.py"
