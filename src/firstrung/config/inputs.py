"""The user's own files: the configs, and the files that they name."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import yaml

from firstrung.config.outdated import OUTDATED
from firstrung.errors import InputError
from firstrung.files import PathLike, write_text


def refuse_repeated_keys(config: PathLike) -> None:
    """YAML would keep the last of them, and drop the others without a word."""

    def check(node: yaml.Node) -> None:
        if isinstance(node, yaml.SequenceNode):
            for item in node.value:
                check(item)
        elif isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                name, line = str(key.value), key.start_mark.line + 1
                if name in lines:
                    raise InputError(
                        f"{config}: `{name}` stands twice, on lines {lines[name]} and "
                        f"{line}; put its settings in one place"
                    )
                lines[name] = line
                check(value)

    with suppress(yaml.YAMLError):  # Snakemake has read it, so it is JSON with tabs.
        check(yaml.compose(Path(config).read_bytes(), yaml.SafeLoader))


def check_input(path: str, results: Path) -> None:
    """Refuse a file that is missing, or that a run into `results` might replace."""
    file = Path(path)
    # As it is named, and with links followed.
    for full in (os.path.abspath, os.path.realpath):
        place, folder = Path(full(file)), Path(full(results))
        if place.is_relative_to(folder) and not place.is_relative_to(folder / OUTDATED):
            raise InputError(
                f"{path} is in {results}, where this run replaces its outputs; copy "
                "it elsewhere, or give the run another `name`"
            )
    if not file.is_file():
        raise InputError(f"{path}: {'is not a' if file.exists() else 'no such'} file")
    if not os.access(file, os.R_OK):
        raise InputError(f"{path}: may not be read")


def checksum(path: PathLike, cache: Path) -> str:
    """A file's SHA-256, kept in the folder `cache` while the file is untouched.

    That is judged by its change time too, which no copy or `touch` can set back.
    """
    file = Path(path).resolve()
    status = file.stat()
    state = file, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    entry = cache / hashlib.sha256(ascii(state).encode()).hexdigest()
    if not entry.exists():
        with file.open("rb") as stream:
            write_text(hashlib.file_digest(stream, "sha256").hexdigest(), entry)
    return entry.read_text()
