"""Settings: the remote services. A change here repeats the download concerned."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from firstrung.settings import Mas, Section

Url = Annotated[str, Field(pattern=r"^https?://\S+$")]


class Service(Section):
    url: Url
    """The endpoint."""
    timeout: PositiveFloat = 300
    """Seconds of silence after which a request is given up."""
    attempts: PositiveInt = 4
    """How often a request is made before the job fails."""
    pause: float = Field(default=5, ge=0)
    """Seconds before the second attempt; doubled before each further one."""


class Tap(Service):
    url: Url = "https://gea.esac.esa.int/tap-server/tap"
    """The TAP endpoint: ESA's Gaia archive, or a mirror with the same names."""
    piece_rows: PositiveInt = 500_000
    """The most rows in one query. Must be less than the service's row limit."""
    job_timeout: PositiveFloat = 14_400
    """Seconds for which one query may queue and run."""


class Xmatch(Service):
    url: Url = "https://cdsxmatch.cds.unistra.fr/xmatch/api/v1/sync"
    """The CDS XMatch endpoint."""
    catalogue: str = "vizier:II/336/apass9"
    """The catalogue to match with."""
    piece_rows: int = Field(default=50_000, gt=0, le=1_000_000)
    """Stars in one upload."""


class Irsa(Service):
    url: Url = "https://irsa.ipac.caltech.edu/cgi-bin/DUST/nph-dust"
    """The endpoint of IRSA's dust service."""
    max_parallax: Mas = Field(default=1.0, gt=0)
    """Each star costs a request, so none with a larger parallax (mas) is asked for."""


class Vizier(Service):
    url: Url = "https://vizier.cds.unistra.fr/viz-bin/votable"
    """VizieR's VOTable endpoint."""
    table: str = "J/ApJ/939/96"
    """The catalogue that holds Table 1 of Li et al. 2022."""
    rows: PositiveInt = 4034
    """How many rows the table must have."""


HARVARD = "https://dataverse.harvard.edu"
SDSS = "https://svn.sdss.org/public/data/sdss/catalogs/dust/trunk/maps/"


class Dataverse(Service):
    url: Url = HARVARD
    """The Dataverse that hosts the dust maps."""
    sfd_mirrors: tuple[Url, ...] | None = None
    """Folders to try for SFD if `url` fails. Default: SDSS's, if `url` is Harvard's."""

    @property
    def sfd_folders(self) -> tuple[str, ...]:
        usual = (SDSS,) if self.url.rstrip("/") == HARVARD else ()
        return usual if self.sfd_mirrors is None else self.sfd_mirrors
