"""Crossmatching at CDS, one upload at a time: parallel jobs get an address banned."""

import io
import logging
from functools import partial
from typing import Any

import pandas as pd
from astropy import units
from astroquery.xmatch import XMatchClass

from firstrung.archives.apass import at_apass_epoch, nearest_rows
from firstrung.archives.client import Client
from firstrung.archives.criteria import Match
from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.pieces import Pieces
from firstrung.archives.replies import read_votable
from firstrung.archives.settings import Xmatch
from firstrung.archives.storing import Download
from firstrung.numerics.sphere import angles

# An upload has no types, so a Gaia identifier could come back as a float; and the
# service does not rename a column that collides with the catalogue's.
_ROW, _RA, _DEC = "upload_row", "upload_ra", "upload_dec"
_log = logging.getLogger(__name__)


class _Uploader(XMatchClass):
    def is_table_available(self, table_id: object) -> bool:
        """astroquery would fetch a list of tables, and cache even a broken one."""
        return isinstance(table_id, str)


class XmatchClient(Client[Xmatch]):
    name = "CDS XMatch"

    def download(self, gaia: Any, match: Match) -> Download:
        """`source_id`, `angDist` and the catalogue's columns of each best match."""
        identifiers, vectors, match = at_apass_epoch(gaia, match)
        ra, dec = angles(vectors)
        positions = pd.DataFrame({_ROW: identifiers.index, _RA: ra, _DEC: dec}).dropna()
        catalogue, size = self.service.catalogue, self.service.piece_rows
        parts, pieces = [], Pieces()
        for start in range(0, len(positions), size):
            upload = positions[start : start + size]
            request = [self.url, catalogue, match.radius, _csv(upload)]
            ask = partial(self.persist, partial(self._whole, upload, match.radius))
            parts.append(pieces.get(request, ask))
        matches = pd.concat(parts, ignore_index=True)
        matches.insert(0, "source_id", identifiers.array[matches.pop(_ROW)])
        query = {"catalogue": catalogue, "selection": "best", "stars": len(ra)}
        return Download(matches, self.url, query | dict(match), pieces.dates)

    def probe(self) -> None:
        """Twenty positions, as the service has refused an upload of two."""
        upload = pd.DataFrame({_ROW: range(20), _RA: range(170, 190), _DEC: 30})
        self.persist(partial(self._ask, upload, 120))

    def _whole(self, upload: pd.DataFrame, radius: float) -> pd.DataFrame:
        """Match an upload, and make sure that no match is missing.

        A star without a counterpart is simply absent, so no count shows a truncated
        reply. But those stars, sent again, must again find nothing.
        """
        _log.info("%s: matching %d stars", self.name, len(upload))
        matches = self._ask(upload, radius)
        if matches.empty and len(upload) >= 100:
            raise TransientError(f"none of {len(upload):,} stars was matched")
        absent = upload[~upload[_ROW].isin(matches[_ROW])]
        if len(absent) and len(self._ask(absent, radius)):
            raise TransientError("the reply is truncated: it leaves out some matches")
        return matches

    def _ask(self, upload: pd.DataFrame, radius: float) -> pd.DataFrame:
        client = _Uploader()
        client.URL, client._session = self.url, self.session
        response = client.query_async(
            io.StringIO(_csv(upload)),
            self.service.catalogue,
            radius * units.arcsec,
            colRA1=_RA,
            colDec1=_DEC,
            selection="best",
            cache=False,
        )
        reply = read_votable(response.content)
        if (
            not {_ROW, "angDist"} <= set(reply)
            or not reply[_ROW].isin(upload[_ROW]).all()
        ):
            raise ServiceError("the reply is not a match of the stars that were sent")
        return nearest_rows(reply.astype({_ROW: int}), _ROW, "angDist").drop(
            columns=[_RA, _DEC], errors="ignore"
        )


def _csv(upload: pd.DataFrame) -> str:
    return upload.to_csv(index=False, float_format="%.10f")
