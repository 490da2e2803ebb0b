"""Stand-ins on loopback for the archives, built to their documented contracts.

One server answers as a TAP service (which runs the ADQL in SQLite), CDS XMatch, IRSA,
VizieR, a Dataverse and a host of plain files. It can be told to fail as they do.
"""

import email
import hashlib
import io
import json
import re
import sqlite3
import threading
from collections import ChainMap
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
from astropy import units
from astropy.coordinates import SkyCoord

from firstrung.numerics.sphere import galactic
from firstrung.simulate.sfd import true_reddening

DATATYPES = {"int64": "long", "int8": "short", "float64": "double", "float32": "float"}
FAULTS = ("html", "empty", "cut off", "hung up", "202", "403", "503", "time-out")
JOB = """<?xml version="1.0"?>
<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" version="1.1"
  xmlns:xlink="http://www.w3.org/1999/xlink">
<uws:jobId>{number}</uws:jobId><uws:phase>{phase}</uws:phase>
<uws:results><uws:result id="result" xlink:href="{number}/results/result"/>
</uws:results>{error}</uws:job>"""
DUST = """<?xml version="1.0"?>
<results status="ok"><result><desc>E(B-V) Reddening</desc><statistics>
<refPixelValueSandF> {recalibrated:.4f} (mag) </refPixelValueSandF>
<refPixelValueSFD> {value:.4f} (mag) </refPixelValueSFD>
<stdSandF> 0.0009 (mag) </stdSandF><stdSFD> 0.0010 (mag) </stdSFD>
</statistics></result></results>"""


def votable(table, *, overflow=False, capitals=""):
    """`capitals` says which of each field's "ID" and "name" are in upper case."""
    fields, cells = [], []
    for name, column in table.items():
        kind = DATATYPES.get(str(column.dtype).lower(), 'char" arraysize="*')
        label = quoteattr(name.upper() if "name" in capitals else name)
        extra = f' ID="{name.upper()}"' if "ID" in capitals else ""
        fields.append(f'<FIELD name={label}{extra} datatype="{kind}"/>')
        values = column.astype(object).where(column.notna(), "")
        cells.append([escape(str(value)) for value in values])
    rows = "".join(
        f"<TR><TD>{'</TD><TD>'.join(row)}</TD></TR>\n"
        for row in zip(*cells, strict=True)
    )
    flag = '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' if overflow else ""
    return (
        '<?xml version="1.0"?>\n'
        '<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">'
        '<RESOURCE type="results"><INFO name="QUERY_STATUS" value="OK"/>'
        f"<TABLE>{''.join(fields)}<DATA><TABLEDATA>{rows}</TABLEDATA></DATA></TABLE>"
        f"{flag}</RESOURCE></VOTABLE>"
    ).encode()


def tgas_tables(rows):
    """The archive's three tables, whose join is `rows`; each has some rows to spare."""
    keys = 2**53 + np.arange(len(rows), dtype=np.int64)[::-1]
    astrometry = rows[
        ["source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec"]
    ]
    photometry = rows[["j_m", "j_msigcom", "ks_m", "ks_msigcom"]].assign(tmass_oid=keys)
    return {
        "gaiadr1.tgas_source": pd.concat(
            [astrometry, astrometry[:1].assign(source_id=7)]
        ),
        "gaiadr1.tmass_best_neighbour": rows[["source_id"]].assign(tmass_oid=keys),
        "gaiadr1.tmass_original_valid": pd.concat(
            [photometry, photometry[:1].assign(tmass_oid=7)]
        ),
    }


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    table: pd.DataFrame | None = None


@dataclass
class Fault:
    """Spoil the replies of the kind `of`: all, or `times` of them, `after` so many."""

    how: str
    of: str
    times: float = np.inf
    after: int = 0


