"""Settings: the remote services. A change here repeats the download concerned."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from firstrung.settings import Mas, Section

Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
ESA = "https://gea.esac.esa.int/tap-server/tap"
ARI = "https://gaia.ari.uni-heidelberg.de/tap"


class Service(Section):
    url: Url
    """The endpoint."""
    timeout: PositiveFloat = 300
    """Seconds of silence after which a request is given up."""
    attempts: PositiveInt = 4
    """How often a request is made before the job fails; twice as often after a 429."""
    pause: float = Field(default=5, ge=0)
    """Seconds before the second attempt; doubled for each further one, up to 600."""


class Tap(Service):
    url: Url = ESA
    """The TAP endpoint: ESA's Gaia archive, or a mirror with the same names."""
    piece_rows: PositiveInt = 500_000
    """The most rows in one query. Without a login, under 50,000 are asked for."""
    job_timeout: PositiveFloat = 14_400
    """Seconds for which one query may queue and run."""
    mirrors: tuple[Url, ...] | None = None
    """Endpoints to try in turn if `url` fails. Default: ARI's, if `url` is ESA's."""
    login: bool | None = None
    """Send `GAIA_USER` and `GAIA_PASSWORD` to `url`. Default: only if it is ESA's."""
    parallel: int = Field(default=4, ge=1, le=5)
    """Queries at a time."""
    sky_pieces: int = Field(default=48, ge=1, le=768)
    """The parts into which the sky is cut at first; an eighth as many with a login."""

    @model_validator(mode="after")
    def _password_is_safe(self) -> Self:
        address = urlsplit(self.url)
        here = address.hostname in ("127.0.0.1", "localhost")
        if self.login and address.scheme != "https" and not here:
            raise ValueError("`login` needs an https url")
        return self

    @property
    def takes_login(self) -> bool:
        return self._is_esa if self.login is None else self.login

    @property
    def _is_esa(self) -> bool:
        return self.url.rstrip("/") == ESA

    def in_turn(self) -> list[Self]:
        """The service, then each mirror. No mirror is sent the password."""
        usual = (ARI,) if self._is_esa else ()
        mirrors = usual if self.mirrors is None else self.mirrors
        return [self, *(self.replace(url=url, login=False) for url in mirrors)]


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
