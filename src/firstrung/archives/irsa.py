"""Reddening from IRSA's dust service, which takes one position a request."""

import logging
import sqlite3
from contextlib import closing
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np

from firstrung.archives.client import Client
from firstrung.archives.errors import TransientError
from firstrung.archives.pieces import cache_folder
from firstrung.archives.replies import check_is_xml
from firstrung.archives.settings import Irsa
from firstrung.archives.storing import Download
from firstrung.errors import InputError
from firstrung.tables.read import standardise

_log = logging.getLogger(__name__)
_SCHEMA = """CREATE TABLE IF NOT EXISTS reddening_v1 (
    endpoint TEXT, position TEXT, value REAL, error REAL,
    date TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%S+00:00')),
    PRIMARY KEY (endpoint, position))"""


class IrsaClient(Client[Irsa]):
    name = "IRSA dust service"

    def download(self, gaia: Any) -> Download:
        """`reddening` (SFD) and its scatter within 5′, for stars up to `max_parallax`.

        Each answer is stored in a database as it comes. A position for which the
        service has no data gives NaN, and is asked for again the next time.
        """
        stars = standardise(gaia, ["source_id", "ra", "dec", "parallax"], source="gaia")
        stars = stars[stars["parallax"] <= self.service.max_parallax].dropna()
        if stars.empty:
            raise InputError("no Gaia star is within irsa.max_parallax")
        places = stars[["ra", "dec"]].to_numpy()
        positions = [f"{ra:.6f} {dec:+.6f} equ j2000" for ra, dec in places]
        cache = cache_folder() / "irsa.sqlite"
        cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache, timeout=60, isolation_level=None)) as store:
            store.execute("PRAGMA synchronous = OFF")  # Still safe against a kill.
            store.execute(_SCHEMA)
            known = self._stored(store)
            self._fetch([p for p in dict.fromkeys(positions) if p not in known], store)
            known = self._stored(store)
        answers = [known.get(p, (np.nan, np.nan))[:2] for p in positions]
        value, error = np.reshape(answers, (-1, 2)).T
        # The paper met 36 positions without data in 90,000.
        if (lacking := np.isnan(value).sum()) > 0.02 * len(value):
            raise self.error(f"has no data for {lacking:,} of {len(value):,} positions")
        return Download(
            stars[["source_id"]].assign(reddening=value, reddening_error=error),
            self.url,
            {"max_parallax": self.service.max_parallax},
            [known[p][2] for p in positions if p in known],
        )

    def probe(self) -> None:
        if not self.persist(partial(self._ask, "180.000000 +30.000000 equ j2000")):
            raise self.error("has no reddening for a position in the clear sky")

    def _stored(self, store: sqlite3.Connection) -> dict[str, tuple]:
        query = (
            "SELECT position, value, error, date FROM reddening_v1 WHERE endpoint = ?"
        )
        return {row[0]: row[1:] for row in store.execute(query, [self.url])}

    def _fetch(self, positions: list[str], store: sqlite3.Connection) -> None:
        refused = 0
        for number, position in enumerate(positions):
            if number % 1000 == 0:
                _log.info("%s: %d of %d positions", self.name, number, len(positions))
            if answer := self.persist(partial(self._ask, position)):
                store.execute(
                    "REPLACE INTO reddening_v1 (endpoint, position, value, error) "
                    "VALUES (?, ?, ?, ?)",
                    [self.url, position, *answer],
                )
            refused = 0 if answer else refused + 1
            if refused == 100:
                raise self.error("has answered 100 positions in a row with an error")

    def _ask(self, position: str) -> tuple[float, float] | None:
        reply = self.session.get(self.url, params={"locstr": position, "regSize": "2"})
        return read_reddening(reply.content)


def read_reddening(body: bytes) -> tuple[float, float] | None:
    """E(B−V) and its scatter from a reply; None if the reply reports an error.

    These are the SFD values. The "SandF" ones are 0.86 times as large, a factor that
    the extinction coefficients hold already.
    """
    check_is_xml(body, "results")
    try:
        root = ElementTree.fromstring(body)
        if root.get("status") == "error":
            return None
        value, error = (
            float(root.findtext(f".//{tag}", "").replace("(mag)", ""))
            for tag in ("refPixelValueSFD", "stdSFD")
        )
    except (ElementTree.ParseError, ValueError) as fault:
        raise TransientError(f"the reply cannot be read: {fault}") from None
    return (value, error) if np.isfinite(value + error) else None
