"""A TAP service, which runs the ADQL in SQLite."""

import sqlite3
from collections import ChainMap
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from loopback.messages import Reply, votable

JOB = """<?xml version="1.0"?>
<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" version="1.1"
  xmlns:xlink="http://www.w3.org/1999/xlink">
<uws:jobId>{number}</uws:jobId><uws:phase>{phase}</uws:phase>
<uws:results><uws:result id="result" xlink:href="{number}/results/result"/>
</uws:results>{error}</uws:job>"""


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


class Tap:
    def __init__(self, tables):
        self.queries, self.jobs, self.stuck = [], [], False
        self.capitals, self.row_limit = "ID", 3_000_000
        self.types = {}
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        for schema in {name.split(".")[0] for name in tables}:
            self.database.execute(f"ATTACH ':memory:' AS {schema}")
        for name, table in dict(tables).items():
            self.types[name] = table.dtypes.to_dict()
            table.to_sql("arrived", self.database, index=False, if_exists="replace")
            self.database.execute(f"CREATE TABLE {name} AS SELECT * FROM arrived")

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


def _see(path):
    return Reply(status=303, headers={"Location": path})
