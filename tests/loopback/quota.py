"""ESA's rules for an anonymous user, and what a query would cost in its database.

The row limit and the minute are ESA's. The speeds are guesses on the slow side, from
reports that 150,000 joined rows took up to 84 s. No time is spent: a job that would
take too long is aborted at once.
"""

import re
import time
from collections import deque
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from firstrung.numerics.sphere import angles, galactic

SOURCES = 1.8e9
JOINED_PER_SECOND = 1800


@cache
def sources_before():
    """Gaia's sources up to each identifier: a disc, a bulge and the LMC."""
    import healpy

    pixels = np.arange(12 * 64**2)
    lon, lat = galactic(*healpy.pix2ang(64, pixels, nest=True, lonlat=True))
    inward = np.exp(-((((lon + 180) % 360 - 180) / 40) ** 2))
    cloud = np.exp(-(((lon - 280.5) * 0.84) ** 2 + (lat + 32.9) ** 2) / 18)
    density = 2500 + 1.2e5 * np.exp(-abs(lat) / 7) * (1 + 6 * inward) + 4e5 * cloud
    return (pixels + 1.0) * 2**47, SOURCES * density.cumsum() / density.sum()


def gaia_identifiers(stars):
    """Identifiers that tell the position, as Gaia's do."""
    import healpy

    pixels = healpy.ang2pix(4096, stars["ra"], stars["dec"], nest=True, lonlat=True)
    return (np.asarray(pixels) << 35) + np.arange(len(stars))


def as_in_gaia(gaia, synthetic):
    """The tables with such identifiers, and with faint stars all over the sky."""
    rng = np.random.default_rng(0)
    ra, dec = angles(rng.normal(size=(6000, 3)))
    faint = gaia.sample(len(ra), replace=True, random_state=rng).assign(
        source_id=-1, ra=ra, dec=dec, b=galactic(ra, dec)[1]
    )
    faint["phot_g_mean_mag"] = np.float32(19)
    gaia = pd.concat([gaia, faint], ignore_index=True)
    new = pd.Series(gaia_identifiers(gaia), gaia["source_id"])
    return (
        gaia.assign(source_id=new.array).sort_values("source_id", ignore_index=True),
        synthetic.assign(source_id=new.drop(-1)[synthetic["source_id"]].array),
    )


@dataclass
class Quota:
    """`burst` requests in a second earn a pause. `spent` sums the jobs' seconds."""

    rows: int = 50_000
    seconds: float = 60
    scanned_per_second: float = 50_000
    burst: int = 10**6
    spent: float = 0
    recent: deque = field(default_factory=deque)
    closed_until: float = 0

    def refuses_now(self):
        now = time.monotonic()
        self.recent.append(now)
        while self.recent[0] < now - 1:
            self.recent.popleft()
        if len(self.recent) > self.burst and now >= self.closed_until:
            self.closed_until = now + 1
            self.recent.clear()
        return now < self.closed_until

    def aborts(self, query, tgas, logged_in):
        """`tgas` are the sorted identifiers of that table."""
        span = re.search(r"source_id BETWEEN (\d+) AND (\d+)", query)
        span = [*map(int, span.groups())] if span else [0, 2**63 - 1]
        if "tgas_source" in query:
            seconds = np.diff(np.searchsorted(tgas, span))[0] / JOINED_PER_SECOND
        elif re.search("phot_g_mean_mag [<>]", query):  # It would go by magnitude.
            seconds = np.inf
        else:
            scanned = np.diff(np.interp(np.array(span, float), *sources_before()))[0]
            seconds = scanned / self.scanned_per_second
        if "TOP" in query and " WHERE " in query and " + 0 " not in query:
            seconds = 0  # The first rows of a range are all that is read.
        limit = 7200 if logged_in else self.seconds
        self.spent += min(seconds, limit)
        return seconds > limit
