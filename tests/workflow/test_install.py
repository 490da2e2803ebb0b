"""`firstrung run` and `firstrung init`, from the checkout and installed elsewhere."""

import os
import re
import sys
import tomllib
from pathlib import Path

import pytest
from workflows import ROOT, TINY, assert_identical_tables, call, jobs_in

UV = os.environ.get("UV", "uv")


@pytest.fixture
def snakemake_gets(run_firstrung, monkeypatch, tmp_path):
    """The options that `firstrung run` hands on, after those that it adds."""
    handed = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, arguments: handed.append(arguments))

    def options(*arguments):
        assert run_firstrung("run", *arguments)[0] == 0
        return handed[-1][handed[-1].index(str(ROOT / "Snakefile")) + 1 :]

    return options


def test_options_pass_unchanged(snakemake_gets):
    options = ["-c2", "-nq", "-phR", "x", "--config", "name=a", "--", "results/a b.csv"]
    assert snakemake_gets(*options) == options


def test_shipped_files_are_found_unless_the_folder_has_its_own(snakemake_gets):
    config, profile = "config/published.yaml", "workflow/profiles/slurm"
    assert snakemake_gets("--configfile", config, f"--profile=./{profile}") == [
        "--configfile",
        str(ROOT / config),
        f"--profile={ROOT / profile}",
    ]
    Path("config").mkdir()
    Path(config).touch()
    assert snakemake_gets("--configfile", config) == ["--configfile", config]


def test_init_writes_a_config_and_never_overwrites(
    run_firstrung, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    config = Path("config/config.yaml")
    assert run_firstrung("init")[0] == 0
    assert config.read_bytes() == (ROOT / config).read_bytes()
    config.write_text("name: mine\n")
    status, _, error = run_firstrung("init")
    assert status and "config/config.yaml exists" in error
    assert config.read_text() == "name: mine\n"
    assert "--configfile config/published.yaml" in run_firstrung("init", "published")[1]
    assert "--profile workflow/profiles/slurm" in run_firstrung("init", "slurm")[1]
    assert "executor" in Path("workflow/profiles/slurm/config.yaml").read_text()
    assert "try archives, config, published" in run_firstrung("init", "../x")[2]


def test_a_home_that_cannot_be_written_does_not_stop_a_run(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    (tmp_path / "home").touch()  # Not even root can make a folder in a file.
    start = [sys.executable, "-c", "from firstrung.cli import main; main()", "run"]
    call([*start, "-c1", "notice_config"], tmp_path, HOME=str(tmp_path / "home"))
    assert (tmp_path / "results/default/config.json").exists()


def test_help_imports_nothing_heavy(tmp_path):
    code = "from firstrung.cli import main; main()"
    run = call([sys.executable, "-X", "importtime", "-c", code, "--help"], tmp_path)
    loaded = {line.split("|")[-1].strip() for line in run.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "snakemake", "astropy"}


def install(requirement, folder):
    """A new environment, with the tested versions; returns its `firstrung`."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pins = project["tool"]["uv"]["constraint-dependencies"]
    (folder / "pins.txt").write_text("\n".join(pins))
    environment = folder / "an environment"
    call([UV, "venv", "--python", sys.executable, environment], folder)
    python = ["--python", environment / "bin" / "python"]
    call([UV, "pip", "install", *python, "-c", "pins.txt", requirement], folder)
    return environment / "bin" / "firstrung"


@pytest.mark.slow
def test_the_wheel_runs_the_default_workflow(tmp_path, default_results, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    call([UV, "build", "--out-dir", tmp_path / "the wheel", ROOT], tmp_path)
    firstrung = install(next(tmp_path.glob("the wheel/*.whl")), tmp_path)
    folder = tmp_path / "an empty folder"
    run = call([firstrung, "run", "--cores", "2"], folder)
    assert re.search("an environment/lib/.*/bundled/profiles/default", run)
    assert_identical_tables(folder / "results" / "default", default_results)

    call([firstrung, "init"], folder)
    assert not jobs_in(call([firstrung, "run", "-n"], folder))
    config = folder / "config" / "config.yaml"
    config.write_text(config.read_text().replace("name: default", "name: mine"))
    assert "results/mine/summary.csv" in call([firstrung, "run", "-n"], folder)
    plan = call(
        [firstrung, "run", "-n", "--configfile", "config/published.yaml"], folder
    )
    assert "results/published/tip.html" in plan
    call(
        [firstrung, "run", "--report", "report.html", "--config", "name=default"],
        folder,
    )
    assert "Headline numbers" in (folder / "report.html").read_text()


@pytest.mark.slow
def test_an_install_from_git_runs_the_workflow(tmp_path, tiny_results, monkeypatch):
    """The working tree is what is tested: it is committed to a new repository."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    repository = tmp_path / "a repository"
    call(["git", "init", "--quiet"], repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", f"--work-tree={ROOT}"]
    call([*git, "add", "--all"], repository)
    call([*git, "commit", "--quiet", "--message", "Test"], repository)
    firstrung = install(f"firstrung @ git+{repository.as_uri()}", tmp_path)
    folder = tmp_path / "an empty folder"
    call([firstrung, "run", "--cores", "2", "--configfile", TINY], folder)
    assert_identical_tables(folder / "results" / "tiny", tiny_results)
