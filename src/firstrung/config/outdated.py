"""Moving results that no longer belong to the config out of the way."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from firstrung.files import PathLike

OUTDATED = "outdated"
_FOLDER_MARK = ".snakemake_timestamp"


def earlier_files(results: PathLike, time: float) -> list[str]:
    """The files of a results folder from before `time`, but for those set aside.

    A folder that a rule has made counts as one file.
    """
    made = {mark.parent for mark in Path(results).rglob(_FOLDER_MARK)}
    return [
        str(path)
        for path in Path(results).rglob("*")
        if not {Path(results, OUTDATED), *made} & {*path.parents}
        and (path in made or not path.is_dir())
        and path.lstat().st_mtime < time
    ]


def set_aside(files: Iterable[PathLike], results: PathLike) -> None:
    """Move each to the same place under outdated/, with a number if that is taken."""
    for file in map(Path, files):
        place = Path(results, OUTDATED, file.relative_to(results))
        numbers = count(2)
        while place.exists() or place.is_symlink():
            place = place.with_name(f"{file.stem}~{next(numbers)}{file.suffix}")
        place.parent.mkdir(parents=True, exist_ok=True)
        file.rename(place)
        with suppress(OSError):  # At the first folder that is not empty.
            for folder in file.parents:
                folder.rmdir()
