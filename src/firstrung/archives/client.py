"""Talking to a remote service: time-outs, bounded retries, and errors that name it."""

import logging
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import requests
import tenacity
import urllib3

from firstrung import __version__
from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.settings import Service

Result = TypeVar("Result")
Settings = TypeVar("Settings", bound=Service)
_log = logging.getLogger(__name__)


class _Session(requests.Session):
    """Gives each request the time-out, and raises for each status that is a failure.

    The errors are not those of requests, so pyvo and astroquery let them through.
    """

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self.timeout = timeout
        # Harvard's Dataverse refuses the name that requests gives itself.
        self.headers["User-Agent"] = f"firstrung/{__version__}"

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = self.timeout
        try:
            response = super().request(*arguments, **options)
            if response.ok:
                return response
            status = f"HTTP {response.status_code} {_summary(response.text)}".strip()
        except requests.Timeout:
            raise TransientError(f"timed out after {self.timeout:g} s") from None
        except requests.RequestException as error:
            raise TransientError(f"the connection failed: {error}") from None
        if response.status_code >= 500 or response.status_code in (408, 429):
            raise TransientError(status)
        # To insist after a 403 is what gets an address banned.
        raise ServiceError(f"refused the request: {status}")


class Client(Generic[Settings]):
    """Asks one service, with the patience that its settings give."""

    name = "File host"

    def __init__(self, service: Settings) -> None:
        self.service, self.url = service, service.url
        self.session = _Session(service.timeout)

    def error(self, cause: object) -> ServiceError:
        return ServiceError(f"{self.name} ({self.url}): {cause}")

    def persist(self, step: Callable[[], Result]) -> Result:
        """Call `step` until it succeeds, fails for good, or has had its attempts."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PASSING),
            stop=tenacity.stop_after_attempt(self.service.attempts),
            wait=tenacity.wait_exponential(self.service.pause),
            before_sleep=self._warn,
            reraise=True,
        )
        try:
            return retrying(step)
        except _PASSING as error:
            raise self.error(
                f"{error}; gave up after {self.service.attempts} attempts"
            ) from None
        except ServiceError as error:
            raise self.error(error) from None

    def _warn(self, state: tenacity.RetryCallState) -> None:
        cause = state.outcome and state.outcome.exception()
        _log.warning(
            "%s: %s; trying again in %g s", self.name, cause, state.upcoming_sleep
        )


# pyvo reads from the raw stream, where a broken connection is an error of urllib3.
_PASSING = (TransientError, urllib3.exceptions.HTTPError)


def _summary(body: str) -> str:
    """The reason in an error page: in a VOTable it follows the query's status."""
    reason = body.partition('value="ERROR"')[2].lstrip(">") or body
    return " ".join(reason.split())[:200]
