"""Asynchronous TAP queries, in counted pieces that stay below the row limit."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

import pandas as pd
from pyvo.dal import AsyncTAPJob, DALQueryError, TAPService

from firstrung.archives.client import Client
from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.pieces import Pieces
from firstrung.archives.replies import read_votable
from firstrung.archives.select import Select
from firstrung.archives.settings import Tap
from firstrung.archives.storing import Download

Result = TypeVar("Result")
_log = logging.getLogger(__name__)
_ENDED = ("COMPLETED", "ERROR", "ABORTED", "ARCHIVED")


class TapClient(Client[Tap]):
    name = "Gaia TAP service"

    def download(self, select: Select) -> Download:
        """Every row of `select`, in the order of `source_id`, with lower-case names."""
        pieces = Pieces()
        parts = list(self._parts(select, range(2**63 - 1), pieces))
        if not parts:
            raise self.error(f"no row answers the query {select.adql()}")
        table = pd.concat(parts).sort_values("source_id", ignore_index=True)
        return Download(table, self.url, select.adql(), pieces.dates)

    def _parts(
        self, select: Select, span: range, pieces: Pieces
    ) -> Iterator[pd.DataFrame]:
        counting = [self.url, select.adql(span, count=True)]
        count = int(
            pieces.get(counting, lambda: self.run(counting[1], ["n"], 1))["n"][0]
        )
        width = span.stop - span.start
        if count > self.service.piece_rows and width > 1:
            # Identifiers follow the sky and crowd as it does, so aim well below.
            shares = min(math.ceil(1.5 * count / self.service.piece_rows), width)
            edges = (span.start + width * i // shares for i in range(shares + 1))
            spans = [range(*ends) for ends in pairwise(edges)]
            parts = [part for s in spans for part in self._parts(select, s, pieces)]
            yield from parts
            if (found := sum(map(len, parts))) != count:
                for stale in [span, *spans]:
                    pieces.forget([self.url, select.adql(stale, count=True)])
                    pieces.forget([self.url, select.adql(stale)])
                raise self.error(
                    f"counted {count:,} rows, but {found:,} in their parts"
                )
        elif count:
            adql = select.adql(span)
            try:
                yield pieces.get(
                    [self.url, adql],
                    lambda: self.run(adql, list(select.columns), count),
                )
            except ServiceError:
                pieces.forget(counting)  # It may be the count that is wrong.
                raise

    def run(self, adql: str, columns: list[str], rows: int) -> pd.DataFrame:
        """Run one job, whose result must have just that many rows.

        Each step is retried by itself, so a lost reply costs no place in the queue.
        """
        _log.info("%s: %s", self.name, adql)
        archive = TAPService(self.url, session=self.session)
        # One row to spare: some services flag a result that only reaches the limit.
        job = self._step(lambda: _submitted(archive, adql, rows + 1))
        try:
            self._step(lambda: _start(job))
            self._wait(job)
            address = job.result_uri or f"{job.url}/results/result"
            return self.persist(
                lambda: _checked(self.session.get(address).content, columns, rows)
            )
        finally:
            with suppress(ServiceError):
                job.delete()

    def _wait(self, job: AsyncTAPJob) -> None:
        start, limit = time.monotonic(), self.service.job_timeout
        while self._step(lambda: _phase(job)) not in _ENDED:
            waited = time.monotonic() - start
            if waited > limit:
                raise self.error(f"the query timed out after {limit:g} s")
            time.sleep(min(0.05 + waited / 5, 60))
        try:
            job.raise_if_error()
        except DALQueryError as error:
            raise self.error(" ".join(str(error).split())) from None

    def _step(self, call: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            try:
                return call()
            except (ValueError, AttributeError) as error:  # From pyvo's XML parser.
                raise TransientError(f"the reply is no job document: {error}") from None

        return self.persist(attempt)


def _phase(job: AsyncTAPJob) -> str:
    # pyvo takes any well-formed page, an HTML one too, for a job without a phase.
    if not (phase := job.phase):
        raise TransientError("the reply is no job document")
    return phase


def _submitted(archive: TAPService, adql: str, most_rows: int) -> AsyncTAPJob:
    job = archive.submit_job(adql, maxrec=most_rows)
    if job.job_id is None:
        raise TransientError("the reply is no job document")
    return job


def _start(job: AsyncTAPJob) -> None:
    if _phase(job) == "PENDING" and _phase(job.run()) == "PENDING":
        raise TransientError("the job does not start")


def _checked(body: bytes, columns: list[str], rows: int) -> pd.DataFrame:
    table = read_votable(body).rename(columns=str.lower)
    if missing := [name for name in columns if name not in table]:
        raise ServiceError(f"the reply has no column {missing[0]}")
    if len(table) != rows:
        raise TransientError(
            f"the reply has {len(table):,} rows, not {rows:,}; if the service "
            "truncates it, lower piece_rows"
        )
    if table[columns[0]].dtype.kind != "i" or table[columns[0]].hasnans:
        raise ServiceError(f"the reply's {columns[0]} is not a column of integers")
    return table[columns]
