import ast
import inspect
from pathlib import Path

import pytest
from workflows import ROOT

import firstrung
from firstrung.sources import PACKAGE, dependencies, digest


def parsed_imports(source):
    """The slow, obvious way: Python's own parser."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{source}: a relative import is not followed"
            names = [f"{node.module}.{one.name}" for one in node.names]
        stems = [PACKAGE.parent / name.replace(".", "/") for name in names]
        stems = {
            s for one in stems for s in (one, *one.parents) if PACKAGE in s.parents
        }
        paths = [p for s in stems for p in (s.with_suffix(".py"), s / "__init__.py")]
        yield from filter(Path.is_file, paths)


def test_dependencies_are_those_that_the_parser_finds():
    scripts = list(ROOT.glob("scripts/*.py"))
    direct = {p: set(parsed_imports(p)) for p in [*scripts, *PACKAGE.rglob("*.py")]}
    for script in scripts:
        found = {script}
        while more := set().union(*map(direct.get, found)) - found:
            found |= more
        assert set(dependencies(script)) == found, script


@pytest.mark.parametrize(
    "code",
    [
        "import firstrung\nfirstrung.iterate_dust()",
        "import os, firstrung as fr\nfr.iterate_dust()",
        "import firstrung.errors\nfirstrung.iterate_dust()",
        "from firstrung import (\n    iterate_dust as dust,\n)",
    ],
)
def test_a_public_name_is_followed_to_its_module(tmp_path, code):
    (tmp_path / "script").write_text(code)
    found = dependencies(tmp_path / "script")
    assert Path(inspect.getfile(firstrung.iterate_dust)) in found
    assert PACKAGE / "denoise/__init__.py" in found
    assert PACKAGE / "tip/adopt.py" not in found


def test_the_digest_follows_content_and_not_place(tmp_path):
    texts = {"a": "import firstrung.files", "b": "import firstrung.files", "c": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert digest(tmp_path / "a") == digest(tmp_path / "b") != digest(tmp_path / "c")
    assert PACKAGE / "errors.py" in dependencies(tmp_path / "a")
