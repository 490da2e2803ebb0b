"""The SFD and Bayestar 2015 maps, from Harvard's Dataverse, a mirror, or the user."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from firstrung.archives.bayestar_edition import unlike_2015
from firstrung.archives.client import Client
from firstrung.archives.downloads import data_folder, download
from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.provenance import (
    date_written,
    read_provenance,
    write_provenance,
)
from firstrung.archives.settings import SDSS, Dataverse
from firstrung.errors import InputError
from firstrung.files import PathLike, replacing, write_text

_UNREADABLE = (OSError, ValueError, LookupError, TypeError)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DustMap:
    """`path` is within the data folder, and is where the dustmaps package has it too.

    `listed_as` picks the file from its data set; `open` raises unless a file is whole.
    """

    path: str
    doi: str
    listed_as: Mapping[str, str]
    open: Callable[[Path], object]


def _open_sfd(path: Path) -> object:
    from astropy.io import fits

    with warnings.catch_warnings(action="ignore"):
        image, header = fits.getdata(path, header=True)
    pole = 90 if "_ngp" in path.name else -90
    if (header["CTYPE1"], header["CRVAL2"]) != ("GLON-ZEA", pole):
        raise ValueError("it shows another part of the sky")
    return image[-1, -1]


def _open_bayestar(path: Path) -> object:
    import h5py

    with h5py.File(path) as file:
        if difference := unlike_2015(file):
            raise ValueError(difference)
        return file["samples"][-1]


SFD = [
    DustMap(f"sfd/{name}", "10.7910/DVN/EWCNL5", {"filename": name}, _open_sfd)
    for name in ("SFD_dust_4096_ngp.fits", "SFD_dust_4096_sgp.fits")
]
BAYESTAR = DustMap(
    "bayestar/bayestar2015.h5",
    "10.7910/DVN/40C44C",
    {"contentType": "application/x-hdf"},
    _open_bayestar,
)


def _from_mirror(client: Client, dust_map: DustMap, path: Path) -> None:
    """A mirror lists no checksum, so the file is kept only if it opens as the map."""
    with replacing(path) as scratch:
        download(client, f"{client.url.rstrip('/')}/{path.name}", None, scratch)
        try:
            dust_map.open(scratch)
        except _UNREADABLE:
            raise client.error("what arrived is not the whole map") from None


def _record_of(path: Path) -> Path:
    return path.with_suffix(".provenance.json")


def _record(dust_map: DustMap, path: Path, record: PathLike, endpoint: str) -> None:
    write_provenance(
        path, record, endpoint=endpoint, query=dust_map.doi, date=date_written(path)
    )


class DataverseClient(Client[Dataverse]):
    name = "Dataverse"

    def fetch(self, dust_map: DustMap, folder: Path) -> Path:
        """The map's file under `folder`. One that is in place causes no request."""
        path = (folder / dust_map.path).resolve()
        by_hand = (
            f"Download {path.name} with a browser from https://doi.org/{dust_map.doi}"
            f"{f' or {SDSS}' * (dust_map in SFD)} and save it as {path}"
        )
        if not path.exists():
            try:
                endpoint = self._download(dust_map, path)
            except ServiceError as error:
                raise ServiceError(f"{error}. {by_hand}") from None
            _record(dust_map, path, _record_of(path), endpoint)
        try:
            dust_map.open(path)
        except _UNREADABLE as error:
            raise InputError(
                f"{path}: is not the whole map: {error}. {by_hand}"
            ) from None
        return path

    def link(self, dust_map: DustMap, link: PathLike, provenance: PathLike) -> None:
        """Fetch a map, and point `link` at it: it is too large to copy."""
        path = self.fetch(dust_map, data_folder())
        with replacing(link) as scratch:
            scratch.symlink_to(path)
        # The map may have come in an earlier run, or have been replaced since.
        kept = read_provenance(_record_of(path)) if _record_of(path).exists() else None
        if kept and (kept.date, kept.bytes) == (
            date_written(path),
            path.stat().st_size,
        ):
            write_text(_record_of(path).read_text(), provenance)
        else:
            _record(dust_map, path, provenance, "none: the file was in place")

    def probe(self, dust_map: DustMap) -> None:
        self.peek(self.persist(lambda: self._listed(dust_map))[0])

    def _download(self, dust_map: DustMap, path: Path) -> str:
        """From the Dataverse, or else from a mirror. Returns who answered."""
        try:
            url, md5 = self.persist(lambda: self._listed(dust_map))
            download(self, url, f"md5:{md5}", path)
            return self.url
        except ServiceError as error:
            failures = [str(error)]
        for folder in self.service.sfd_folders if dust_map in SFD else ():
            _log.warning("%s; trying %s", failures[-1], folder)
            try:
                _from_mirror(Client(self.service.replace(url=folder)), dust_map, path)
                return folder
            except ServiceError as error:
                failures.append(str(error))
        raise ServiceError(". ".join(failures))

    def _listed(self, dust_map: DustMap) -> tuple[str, str]:
        reply = self.session.get(
            f"{self.url}/api/datasets/:persistentId",
            params={"persistentId": f"doi:{dust_map.doi}"},
        )
        try:
            for entry in reply.json()["data"]["latestVersion"]["files"]:
                if dust_map.listed_as.items() <= (file := entry["dataFile"]).items():
                    number = int(file["id"])
                    return f"{self.url}/api/access/datafile/{number}", file["md5"]
        except (ValueError, KeyError, TypeError):
            raise TransientError(
                f"HTTP {reply.status_code}, but no list of files"
            ) from None
        raise ServiceError(f"doi:{dust_map.doi} does not list the map")
