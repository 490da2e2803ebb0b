"""Reddening along each star's line of sight, from a Bayestar map through dustmaps."""

import io
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import healpy
import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord

from firstrung.archives.bayestar_edition import unlike_2015
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.numerics.sphere import galactic
from firstrung.numerics.threads import thread_map

with warnings.catch_warnings():
    # dustmaps asks for a file in the home folder, which a named map does not need.
    warnings.filterwarnings("ignore", "Configuration file not found")
    from dustmaps.bayestar import BayestarQuery

_CHUNK = 32_768  # dustmaps holds several copies of every sample of every star.


@dataclass(frozen=True)
class SightLines:
    """Galactic positions (degrees) of those `rows`, of `size`, that have one."""

    size: int
    rows: np.ndarray
    longitude: np.ndarray
    latitude: np.ndarray

    @classmethod
    def towards(cls, ra: np.ndarray, dec: np.ndarray) -> Self:
        """Neighbours on the sky are put together, as they are in the map's memory."""
        rows = np.flatnonzero(np.isfinite(ra) & (np.abs(dec) <= 90))
        longitude, latitude = galactic(ra[rows], dec[rows])
        pixels = healpy.ang2pix(1024, longitude, latitude, nest=True, lonlat=True)
        order = np.argsort(pixels)
        return cls(ra.size, rows[order], longitude[order], latitude[order])


@dataclass(frozen=True)
class DustMap:
    """`unlike_2015` says how it differs from the map whose extinction is known."""

    path: Path
    query: Any
    simulated: bool
    unlike_2015: str

    def reddening(self, lines: SightLines, distance: np.ndarray) -> np.ndarray:
        """The map's median E(B-V) at each `distance` (pc). NaN outside the map."""
        result = np.full(lines.size, np.nan)

        def fill(start: int) -> None:
            part = slice(start, start + _CHUNK)
            rows = lines.rows[part]
            places = SkyCoord(
                lines.longitude[part] * units.deg,
                lines.latitude[part] * units.deg,
                distance[rows] * units.pc,
                frame="galactic",
            )
            result[rows] = self.query(places, mode="median")

        thread_map(fill, range(0, lines.rows.size, _CHUNK))
        return result


def read_dust_map(path: PathLike) -> DustMap:
    """Load all of a Bayestar HDF5 file: fewer samples would change the median."""
    try:
        with redirect_stdout(io.StringIO()):  # It prints its own timings.
            query = BayestarQuery(map_fname=path, version="bayestar2015")
        with h5py.File(path) as file:
            simulated = bool(file.attrs.get("simulated"))
            return DustMap(Path(path), query, simulated, unlike_2015(file))
    except (OSError, KeyError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"{path}: cannot be read as a Bayestar map: {reason}"
        ) from None
