"""envs/ against pyproject.toml and against what the rules import."""

import ast
import re
import sys
import tomllib

import numpy as np
import pytest
import yaml
from workflows import ROOT, call, numbers_in, rule_texts, snakemake, tables_in

from firstrung.sources import dependencies

ENVIRONMENTS = sorted(path.stem for path in ROOT.glob("envs/*.yaml"))
PACKAGE_OF = {
    "zero_point": "gaiadr3-zeropoint",
    "pydantic_core": "pydantic",
    "yaml": "pyyaml",
}


def pins(environment):
    """Versions by the package's name on PyPI."""
    entries = yaml.safe_load((ROOT / "envs" / f"{environment}.yaml").read_text())
    assert entries["channels"] == ["conda-forge"]
    found = {}
    for entry in entries["dependencies"]:
        for line in entry["pip"] if isinstance(entry, dict) else [entry]:
            name, version = re.fullmatch(r"([\w-]+)==?(\d+\.\d+\.\d+)", line).groups()
            found[name.removesuffix("-base")] = version
    return {name: v for name, v in found.items() if name not in ("python", "pip")}


def rules_of(environment):
    texts = rule_texts()
    return [name for name in texts if f"envs/{environment}.yaml" in texts[name]]


def imported_by(rules):
    """The outside modules that these rules' code names, inside functions too."""
    scripts = [ROOT / "scripts" / f"{name}.py" for name in rules]
    files = {file for script in scripts for file in dependencies(script)}
    files |= {ROOT / "scripts/_log.py", ROOT / "src/firstrung/__init__.py"}
    modules = set()
    for node in (n for file in files for n in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    ours = {"firstrung", "_log", *sys.stdlib_module_names}
    return {module for module in modules if module.split(".")[0] not in ours}


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_versions_are_those_of_pyproject(environment):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lines = project["tool"]["uv"]["constraint-dependencies"]
    constraints = dict(line.split("==") for line in lines)
    listed = pins(environment)
    assert listed == {name: constraints.get(name) for name in listed}


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_an_environment_holds_just_what_its_rules_import(environment):
    names = {module.split(".")[0] for module in imported_by(rules_of(environment))}
    assert set(pins(environment)) == {PACKAGE_OF.get(name, name) for name in names}


@pytest.fixture(scope="module")
def conda_options(kept):
    return "--sdm", "conda", "--conda-prefix", kept / "conda"


@pytest.mark.services
def test_each_environment_imports_all_that_its_rules_need(tmp_path, conda_options):
    """By `shell:`, as `script:` lends a job what Snakemake's own environment has."""
    for name in ENVIRONMENTS:
        modules = [*sorted(imported_by(rules_of(name))), *rules_of(name)]
        (tmp_path / f"check_{name}.py").write_text(
            f"import sys; sys.path += {[str(ROOT / 'scripts'), str(ROOT / 'src')]}\n"
            f"import importlib.util, {', '.join(modules)}\n"
            "assert sys.flags.no_user_site\n"
            "assert not importlib.util.find_spec('snakemake')\n"
        )
    (tmp_path / "Snakefile").write_text(
        "".join(
            f"rule {name}:\n  conda: '{ROOT}/envs/{name}.yaml'\n"
            f"  output: touch('{name}.done')\n  shell: 'python check_{name}.py'\n"
            for name in ENVIRONMENTS
        )
    )
    start = [sys.executable, "-m", "snakemake", *conda_options, "--cores", "2"]
    call([*start, *ENVIRONMENTS], tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("*.done")) == ENVIRONMENTS


@pytest.mark.services
def test_conda_gives_the_same_numbers(tmp_path, conda_options, default_results):
    assert "Activating conda environment" in snakemake(tmp_path, *conda_options)
    results = tmp_path / "results" / "default"
    assert tables_in(results) == tables_in(default_results)
    for name in tables_in(results):
        ours, plain = numbers_in(results / name), numbers_in(default_results / name)
        assert ours.keys() == plain.keys(), name
        # A galaxy's 56 parameters are searched for, and some are hardly constrained.
        close = 1e-4 if name.parts[0] == "distances" else 1e-6
        for key in plain:
            np.testing.assert_allclose(
                ours[key], plain[key], rtol=close, atol=close, err_msg=f"{name}: {key}"
            )
