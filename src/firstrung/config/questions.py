"""One tiny question for each service that a config needs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import TypeVar

from firstrung.archives.client import Client
from firstrung.archives.datasets import DATASETS, LI2023_GIANTS, fetch_dataset
from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import BAYESTAR, SFD, DataverseClient, DustMap
from firstrung.archives.irsa import IrsaClient
from firstrung.archives.jobs import TapJobs
from firstrung.archives.select import Select
from firstrung.archives.settings import Dataverse, Service, Tap
from firstrung.archives.spans import PIXEL
from firstrung.archives.vizier import VizierClient
from firstrung.archives.xmatch import XmatchClient
from firstrung.config.giants import Giants
from firstrung.config.settings import Settings
from firstrung.files import check_outputs

Remote = TypeVar("Remote", bound=Service)


@dataclass(frozen=True)
class Question:
    """`ask` raises unless `source` can supply `need`. One good source is enough.

    `settings` tell apart the needs of one name, such as those of two scenarios.
    """

    need: str
    source: str
    ask: Callable[[], object] = field(compare=False)
    settings: str = ""


def questions(runs: Iterable[Settings]) -> list[Question]:
    _logged_in.cache_clear()
    return list(dict.fromkeys(one for run in runs for one in _of_run(run)))


def _of_run(run: Settings) -> Iterator[Question]:
    giants, tgas = run.giants, run.tgas
    if giants.source == "archives":
        yield from _of_raw_stars(giants)
    elif giants.source == "li2022":
        vizier = VizierClient(_brief(giants.vizier))
        yield Question(giants.vizier.table, vizier.url, vizier.probe, vizier.url)
    elif giants.source == "li2023":
        yield _of_dataset(LI2023_GIANTS)
    if tgas.source == "archives" and run.denoise.enabled:
        yield from _of_table("TGAS and 2MASS", tgas.tables.joined(), tgas.tap)
        if not tgas.dust_map:
            yield from _of_map(BAYESTAR, tgas.dataverse)
    for fields in (run.galaxies.chosen.values(), *run.galaxies.by_galaxy.values()):
        yield from (_of_dataset(one.dataset) for one in fields if one.dataset)


def _of_raw_stars(giants: Giants) -> Iterator[Question]:
    files, query = giants.files, giants.query
    band = None if files.photometry else giants.photometry
    matching = band == "apass" and not files.matches
    if not files.gaia and (matching or not files.parallaxes or not files.reddening):
        yield from _of_table("Gaia astrometry", query.astrometry(), giants.tap)
    if band == "synthetic" and not files.synthetic:
        select = query.synthetic_photometry()
        yield from _of_table("Gaia synthetic photometry", select, giants.tap)
    if matching and not files.apass:
        xmatch = XmatchClient(_brief(giants.xmatch))
        yield Question(giants.xmatch.catalogue, xmatch.url, xmatch.probe, xmatch.url)
    if giants.extinction == "irsa" and not files.reddening:
        irsa = IrsaClient(_brief(giants.irsa))
        yield Question("IRSA reddening", irsa.url, irsa.probe, irsa.url)
    elif not files.reddening and not files.sfd:
        for dust_map in SFD:
            yield from _of_map(dust_map, giants.dataverse)


def _of_table(need: str, select: Select, tap: Tap) -> Iterator[Question]:
    def ask(service: Tap) -> None:
        adql = select.by_identifier().adql(range(PIXEL), top=5)
        _logged_in(service)().run(adql, list(select.columns), 5)

    for service in _brief(tap).in_turn():
        _logged_in(service)  # Made here, before there are threads.
        who = "with a login" if TapJobs(service).has_account else "anonymous"
        source = f"{service.url} ({who})"
        yield Question(need, source, partial(ask, service), f"{tap.url} {select}")


@cache
def _logged_in(service: Tap) -> Callable[[], TapJobs]:
    """Threads share one login, so that a wrong password is sent once."""
    jobs, first = TapJobs(service), Lock()
    outcome: Future[TapJobs] = Future()

    def client() -> TapJobs:
        if first.acquire(blocking=False):
            try:
                jobs.log_in()
                outcome.set_result(jobs)
            except Exception as error:
                outcome.set_exception(error)
        return outcome.result()

    return client


def _of_map(dust_map: DustMap, dataverse: Dataverse) -> Iterator[Question]:
    client, path = DataverseClient(_brief(dataverse)), data_folder() / dust_map.path
    if path.exists():
        opened = partial(client.fetch, dust_map, data_folder())
        yield Question(dust_map.path, "in place", opened)
        return
    yield _of_missing(path, client.url, partial(client.probe, dust_map))
    for folder in dataverse.sfd_folders if dust_map in SFD else ():
        mirror = Client(client.service.replace(url=f"{folder.rstrip('/')}/{path.name}"))
        yield _of_missing(path, folder, partial(mirror.peek, mirror.url))


def _of_dataset(name: str) -> Question:
    path = data_folder() / name
    if path.exists() or name not in DATASETS:
        return Question(name, "in place", partial(fetch_dataset, name))
    host = Client(_brief(Service(url=DATASETS[name].url)))
    return _of_missing(path, host.url.split("/")[2], partial(host.peek, host.url))


def _of_missing(path: Path, source: str, probe: Callable[[], object]) -> Question:
    def ask() -> None:
        check_outputs([], [path])
        probe()

    return Question(str(path.relative_to(data_folder())), source, ask)


def _brief(service: Remote) -> Remote:
    """With so little patience that a silent host is given up within the minute."""
    timeout, pause = min(service.timeout, 20), min(service.pause, 2)
    return service.replace(timeout=timeout, pause=pause, attempts=2)
