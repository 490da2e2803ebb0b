"""A whole table from the Gaia archive, in pieces that keep within its quotas.

Without a login, ESA gives a job one minute and 50,000 rows. So the sky is asked for
range by range of `source_id`. Each range is counted, and its rows are accepted only if
they are as many. One that is too slow or too long is cut into smaller ones.
"""

import logging
import math
import sys
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing

import numpy as np
import pandas as pd
from tqdm import tqdm

from firstrung.archives import spans
from firstrung.archives.errors import RowLimitError, ServiceError, TimeLimitError
from firstrung.archives.jobs import TapJobs
from firstrung.archives.pieces import Pieces
from firstrung.archives.select import Select
from firstrung.archives.settings import Tap
from firstrung.archives.storing import Download
from firstrung.errors import InputError

_log = logging.getLogger(__name__)
_ANONYMOUS_ROWS = 49_999
_SAMPLE = 20  # Stars that must show their identifiers to be Gaia's.
# What is kept of a range. It has either rows, or the parts that it was cut into.
_KEPT = ("count", "rows", "parts")


class TapClient:
    """Asks a service and then, if that fails, each of its mirrors."""

    def __init__(self, service: Tap) -> None:
        self.service = service

    def download(self, select: Select) -> Download:
        """Every row of `select`, in the order of `source_id`, with lower-case names.

        All come from one service: a mirror starts afresh.
        """
        harvests = [_Harvest(TapJobs(one), select) for one in self.service.in_turn()]
        failures = []
        for harvest in sorted(harvests, key=lambda one: not one.is_done()):
            try:
                return harvest.download()
            except ServiceError as error:
                _log.warning("%s", error)
                failures.append(str(error))
        advice = ""
        if self.service.takes_login and not harvests[0].jobs.has_account:
            advice = ". A free account may help: set GAIA_USER and GAIA_PASSWORD"
        raise ServiceError(". Then ".join(failures) + advice)


