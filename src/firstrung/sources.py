"""Which of the library's files a piece of code depends on.

The workflow reruns a rule, and a kernel is compiled anew, when this digest changes.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

from firstrung import _HOMES

PACKAGE = Path(__file__).resolve().parent
_IMPORT = re.compile(
    r"^[ \t]*(?:from (firstrung[\w.]*) import (\([^)]*\)|.*)|import (.*firstrung.*))",
    re.MULTILINE,
)


def dependencies(source: Path) -> list[Path]:
    """`source` and every library module that it imports, directly or not."""
    found = [source]
    for path in found:
        found.extend(module for module in _imports(path) if module not in found)
    return found


def digest(source: Path) -> str:
    """A hash of the content of `source` and its dependencies."""
    contents = b"".join(path.read_bytes() for path in dependencies(source))
    return hashlib.sha256(contents).hexdigest()[:16]


@cache
def _imports(source: Path) -> list[Path]:
    text = source.read_text(encoding="utf-8")
    names: set[str] = set()
    for parent, members, modules in _IMPORT.findall(text):
        names.update(f"{parent}.{member}" for member in re.findall(r"\w+", members))
        names.update(re.findall(r"\bfirstrung\b[\w.]*", modules))
        if modules or parent == "firstrung":  # Any public name is then within reach.
            public = _HOMES.keys() & re.findall(r"\w+", text)
            names.update(f"firstrung.{_HOMES[name]}" for name in public)
    # To import a module is to run each package above it. The top one only lists names.
    dotted = (name.split(".")[1:] for name in names)
    stems = {"/".join(parts[: n + 1]) for parts in dotted for n in range(len(parts))}
    paths = (PACKAGE / f"{s}{end}" for s in stems for end in (".py", "/__init__.py"))
    return sorted(path for path in paths if path.is_file())
