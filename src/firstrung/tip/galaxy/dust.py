"""The map of the Milky Way's dust in front of a field."""

from pathlib import Path

from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import SFD, DataverseClient
from firstrung.archives.settings import Dataverse
from firstrung.numerics.sphere import galactic


def fetch_dust_map(ra: float, dec: float) -> Path:
    """The SFD map's hemisphere that holds this place, fetched unless it is in place."""
    southern = bool(galactic([ra], [dec])[1][0] < 0)
    return DataverseClient(Dataverse()).fetch(SFD[southern], data_folder())