class _Harvest:
    """One query at one service. Every answer and every cut is kept for the next run."""

    def __init__(self, jobs: TapJobs, select: Select) -> None:
        self.jobs, self.select, self.service = jobs, select, jobs.service
        self.pieces = Pieces()
        self.counts: dict[range, int | None] = {}  # Of each range that was visited.

    def is_done(self) -> bool:
        return self.pieces.has(self._key("done"))

    def download(self) -> Download:
        if not self.is_done():
            self.jobs.log_in()
        first = self._first_spans()
        tables, total, done = [], sum(map(len, first)), 0
        # A job's own stderr is its log.
        bar = tqdm(
            desc=f"{self.jobs.url}: {self.select.tables.split()[0]}",
            total=1,
            file=sys.__stderr__,
            disable=None,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        )
        with bar, closing(self._answers(first)) as answers:
            for span, rows in answers:
                tables += [rows] if len(rows) else []
                done += len(span)
                bar.update(done / total - bar.n)
                _log.info("%d rows more; %.1f%% done", len(rows), 100 * done / total)
        if not tables:
            raise InputError(f"no row answers the query {self.select.adql()}")
        table = pd.concat(tables).sort_values("source_id", ignore_index=True)
        self._check_counts(table["source_id"].to_numpy())
        self.pieces.keep(self._key("done"), pd.DataFrame({"rows": [len(table)]}))
        return Download(table, self.jobs.url, self.select.adql(), self.pieces.dates)

    def _first_spans(self) -> list[range]:
        if kept := self._kept_spans(self._key("first")):
            return kept
        if self.pieces.has(self._key("count")):  # Downloads of 0.1.0 start with it.
            return [spans.EVERY]
        parts = math.ceil(self.service.sky_pieces / (8 if self.jobs.has_account else 1))
        first = spans.sky_spans(parts, self.select.min_latitude)
        if (gap := spans.left_out(first)) and not self._follows_the_sky(gap):
            _log.warning(
                "source_id does not tell the position, so every range is asked"
            )
            first = spans.sky_spans(parts)
        return self._keep_spans(self._key("first"), first)

    def _follows_the_sky(self, gap: range) -> bool:
        """Whether some stars that would be left out lie where they are taken to."""
        if (positions := self.select.positions) is None:
            return False
        try:
            stars = self._sample(positions, gap)
        except TimeLimitError:  # A database may read all of a range for its first rows.
            stars = self._sample(positions, gap[: spans.PIXEL])
        return len(stars) > 0 and spans.lie_in_their_pixels(stars)

    def _sample(self, select: Select, span: range) -> pd.DataFrame:
        adql = select.adql(span, top=_SAMPLE)
        return self.pieces.get(
            [self.jobs.url, adql],
            lambda: self.jobs.run(adql, list(select.columns), _SAMPLE),
        )

    def _answers(
        self, first: list[range]
    ) -> Generator[tuple[range, pd.DataFrame], None, None]:
        """A range's parts go first, so a service that can finish nothing shows soon."""
        waiting = first[::-1]
        running: dict[Future, range] = {}
        with ThreadPoolExecutor(self.service.parallel) as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < self.service.parallel:
                        span = waiting.pop()
                        running[pool.submit(self._visit, span)] = span
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        span, answer = running.pop(future), future.result()
                        if isinstance(answer, list):
                            waiting += answer[::-1]
                        else:
                            yield span, answer
            finally:
                self.jobs.session.stopping.set()

    def _visit(self, span: range) -> pd.DataFrame | list[range]:
        """The rows of a range, or else its parts."""
        counted = self.pieces.find(self._key("count", span))
        self.counts[span] = None if counted is None else int(counted["n"][0])
        if parts := self._kept_spans(self._key("parts", span)):
            return parts
        try:
            return self._ask(span)
        except TimeLimitError as error:
            if len(span) <= spans.PIXEL:
                raise ServiceError(f"{error}, for a mere 0.2 square degrees") from None
            _log.info("%s", error)
        except RowLimitError as error:
            if self.counts[span] in (None, 1) or len(span) == 1:
                self._forget(span)  # It may be the count that is wrong.
                raise
            _log.info("%s", error)
        return self._cut(span, 4)

    def _ask(self, span: range) -> pd.DataFrame | list[range]:
        asked = self.select.by_identifier()
        counted = self.pieces.get(
            self._key("count", span),
            lambda: self.jobs.rows(asked.adql(span, count=True), ["n"], 1),
        )
        self.counts[span] = count = int(counted["n"][0])
        key, most = self._key("rows", span), self.service.piece_rows
        if count <= most and not self.jobs.has_account:
            most = _ANONYMOUS_ROWS
        if count > most and len(span) > 1 and not self.pieces.has(key):
            # Identifiers follow the sky and crowd as it does, so aim well below.
            return self._cut(span, math.ceil(1.5 * count / most))
        if not count:
            return pd.DataFrame()
        return self.pieces.get(
            key, lambda: self.jobs.rows(asked.adql(span), list(asked.columns), count)
        )

    def _check_counts(self, identifiers: np.ndarray) -> None:
        """The parts of a range that was counted must add up to it."""
        for span, count in self.counts.items():
            start, stop = np.searchsorted(identifiers, [span.start, span.stop])
            if count not in (None, stop - start):
                self._forget(span)
                raise self.jobs.error(
                    f"counted {count:,} rows, but {stop - start:,} in their parts"
                )

    def _cut(self, span: range, shares: int) -> list[range]:
        return self._keep_spans(self._key("parts", span), spans.cut(span, shares))

    def _forget(self, span: range) -> None:
        for part in [one for one in list(self.counts) if one.start in span]:
            for what in _KEPT if part.stop <= span.stop else ():
                self.pieces.forget(self._key(what, part))

    def _key(self, what: str, span: range = spans.EVERY) -> list[str]:
        request = [self.jobs.url, self.select.adql(span, count=what == "count")]
        return request if what in ("count", "rows") else [*request, what]

    def _keep_spans(self, key: list[str], parts: list[range]) -> list[range]:
        ends = [(part.start, part.stop) for part in parts]
        self.pieces.keep(key, pd.DataFrame(ends, columns=["start", "stop"]))
        return parts

    def _kept_spans(self, key: list[str]) -> list[range]:
        ends = self.pieces.find(key)
        return [] if ends is None else list(map(range, ends["start"], ends["stop"]))