class Archives(ThreadingHTTPServer):
    """`requests` lists the kind of each request that has come.

    The kinds are "submit", "job", "run", "count", "rows" and "delete" for TAP; and
    "xmatch", "irsa", "vizier", "listing" and "file".
    """

    def __init__(self, tables=(), apass=None, vizier=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.apass, self.vizier, self.files = apass, vizier, {}
        self.requests, self.queries, self.uploads, self.jobs = [], [], [], []
        self.fault, self.capitals, self.row_limit = None, "ID", 3_000_000
        self.all_matches, self.stuck, self.no_dust = False, False, lambda ra, dec: False
        self.closing = threading.Event()
        self.types = {}
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        self.lock = threading.Lock()
        for schema in {name.split(".")[0] for name in tables}:
            self.database.execute(f"ATTACH ':memory:' AS {schema}")
        for name, table in dict(tables).items():
            self.types[name] = table.dtypes.to_dict()
            table.to_sql("arrived", self.database, index=False, if_exists="replace")
            self.database.execute(f"CREATE TABLE {name} AS SELECT * FROM arrived")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that has timed out has closed its end."""

    def settings(self):
        """The part of a config that sends every request here."""
        paths = {
            "tap": "/tap",
            "xmatch": "/xmatch",
            "irsa": "/irsa",
            "vizier": "/vizier",
        }
        services = {
            name: {"url": self.url + path, "pause": 0, "attempts": 2}
            for name, path in {**paths, "dataverse": ""}.items()
        }
        shared = {name: dict(services[name]) for name in ("tap", "dataverse")}
        return {"giants": services, "tgas": shared}

    def answer(self, method, path, form):
        if path.startswith("/tap/async"):
            return self._tap(method, path.split("/")[3:], form)
        if path == "/xmatch":
            return "xmatch", self._xmatch(form)
        if path == "/irsa":
            return "irsa", self._irsa(form)
        if path == "/vizier":
            rows = None if form.get("-out.max") == "unlimited" else 50
            return "vizier", Reply(table=self.vizier[:rows])
        if path == "/api/datasets/:persistentId":
            return "listing", self._listing()
        name = path.rpartition("/")[2]
        name = list(self.files)[int(name)] if name.isdigit() else name
        return "file", Reply(self.files[name]) if name in self.files else Reply(
            status=404
        )

    def _tap(self, method, parts, form):
        if not parts and method == "GET":
            return "jobs", Reply(b"<jobs/>")
        if not parts:
            self.jobs.append({**form, "phase": "PENDING"})
            self.queries.append(form["QUERY"])
            return "submit", _see(f"/tap/async/{len(self.jobs) - 1}")
        job = self.jobs[int(parts[0])]
        if method == "DELETE":
            job["phase"] = "DELETED"
            return "delete", _see("/tap/async")
        if parts[1:] == ["phase"]:
            self._execute(job)
            return "run", _see(f"/tap/async/{parts[0]}")
        if not parts[1:]:
            document = JOB.format(number=parts[0], **{"error": "", **job})
            return "job", Reply(document.encode())
        limit = min(int(job["MAXREC"]), self.row_limit)
        kind, table = "count" if "COUNT" in job["QUERY"] else "rows", job["table"]
        if (
            len(table) >= limit
        ):  # Like DaCHS, flag a result that only reaches the limit.
            return kind, Reply(votable(table[:limit], overflow=True))
        return kind, Reply(table=table)

    def _execute(self, job):
        try:
            table = pd.read_sql(job["QUERY"], self.database)
            used = (types for name, types in self.types.items() if name in job["QUERY"])
            types = ChainMap(*used, {"n": "int64"})
            job["table"] = table.astype({name: types[name] for name in table})
            job["phase"] = "EXECUTING" if self.stuck else "COMPLETED"
        except pd.errors.DatabaseError as error:
            message = f"<uws:message>{escape(str(error.__cause__))}</uws:message>"
            job["error"] = (
                f'<uws:errorSummary type="fatal">{message}</uws:errorSummary>'
            )
            job["phase"] = "ERROR"

    def _xmatch(self, form):
        assert form["request"] == "xmatch" and form["cat2"] == "vizier:II/336/apass9"
        # The upload has no types, so take the worst: every number becomes a float.
        upload = pd.read_csv(io.StringIO(form["cat1"])).astype(float)
        self.uploads.append(upload)
        stars = SkyCoord(upload[form["colRA1"]], upload[form["colDec1"]], unit="deg")
        sources = SkyCoord(self.apass["RAJ2000"], self.apass["DEJ2000"], unit="deg")
        radius = float(form["distMaxArcsec"]) * units.arcsec
        star, source, apart, _ = sources.search_around_sky(stars, radius)
        pairs = pd.DataFrame({"star": star, "source": source, "angDist": apart.arcsec})
        pairs = pairs.sort_values("angDist", ascending=False)
        echoed = [upload]
        if self.all_matches:  # And columns that collide with the catalogue's.
            echoed.append(pd.DataFrame(-1.0, upload.index, ["RAJ2000", "rpmag"]))
        elif form.get("selection") == "best":
            pairs = pairs.drop_duplicates("star", keep="last")
        parts = [
            pairs[["angDist"]].round(6),
            *(part.iloc[pairs["star"]] for part in echoed),
            self.apass.iloc[pairs["source"]],
        ]
        return Reply(table=pd.concat([p.reset_index(drop=True) for p in parts], axis=1))

    def _irsa(self, form):
        ra, dec = map(float, form["locstr"].split()[:2])
        if self.no_dust(ra, dec):
            return Reply(
                b'<results status="error"><message>No data</message></results>'
            )
        value = float(true_reddening(*galactic(ra, dec)))
        return Reply(DUST.format(value=value, recalibrated=0.86 * value).encode())

    def _listing(self):
        files = [
            {
                "id": number,
                "filename": name,
                "contentType": "application/" + ("x-hdf" if ".h5" in name else "fits"),
                "md5": hashlib.md5(content).hexdigest(),
            }
            for number, (name, content) in enumerate(self.files.items())
        ]
        version = {"files": [{"dataFile": file} for file in files]}
        return Reply(json.dumps({"data": {"latestVersion": version}}).encode())

    def spoiled(self, kind, reply):
        """The reply as it is sent; None if nothing is."""
        fault, how, table = self.fault, None, reply.table
        if fault and fault.of == kind:
            seen = self.requests.count(kind)
            how = fault.how if fault.after < seen <= fault.after + fault.times else None
        if table is not None:
            table = table[: len(table) // 2] if how in ("short", "flagged") else table
            capitals = self.capitals if kind in ("count", "rows") else ""
            flag = how in ("flagged", "flagged and whole")
            reply = replace(
                reply, body=votable(table, overflow=flag, capitals=capitals)
            )
        half, length = reply.body[: len(reply.body) // 2], len(reply.body)
        return {
            "html": Reply(
                b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"
            ),
            "empty": Reply(),
            "cut off": Reply(half),
            "hung up": Reply(half, headers={"Content-Length": max(length, 1)}),
            "202": Reply(status=202),
            "403": Reply(b"Forbidden", 403),
            "503": Reply(b"<html>Try later</html>", 503),
            "time-out": None,
        }.get(how, reply)


def _see(path):
    return Reply(status=303, headers={"Location": path})


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        address, server = urlsplit(self.path), self.server
        form = dict(parse_qsl(address.query)) | self.posted()
        with server.lock:
            kind, reply = server.answer(self.command, address.path, form)
            server.requests.append(kind)
            reply = server.spoiled(kind, reply)
        if reply is None:
            server.closing.wait()
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = do_DELETE = serve

    def posted(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get("Content-Type", "")
        if not re.match("multipart", kind):
            return dict(parse_qsl(body.decode()))
        message = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body)
        return {
            part.get_param("name", header="Content-Disposition"): part.get_payload()
            for part in message.get_payload()
        }

    def log_message(self, *arguments):
        pass
