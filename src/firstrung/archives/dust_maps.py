"""The SFD and Bayestar 2015 maps, from Harvard's Dataverse or put in place by hand."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from firstrung.archives.client import Client
from firstrung.archives.downloads import data_folder, download
from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.provenance import date_written, write_provenance
from firstrung.archives.settings import Dataverse
from firstrung.errors import InputError
from firstrung.files import PathLike, replacing

_SFD_MIRROR = "https://svn.sdss.org/public/data/sdss/catalogs/dust/trunk/maps/"


@dataclass(frozen=True)
class DustMap:
    """`path` is within the data folder, and is where the dustmaps package has it too.

    `listed_as` picks the file from its data set; `open` raises unless a file is whole.
    """

    path: str
    doi: str
    listed_as: Mapping[str, str]
    open: Callable[[Path], object]
    mirror: str = ""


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
        # Later maps have other bins, and other units than the paper's coefficients.
        if (bins := len(file["pixel_info"].attrs["DM_bin_edges"])) != 31:
            raise ValueError(f"it has {bins} distance bins, where the 2015 map has 31")
        return file["samples"][-1]


SFD = [
    DustMap(
        f"sfd/{name}", "10.7910/DVN/EWCNL5", {"filename": name}, _open_sfd, _SFD_MIRROR
    )
    for name in ("SFD_dust_4096_ngp.fits", "SFD_dust_4096_sgp.fits")
]
BAYESTAR = DustMap(
    "bayestar/bayestar2015.h5",
    "10.7910/DVN/40C44C",
    {"contentType": "application/x-hdf"},
    _open_bayestar,
)


class DataverseClient(Client[Dataverse]):
    name = "Dataverse"

    def fetch(self, dust_map: DustMap, folder: Path) -> Path:
        """The map's file under `folder`. One that is in place causes no request."""
        path = (folder / dust_map.path).resolve()
        by_hand = (
            f"Download {path.name} with a browser from https://doi.org/{dust_map.doi}"
            f"{dust_map.mirror and f' or {dust_map.mirror}'} and save it as {path}"
        )
        if not path.exists():
            try:
                number, md5 = self.persist(lambda: self._listed(dust_map))
                url = f"{self.url}/api/access/datafile/{number}"
                download(self, url, f"md5:{md5}", path)
            except ServiceError as error:
                raise ServiceError(f"{error}. {by_hand}") from None
        try:
            dust_map.open(path)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{path}: is not the whole map: {error}. {by_hand}"
            ) from None
        return path

    def link(self, dust_map: DustMap, link: PathLike, provenance: PathLike) -> None:
        """Fetch a map, and point `link` at it: it is too large to copy."""
        path = self.fetch(dust_map, data_folder())
        with replacing(link) as scratch:
            scratch.symlink_to(path)
        write_provenance(
            path,
            provenance,
            endpoint=self.url,
            query=dust_map.doi,
            date=date_written(path),
        )

    def _listed(self, dust_map: DustMap) -> tuple[int, str]:
        reply = self.session.get(
            f"{self.url}/api/datasets/:persistentId",
            params={"persistentId": f"doi:{dust_map.doi}"},
        )
        try:
            for entry in reply.json()["data"]["latestVersion"]["files"]:
                if dust_map.listed_as.items() <= (file := entry["dataFile"]).items():
                    return int(file["id"]), file["md5"]
        except (ValueError, KeyError, TypeError):
            raise TransientError(
                f"HTTP {reply.status_code}, but no list of files"
            ) from None
        raise ServiceError(f"doi:{dust_map.doi} does not list the map")
