"""Results belong to the present config and inputs, and nothing is lost."""

import json
import re
import shutil
from typing import get_args

import pandas as pd
import pytest
from workflows import AWKWARD, TINY, copy_workflow, edited, pending, snakemake

from firstrung.config.inputs import check_input, refuse_repeated_keys
from firstrung.config.settings import Settings
from firstrung.errors import InputError
from firstrung.settings import File, Section
from firstrung.simulate.giants import simulate_giants

slow = pytest.mark.slow
OWN = {
    "source": "table",
    "table": "giants.csv",
    "selection": {"mag_range": [8.6, 11.7]},
}
FIELDS = [{"name": name, "table": "Snakefile"} for name in "ab"]
SMALL = {
    "name": "m",
    "galaxies": {"fields": FIELDS},
    "tip": {"betas": [0.3, 0.8]},
    "denoise": {"enabled": False},
    "scenarios": [{"name": "steep", "tip": {"gamma": 0.5}}],
}


def files_in(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes()
        for p in folder.rglob("*")
        if p.is_file()
    }


def file_settings(annotation):
    """The name of each setting of the type `File`, at any depth."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        for name, field in annotation.model_fields.items():
            whole = field.rebuild_annotation()
            yield from (found or name for found in file_settings(whole))
    elif annotation == File:
        yield None
    else:
        yield from (
            name for part in get_args(annotation) for name in file_settings(part)
        )


@pytest.fixture
def tree(tmp_path):
    return copy_workflow(tmp_path, placeholders=True)


@slow
def test_the_content_of_every_named_file_decides_reruns(tree):
    def named(folder, *keys):
        return {key: f"{folder}_{key}.dat" for key in keys}

    raw = named("raw", "gaia", "apass") | {"sfd": ["north_sfd.dat", "south_sfd.dat"]}
    giants = {
        "raw": {"files": raw},
        "remote": {"files": named("remote", "gaia"), "extinction": "irsa"},
        "matched": {"files": named("matched", "matches")},
        "spectra": {"files": named("spectra", "synthetic"), "photometry": "synthetic"},
        "stages": {"files": named("stage", "parallaxes", "photometry", "reddening")},
        "own": OWN | named("own", "table"),
    }
    mine = named("mine", "table", "dust_map", "prior", "later_parallaxes")
    config = {
        "giants": {"source": "archives", **named("figure", "residuals")},
        "galaxies": {
            "fields": [{"name": "a", **named("a", "table", "artificial_stars")}]
        },
        "tip": {"calibration": {"enabled": False}},
        "tgas": {"source": "table", **named("tgas", "table", "dust_map")},
        "denoise": {"catalogues": {"mine": mine}, "hipparcos": named("hip", "prior")},
        "scenarios": [{"name": name, "giants": one} for name, one in giants.items()],
    }
    files = re.findall(r"\w+\.dat", json.dumps(config))
    assert {file[:-4].partition("_")[2] for file in files} == set(
        file_settings(Settings)
    )
    missing = snakemake(tree, config, check=False)
    assert all(f"{file}: no such file" in missing for file in files[:3])
    for file in files:
        (tree / file).write_text(file)
    output = snakemake(tree, config)

    for file in files:
        (tree / file).touch()
    assert not pending(tree, config)
    for file in files:
        readers = rf"rule \w+:\n +input: .*\b{file}.*\n +(output: .*)"
        with edited(tree / file):
            again = snakemake(tree, config, "--dry-run")
        assert re.findall(readers, output), file
        assert set(re.findall(readers, again)) == set(re.findall(readers, output)), file


@slow
def test_a_users_table_from_first_run_to_refusals(tmp_path):
    """Its name and its column's hold all that Snakemake might take for a variable."""
    name, column = f"{AWKWARD} <results>.csv", "{input} 'I'"
    stars = simulate_giants(300, seed=1)
    for file, rows in (("older.csv", stars[:200]), (name, stars)):
        rows.rename(columns={"mag": column}).to_csv(tmp_path / file, index=False)
    own = OWN | {"table": name, "columns": {"mag": column}}
    config = {"giants": own, "scenarios": []}
    sample = "results/tiny/sample/giants.parquet"
    snakemake(tmp_path, TINY, config, "sample")
    assert len(pd.read_parquet(tmp_path / sample)) == 300
    (tmp_path / "older.csv").replace(tmp_path / name)
    snakemake(tmp_path, TINY, config, "sample")
    assert len(pd.read_parquet(tmp_path / sample)) == 200

    before = files_in(tmp_path / "results")
    (tmp_path / "twice.yaml").write_text("tip: {betas: [0.8]}\nseed: 1\ntip: {}\n")
    for fault, message in [
        ({"giants": {"table": "gaints.csv"}}, "giants.table: gaints.csv: no such file"),
        ({"giants": {"table": sample}}, f"{sample} is in results/tiny"),
        (
            {"denoise": {"tgas": {"prior": sample}}},
            f"prior: {sample} is in results/tiny",
        ),
        ({"giants": {"cuts": {"max_eror": 1}}}, "unknown key giants.cuts.max_eror"),
        ("--configfile=twice.yaml", "`tip` stands twice, on lines 1 and 3"),
    ]:
        output = snakemake(tmp_path, TINY, config, fault, check=False)
        assert message in output and "Traceback" not in output
    assert files_in(tmp_path / "results") == before


