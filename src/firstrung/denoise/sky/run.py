"""A whole sky on one machine. The workflow runs the same steps as jobs."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm import tqdm

from firstrung.denoise.learning import stored_prior
from firstrung.denoise.settings import SkyOptions
from firstrung.denoise.sky.catalogue import gather_regions
from firstrung.denoise.sky.inputs import find_tables, stamp
from firstrung.denoise.sky.partition import plan_regions
from firstrung.denoise.sky.region import TALLY, denoise_region
from firstrung.denoise.sky.sorting import sort_tables
from firstrung.errors import FirstrungError, InputError
from firstrung.files import PathLike, check_outputs, to_json
from firstrung.numerics.threads import thread_count
from firstrung.sources import digest


def denoise_sky(
    tables: PathLike | Iterable[PathLike], out: PathLike, **options: Any
) -> pd.DataFrame:
    """De-noise files, or patterns of files, by regions into the new folder `out`.

    It takes `region_stars` and the keywords of `denoise_file`, but those of dust, draws
    and PDFs. If it is stopped, the same call goes on from `<out>.unfinished`.

    Returns:
        A row for each region, with its cells and the number of rows with each flag.
    """
    chosen = SkyOptions(**options)
    paths = find_tables([tables] if isinstance(tables, str | os.PathLike) else tables)
    out = Path(out).resolve()
    if out == Path.cwd():
        raise InputError(f"{out}: is the working folder; name a new one")
    work = out.with_name(f"{out.name}.unfinished")
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out}: exists already; name a new folder")
    check_outputs([], [work / "sorted" / "part"])
    quiet = chosen.replace(progress=False, prior=stored_prior(chosen))

    # A result is named after all that it depends on, so that no outdated one is used.
    method = chosen.model_dump(exclude={"prior", "progress", "region_stars"})
    prior = quiet.prior and quiet.prior.to_dict()
    origin = [method, prior, digest(Path(__file__))]
    stems = [work / "sorted" / _name(origin, stamp(path)) for path in paths]
    counts = {f"{stem}.parquet": f"{stem}.counts.parquet" for stem in stems}
    tasks = {
        Path(counts[part]): ([path], part, counts[part], quiet)
        for path, part in zip(paths, counts, strict=True)
    }
    _finish(sort_tables, tasks, "Reading tables", chosen.progress)

    plan = plan_regions(counts, paths, chosen.region_stars)
    regions = (
        work / "regions" / _name([stem.name for stem in stems], chosen.region_stars)
    )
    folders = {name: regions / name for name in plan.regions}
    largest_first = sorted(plan.regions.items(), key=lambda item: -item[1].rows)
    fits = {folders[n] / TALLY: (one, folders[n], quiet) for n, one in largest_first}
    _finish(denoise_region, fits, "De-noising regions", chosen.progress)

    index = gather_regions(plan, folders, out)
    for own in ("sorted", "regions"):
        shutil.rmtree(work / own)
    with suppress(OSError):  # Something that is not ours is in it.
        work.rmdir()
    return index


def _name(*origin: object) -> str:
    return hashlib.sha256(to_json(origin).encode()).hexdigest()[:24]


def _finish(
    step: Callable[..., None], tasks: dict[Path, Any], title: str, progress: bool
) -> None:
    """Call `step` with the arguments of each task whose last file is still missing."""
    left = [arguments for last, arguments in tasks.items() if not last.exists()]
    cores = thread_count()
    workers = max(min(cores, len(left)), 1)
    # Processes, since a fit spends too long in Python for many threads to share.
    with (
        joblib.parallel_config("loky", inner_max_num_threads=cores // workers),
        warnings.catch_warnings(),
    ):
        # A worker that has grown is renewed between two tasks, which does no harm.
        warnings.filterwarnings("ignore", "A worker stopped while")
        parallel = joblib.Parallel(workers, return_as="generator_unordered")
        shown: dict[str, Any] = {"disable": None if progress else True, "leave": False}
        shown["initial"] = len(tasks) - len(left)
        try:
            done = parallel(joblib.delayed(step)(*arguments) for arguments in left)
            for _ in tqdm(done, title, len(tasks), **shown):
                pass
        except BrokenExecutor:
            raise FirstrungError(
                f"one of {workers} processes was killed, perhaps for lack of memory. "
                "Run again to go on; NUMBA_NUM_THREADS sets the number of processes"
            ) from None
