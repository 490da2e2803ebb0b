"""Talking to a remote service: time-outs, bounded retries, and errors that name it."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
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
_TO_CONNECT = 30  # Seconds. A host that is up accepts at once, however busy it is.
_LONGEST_PAUSE = 600  # Seconds.


class _Session(requests.Session):
    """Gives each request the time-out, and raises for each status that is a failure.

    The errors are not those of requests, so astroquery lets them through. When the
    service asks for a pause, every thread keeps it.
    """

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self.timeout, self.quiet_until = timeout, 0.0
        self.stopping = threading.Event()
        # Harvard's Dataverse refuses the name that requests gives itself.
        self.headers["User-Agent"] = f"firstrung/{__version__}"

    def sleep(self, seconds: float) -> None:
        """Pause, unless another thread sets `stopping`."""
        if seconds > 0 and self.stopping.wait(seconds):
            raise CancelledError

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        self.sleep(self.quiet_until - time.monotonic())
        options["timeout"] = min(self.timeout, _TO_CONNECT), self.timeout
        try:
            response = super().request(*arguments, **options)
            if response.ok:
                return response
            failure = self._failure(response)
        except requests.Timeout:
            raise TransientError("timed out: the host does not answer") from None
        except requests.RequestException as error:
            raise TransientError(f"the connection failed: {error}") from None
        failure.status = response.status_code
        raise failure

    def _failure(self, response: requests.Response) -> ServiceError:
        status = f"HTTP {response.status_code} {summary(response.text)}".strip()
        if response.status_code < 500 and response.status_code not in (408, 429):
            # To insist after a 403 is what gets an address banned.
            return ServiceError(f"refused the request: {status}")
        with suppress(urllib3.exceptions.InvalidHeader):
            asked = response.headers.get("Retry-After", "0")
            pause = urllib3.Retry().parse_retry_after(asked)
            if pause > self.timeout:
                return ServiceError(f"asks for a pause of {pause:.0f} s: {status}")
            self.quiet_until = max(self.quiet_until, time.monotonic() + pause)
        return TransientError(status)


class Client(Generic[Settings]):
    """Asks one service, with the patience that its settings give."""

    name = "File host"

    def __init__(self, service: Settings) -> None:
        self.service, self.url = service, service.url
        self.session = _Session(service.timeout)

    def error(
        self, cause: object, kind: type[ServiceError] = ServiceError
    ) -> ServiceError:
        return kind(f"{self.name} ({self.url}): {cause}")

    def persist(self, step: Callable[[], Result]) -> Result:
        """Call `step` until it succeeds, fails for good, or has had its attempts."""
        try:
            return self._retried(step)
        except ServiceError as error:
            raise self.error(error, type(error)) from None

    def peek(self, url: str) -> None:
        """Raise unless a file starts to arrive from `url`."""

        def step() -> None:
            with self.session.get(url, stream=True) as reply:
                start = reply.raw.read(100, decode_content=True).strip().lower()
            if not start or start.startswith((b"<!doctype html", b"<html")):
                raise TransientError(f"HTTP {reply.status_code}, but no file")

        self.persist(step)

    def _retried(self, step: Callable[[], Result]) -> Result:
        """As `persist`, for a step within a step: the error has no name yet."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PASSING),
            stop=self._has_had_its_attempts,
            wait=tenacity.wait_exponential(self.service.pause, max=_LONGEST_PAUSE),
            sleep=self.session.sleep,
            before_sleep=self._warn,
            reraise=True,
        )
        try:
            return retrying(step)
        except _PASSING as error:
            attempts = retrying.statistics["attempt_number"]
            raise ServiceError(f"{error}; gave up after {attempts} attempts") from None

    def _has_had_its_attempts(self, state: tenacity.RetryCallState) -> bool:
        """A service that is only busy gets twice as many: a queue takes minutes."""
        cause = state.outcome and state.outcome.exception()
        busy = isinstance(cause, ServiceError) and cause.status == 429
        return state.attempt_number >= self.service.attempts * (2 if busy else 1)

    def _warn(self, state: tenacity.RetryCallState) -> None:
        cause = state.outcome and state.outcome.exception()
        _log.warning("%s: %s; trying again", self.name, cause)


# A file is read from the raw stream, where a broken connection is an error of urllib3.
_PASSING = (TransientError, urllib3.exceptions.HTTPError)


def summary(body: str) -> str:
    """The reason in an error page: in a VOTable it follows the query's status."""
    reason = body.partition('value="ERROR"')[2].lstrip(">") or body
    return " ".join(reason.split())[:200]
