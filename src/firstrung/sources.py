"""Which of the library's files a piece of code depends on.

The workflow reruns a rule, and a kernel is compiled anew, when this digest changes.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_IMPORT = re.compile(
    r"^[ \t]*(?:from firstrung([\w.]*) import (\([^)]*\)|.*)|import firstrung([\w.]*))",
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
    names = set()
    for parent, members, module in _IMPORT.findall(source.read_text(encoding="utf-8")):
        names.add(parent or module)
        names.update(f"{parent}.{member}" for member in re.findall(r"\w+", members))
    stems = (name[1:].replace(".", "/") for name in sorted(names) if name)
    paths = (
        PACKAGE / f"{stem}{end}" for stem in stems for end in (".py", "/__init__.py")
    )
    return [path for path in paths if path.is_file()]
