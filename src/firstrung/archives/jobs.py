"""Single queries of one TAP service, as asynchronous jobs, and the login at ESA.

A job is followed by its plain-text phase. pyvo reads the job's whole document, and
rejects some of ESA's.
"""

import html
import logging
import os
import re
import time
from contextlib import suppress

import pandas as pd

from firstrung.archives.client import Client, summary
from firstrung.archives.errors import (
    RowLimitError,
    ServiceError,
    TimeLimitError,
    TransientError,
)
from firstrung.archives.replies import read_votable
from firstrung.archives.settings import Tap
from firstrung.errors import InputError

_log = logging.getLogger(__name__)
_UNDER_WAY = ("PENDING", "QUEUED", "EXECUTING", "HELD", "SUSPENDED", "UNKNOWN")
_ENDED = ("COMPLETED", "ERROR", "ABORTED", "ARCHIVED")
_TOO_LONG = re.compile(r"time.?out|timed out|execution (time|duration)", re.IGNORECASE)
_LATE = 50  # Seconds of running after which any failure is put down to the limit.
_VARIABLES = {"username": "GAIA_USER", "password": "GAIA_PASSWORD"}


class TapJobs(Client[Tap]):
    name = "Gaia TAP service"

    @property
    def has_account(self) -> bool:
        """Whether there is a login that is meant for this service."""
        return self.service.takes_login and any(map(os.getenv, _VARIABLES.values()))

    def log_in(self) -> None:
        """If there is an account. A wrong one is an `InputError`, for no mirror."""
        if not self.has_account:
            return
        if not all(map(os.getenv, _VARIABLES.values())):
            raise InputError("set both GAIA_USER and GAIA_PASSWORD, or neither")
        self.persist(self._log_in)
        _log.info("%s: logged in", self.name)

    def _log_in(self) -> None:
        address = f"{self.url.rstrip('/').rpartition('/')[0]}/login"
        form = {field: os.environ[name] for field, name in _VARIABLES.items()}
        # A redirect could take the password elsewhere, and a reply could quote it.
        try:
            self.session.post(address, form, allow_redirects=False)
        except ServiceError as error:
            if error.status in (401, 403):
                raise InputError(
                    f"{address} does not accept GAIA_USER and GAIA_PASSWORD; correct "
                    "them, or unset both to ask anonymously"
                ) from None
            cause = f"HTTP {error.status}" if error.status else error
            raise type(error)(f"the login failed: {cause}") from None
        if not {"SESSION", "JSESSIONID"} & set(self.session.cookies.keys()):
            raise TransientError("the login opened no session")

    def run(self, adql: str, columns: list[str], most_rows: int) -> pd.DataFrame:
        """The `columns` of a query's result, the first of which holds integers."""
        _log.info("%s: %s", self.name, adql)

        def attempt() -> pd.DataFrame:
            try:
                return self._job(adql, columns, most_rows)
            except ServiceError as error:
                # A service that restarts forgets its jobs and its logins.
                if error.status == 401 and self.has_account:
                    self._retried(self._log_in)
                elif error.status != 404:
                    raise
                raise TransientError(str(error)) from None

        return self.persist(attempt)

    def rows(self, adql: str, columns: list[str], count: int) -> pd.DataFrame:
        """As `run`, for a result of known length: ESA truncates without a word."""
        table = self.run(adql, columns, count)
        if len(table) != count:
            cause = f"the reply has {len(table):,} rows, not {count:,}"
            raise self.error(cause, RowLimitError)
        return table

    def _job(self, adql: str, columns: list[str], most_rows: int) -> pd.DataFrame:
        """Each step is retried alone, so a lost reply costs no place in the queue."""
        # One row to spare: some services flag a result that only reaches the limit.
        job = self._retried(lambda: self._submit(adql, most_rows + 1))
        try:
            self._retried(lambda: self._start(job))
            self._wait(job)
            result = f"{job}/results/result"
            return self._retried(
                lambda: _read(self.session.get(result).content, columns)
            )
        finally:
            with suppress(ServiceError):  # An account has little room for results.
                self.session.delete(job, allow_redirects=False)

    def _submit(self, adql: str, most_rows: int) -> str:
        jobs = f"{self.url.rstrip('/')}/async"
        form = {"REQUEST": "doQuery", "LANG": "ADQL", "QUERY": adql}
        reply = self.session.post(
            jobs, form | {"MAXREC": str(most_rows)}, allow_redirects=False
        )
        # Behind a proxy, a service may be wrong about the rest of its own address.
        place = reply.headers.get("Location", "")
        if not (named := re.search(r"/async/([^/?;]+)", place)):
            raise TransientError(f"the reply is no job: {place or summary(reply.text)}")
        return f"{jobs}/{named[1]}"

    def _phase(self, job: str) -> str:
        phase = self.session.get(f"{job}/phase").text.strip()
        if phase not in _UNDER_WAY + _ENDED:
            raise TransientError(f"the reply is no job's phase: {summary(phase)}")
        return phase

    def _start(self, job: str) -> None:
        if self._phase(job) == "PENDING":
            reply = self.session.post(
                f"{job}/phase", {"PHASE": "RUN"}, allow_redirects=False
            )
            if not reply.is_redirect and self._phase(job) == "PENDING":
                raise TransientError("the job does not start")

    def _wait(self, job: str) -> None:
        start = queued = time.monotonic()
        limit = self.service.job_timeout
        while (phase := self._retried(lambda: self._phase(job))) in _UNDER_WAY:
            waited = time.monotonic() - start
            queued = start + waited if phase == "QUEUED" else queued
            if waited > limit:
                raise ServiceError(f"the query timed out after {limit:g} s")
            self.session.sleep(min(0.05 + (self.service.pause + waited) / 5, 60))
        if phase == "COMPLETED":
            return
        if phase == "ABORTED":
            raise TimeLimitError("the query was aborted, as at a time limit")
        document = self._retried(lambda: self.session.get(job).text)
        message = re.search(r"message>(?:<!\[CDATA\[)?(.*?)(\]\]>)?</", document, re.S)
        reason = html.unescape(message[1]) if message else phase
        slow = time.monotonic() - queued > _LATE or _TOO_LONG.search(reason)
        kind = TimeLimitError if slow else TransientError
        raise kind(f"the query failed: {summary(reason)}")


def _read(body: bytes, columns: list[str]) -> pd.DataFrame:
    table = read_votable(body).rename(columns=str.lower)
    if missing := [name for name in columns if name not in table]:
        raise ServiceError(f"the reply has no column {missing[0]}")
    if table[columns[0]].dtype.kind != "i" or table[columns[0]].hasnans:
        raise ServiceError(f"the reply's {columns[0]} is not a column of integers")
    return table[columns]
