"""The manual's examples run, and what it names exists."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml

import firstrung
from firstrung.cli import firstrung as commands
from firstrung.config.settings import load_runs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Its snippets are parts of the workflow's own files.
FRAGMENTS = ROOT / "docs" / "architecture.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page != FRAGMENTS],
    ids=lambda page: page.name,
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_python(page)
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.slow
def test_the_tutorial_runs(tmp_path, monkeypatch, run_firstrung):
    page = ROOT / "docs" / "tutorial.md"
    monkeypatch.chdir(tmp_path)
    run_python(page)
    for words in firstrung_commands(page):
        status, _, error = run_firstrung(*words)
        assert status == 0, error
        for option in {"--out", "--figure", "--save-prior"} & set(words):
            assert Path(words[words.index(option) + 1]).stat().st_size


@each_page
def test_commands_have_the_options_shown(page):
    for name, *words in firstrung_commands(page):
        command = commands.commands[name]
        known = {
            flag for one in command.params for flag in one.opts + one.secondary_opts
        }
        shown = {word for word in words if word.startswith("--")}
        assert name == "run" or shown <= known


@each_page
def test_configs_are_valid(page):
    for block in blocks(page, "yaml"):
        assert load_runs(yaml.safe_load(block))


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_public_name_exists_and_is_described():
    text = (ROOT / "docs" / "api.md").read_text()
    for name in firstrung.__all__:
        assert getattr(firstrung, name).__name__ == name
        assert f"`{name}`" in text


def test_the_list_of_settings_is_current():
    script = runpy.run_path(ROOT / "docs" / "list_settings.py")
    assert script["PAGE"].read_text() == script["page"](), "run docs/list_settings.py"
