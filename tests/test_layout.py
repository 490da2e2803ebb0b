"""The library's folders import in one direction."""

import re

from firstrung.sources import PACKAGE

ORDER = [
    "errors",
    "files",
    "sources",
    "settings",
    "stored",
    "releases",
    "numerics",
    "tables",
    "archives",
    "sample",
    "fitting",
    "branch",
    "tip",
    "xd",
    "denoise",
    "simulate",
    "report",
    "config",
    "commands",
    "cli",
]
APART = {("denoise", "tip"), ("simulate", "tip")}


def test_each_folder_imports_only_from_those_above_it():
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other in re.findall(
            r"^ *(?:from|import) firstrung\.(\w+)", path.read_text(), re.M
        ):
            assert ORDER.index(other) <= ORDER.index(own), f"{path} imports {other}"
            assert (own, other) not in APART, f"{path} imports {other}"