def test_an_output_is_known_by_any_of_its_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = tmp_path / "results" / "m"
    (results / "outdated").mkdir(parents=True)
    for file in (results / "a", results / "outdated/a", tmp_path / "b"):
        file.touch()
    (tmp_path / "link").symlink_to(results / "a")
    (results / "download").symlink_to(tmp_path / "b")
    for path in (
        "./results/m/a",
        "results/../results/m/a",
        "link",
        "results/m/download",
    ):
        with pytest.raises(InputError, match="replaces its outputs"):
            check_input(path, results)
    for path in ("results/m/outdated/a", "results/m/../../b"):
        check_input(path, results)


def test_a_repeated_key_is_found_at_any_depth(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("a: &a {x: 1}\nb: {<<: *a, x: 2}\nc: [{x: 1}, {x: 2}]\n")
    refuse_repeated_keys(config)
    config.write_text("scenarios:\n  - name: a\n    tip: {}\n    'tip': {}\n")
    with pytest.raises(InputError, match="`tip` stands twice, on lines 3 and 4"):
        refuse_repeated_keys(config)


@slow
def test_what_is_no_longer_asked_for_is_set_aside(tree):
    results, changes = tree / "results" / "m", []
    snakemake(tree, SMALL)
    for gone, change in {
        "scenarios/steep/tip/adopted.json": {"scenarios": []},
        "tip/fits/beta_0.8.json": {"tip": {"betas": [0.3]}},
        "tip.html": {"tip": {"calibration": {"enabled": False}}},
        "figures/galaxy_b.png": {"galaxies": {"fields": FIELDS[:1]}},
        "sample/giants.parquet": {"giants": {"source": "none"}},
    }.items():
        before = files_in(results)
        changes.append(change)
        snakemake(tree, SMALL, *changes, "--dry-run")
        assert files_in(results) == before
        snakemake(tree, SMALL, *changes)
        after = files_in(results)
        assert gone not in after
        assert all(after[f"outdated/{n}"] == before[n] for n in before.keys() - after)

    snakemake(tree, SMALL, *changes, {"name": "fresh"})
    present = {name for name in after if not name.startswith("outdated/")}
    assert present == set(files_in(tree / "results" / "fresh"))
    assert not pending(tree, SMALL, *changes)


@slow
def test_a_stage_leaves_nothing_stale_and_nothing_is_lost(tree):
    results, cut = tree / "results" / "m", {"giants": {"cuts": {"max_ruwe": 1.4}}}
    snakemake(tree, SMALL)
    (results / "notes.txt").write_text("The user's own.")
    first = (results / "tip.html").read_bytes()
    snakemake(tree, SMALL, cut, "sample")
    assert not (results / "tip.html").exists() and not (results / "summary.md").exists()
    assert (results / "galaxies/a.json").exists() and (results / "notes.txt").exists()

    # A file that is asked for by name stays, and so does an input among the outdated.
    extra = "results/m/tip/fits/beta_0.5.json"
    snakemake(tree, SMALL, cut, "all", extra)
    old = {"giants": {"residuals": "results/m/outdated/tip.html"}}
    off = {"tip": {"calibration": {"enabled": False}}}
    snakemake(tree, SMALL, cut, old, off, "all", extra)
    assert (tree / extra).exists() and (results / "outdated/tip~2.html").exists()
    assert (results / "outdated/tip.html").read_bytes() == first
    snakemake(tree, SMALL)
    assert (results / "tip.html").exists() and not (tree / extra).exists()
    snakemake(tree, SMALL, cut, "results/m/sample/giants.parquet")
    record = json.loads((results / "config.json").read_text())
    assert record["config"]["giants"]["cuts"]["max_ruwe"] == 1.4
    assert not (results / "tip.html").exists()


@slow
def test_results_of_another_config_or_origin_are_not_taken_for_current(tree):
    results, steep = tree / "results" / "m", {"tip": {"gamma": 0.4}}
    alone, unknown = SMALL | {"giants": {"source": "none"}}, "no record of what made it"
    snakemake(tree, alone)
    report = snakemake(tree, alone, steep, "--report=report.html", check=False)
    assert "not made from this config" in report
    assert not (tree / "report.html").exists()

    shutil.rmtree(tree / ".snakemake")
    vouch = "--forceall", "--touch"
    assert unknown in snakemake(tree, alone, check=False)
    assert unknown in snakemake(tree, alone, "galaxies", *vouch, check=False)
    snakemake(tree, alone, *vouch)
    assert "Nothing to be done" in snakemake(tree, alone)
    assert pending(tree, alone, {"seed": 2})["fit_galaxy"] == 2

    # An earlier copy is put back, and only a part of it is made again.
    shutil.copytree(results, tree / "copy")
    snakemake(tree, alone, steep)
    shutil.copytree(tree / "copy", results, dirs_exist_ok=True)
    assert unknown in snakemake(tree, alone, steep, check=False)
    snakemake(tree, alone, steep, "galaxies", "--forceall")
    assert files_in(results / "outdated") == files_in(tree / "copy")
    assert pending(tree, alone, steep) == {"write_summary": 1}


@slow
@pytest.mark.parametrize(
    ("config", "topic"),
    [
        (
            {
                "galaxies": {"fields": None, "bootstrap": 0},
                "denoise": {"enabled": False},
            },
            "Galaxies",
        ),
        ({"galaxies": {"source": "none", "fields": None}}, "Parallaxes"),
    ],
)
def test_either_half_runs_without_the_giants(tmp_path, config, topic):
    arguments = TINY, config, {"giants": {"source": "none"}}
    snakemake(tmp_path, *arguments)
    summary = pd.read_csv(tmp_path / "results/tiny/summary.csv")
    assert len(summary) > 3 and summary["topic"].str.startswith(topic).all()
    assert not (tmp_path / "results/tiny/sample").exists()
    assert "turns off all that `tip`" in snakemake(
        tmp_path, *arguments, "tip", check=False
    )
