"""Writing files whole or not at all, and versioned JSON documents."""

import json
import math
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeGuard

from firstrung.errors import InputError

PathLike = str | os.PathLike[str]


def is_path(value: Any) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def are_paths(value: Any) -> TypeGuard[Sequence[PathLike]]:
    return isinstance(value, list | tuple) and bool(value) and all(map(is_path, value))


def name_of(table: Any, otherwise: str = "table") -> str:
    """What messages call a table, which may be a path, several, or in memory."""
    if are_paths(table):
        return f"{table[0]}" + f" and {len(table) - 1} more" * (len(table) > 1)
    return str(table) if is_path(table) else otherwise


def check_distinct(tables: Iterable[PathLike]) -> None:
    seen = set()
    for table in tables:
        if (place := Path(table).resolve()) in seen:
            raise InputError(f"{table}: is named twice")
        seen.add(place)


def check_outputs(
    inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]
) -> None:
    """Refuse an output that cannot be written, or would replace an input or another."""
    taken = {Path(path).resolve(): "also the input, which" for path in inputs if path}
    for path in (Path(path) for path in outputs if path):
        if path.is_dir():
            raise InputError(f"{path}: is a folder")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"{path}: {folder} is not a folder that can be written to")
        for other, role in taken.items():
            if path.resolve() == other or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"{path}: is {role} would be lost")
        taken[path.resolve()] = "named twice, and one file"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` on success.

    It may be made a file or a folder.
    """
    path = Path(path)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.unlink(missing_ok=True)


def write_text(text: str, path: PathLike) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def to_json(document: Any) -> str:
    """Strict JSON: arrays become lists, and NaN and infinity become null."""
    return json.dumps(_plain(document), indent=2, allow_nan=False)


def write_json(document: Any, path: PathLike) -> None:
    write_text(to_json(document) + "\n", path)


def read_json(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Read a document whose `format` is `kind`, of `format_version` up to `version`."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a {kind} file: {error}") from None
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f"{path}: is not a {kind} file")
    if document.get("format_version") not in range(1, version + 1):
        raise InputError(
            f"{path}: has format version {document.get('format_version')}, and this "
            f"firstrung reads up to {version}; upgrade firstrung"
        )
    return document


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
