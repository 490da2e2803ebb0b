import ast

from workflows import ROOT

from firstrung.sources import PACKAGE, dependencies, digest


def parsed_imports(source):
    """The slow, obvious way: Python's own parser."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{source}: a relative import is not followed"
            assert node.module != "firstrung", f"{source}: name the module"
            names = [node.module, *(f"{node.module}.{one.name}" for one in node.names)]
        stems = [PACKAGE.parent / name.replace(".", "/") for name in names]
        paths = [p for s in stems for p in (s.with_suffix(".py"), s / "__init__.py")]
        yield from (p for p in paths if p.is_relative_to(PACKAGE) and p.is_file())


def test_dependencies_are_those_that_the_parser_finds():
    scripts = list(ROOT.glob("scripts/*.py"))
    direct = {p: set(parsed_imports(p)) for p in [*scripts, *PACKAGE.rglob("*.py")]}
    for script in scripts:
        found = {script}
        while more := set().union(*map(direct.get, found)) - found:
            found |= more
        assert set(dependencies(script)) == found, script


def test_no_code_hides_in_a_subpackages_init():
    for source in PACKAGE.glob("*/__init__.py"):
        assert len(ast.parse(source.read_bytes()).body) <= 1, source


def test_the_digest_follows_content_and_not_place(tmp_path):
    texts = {"a": "import firstrung.files", "b": "import firstrung.files", "c": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert digest(tmp_path / "a") == digest(tmp_path / "b") != digest(tmp_path / "c")
    assert PACKAGE / "errors.py" in dependencies(tmp_path / "a")
