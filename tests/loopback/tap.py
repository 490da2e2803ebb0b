"""A TAP service that behaves as ESA's. SQLite or a real server runs the ADQL."""

import re
import secrets
import sqlite3
from collections import ChainMap
from dataclasses import dataclass
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import requests

from loopback.messages import Reply, votable

# With the quote and the date that pyvo rejects.
JOB = """<?xml version="1.0"?>
<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0">
<uws:phase>{job.phase}</uws:phase><uws:quote>-1</uws:quote>
<uws:startTime>2016-11-17T13:33:50.755+0100</uws:startTime>
<uws:errorSummary type="fatal"><uws:message>{error}</uws:message></uws:errorSummary>
</uws:job>"""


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
class Job:
    query: str
    most_rows: int
    logged_in: bool
    phase: str = "PENDING"
    deleted: bool = False
    error: str = ""
    result: Reply | None = None


class Tap:
    """`quota` are the rules for those without the `account`, a user and a password.

    `row_limit` truncates with a flag, as DaCHS does. `upstream` is the address of a
    server that holds the `tables` too, and is to run the queries.
    """

    def __init__(self, tables, upstream):
        self.jobs, self.most_jobs, self.stuck, self.failures = [], 0, False, []
        self.capitals, self.row_limit = "ID", 3_000_000
        self.quota, self.account, self.logins = None, None, []
        self.cookie = f"JSESSIONID={secrets.token_hex()}"
        self.upstream, self.types, tables = upstream, {}, dict(tables)
        self.tgas = np.sort(tables.get("gaiadr1.tgas_source", {}).get("source_id", []))
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        for schema in {name.split(".")[0] for name in tables}:
            self.database.execute(f"ATTACH ':memory:' AS {schema}")
        for name, table in {}.items() if upstream else tables.items():
            self.types[name] = table.dtypes.to_dict()
            table.to_sql("arrived", self.database, index=False, if_exists="replace")
            self.database.execute(f"CREATE TABLE {name} AS SELECT * FROM arrived")

    @property
    def queries(self):
        return [job.query for job in self.jobs]

    def _login(self, form):
        self.logins.append(form)
        if (form["username"], form["password"]) != self.account:
            return Reply(f"Bad credentials: {form}".encode(), 401)
        return Reply(b"OK", headers={"Set-Cookie": f"{self.cookie}; Path=/"})

    def _tap(self, request):
        if self.quota and self.quota.refuses_now():
            return "refused", Reply(b"Too many requests", 429, {"Retry-After": 1})
        logged_in = request.headers.get("Cookie") == self.cookie
        form, parts = request.form, request.path.split("/")[3:]
        if not parts:
            self.jobs.append(Job(form["QUERY"], int(form["MAXREC"]), logged_in))
            self.most_jobs = max(self.most_jobs, sum(not j.deleted for j in self.jobs))
            return "submit", _see(f"/tap/async/{len(self.jobs) - 1}")
        job = self.jobs[int(parts[0])]
        if job.logged_in and not logged_in:
            return "refused", Reply(b"Unauthorized", 401)
        match request.method, parts[1:]:
            case "DELETE", []:
                job.deleted, job.result = True, None
                return "delete", _see("/tap/async")
            case "POST", ["phase"]:
                assert job.phase == "PENDING" and form == {"PHASE": "RUN"}
                job.phase = self._execute(job)
                return "run", _see(f"/tap/async/{parts[0]}")
            case "GET", ["phase"]:
                return "phase", Reply(job.phase.encode())
            case "GET", []:
                return "job", Reply(
                    JOB.format(job=job, error=escape(job.error)).encode()
                )
        kind = re.match("SELECT (COUNT|TOP)?", job.query)[1] or "rows"
        return kind.lower(), job.result

    def _execute(self, job):
        if self.failures:
            job.error = self.failures.pop()
            return "ERROR"
        if self.quota and self.quota.aborts(job.query, self.tgas, job.logged_in):
            return "ABORTED"
        silent = self.quota.rows if self.quota and not job.logged_in else np.inf
        flagged = min(job.most_rows, self.row_limit)
        run = self._upstream if self.upstream else self._sqlite
        try:
            job.result = run(job.query, min(silent, flagged), silent > flagged)
        except (pd.errors.DatabaseError, requests.HTTPError) as error:
            job.error = str(error.__cause__ or error.response.text)
            return "ERROR"
        return "EXECUTING" if self.stuck else "COMPLETED"

    def _sqlite(self, query, limit, flag):
        sql = re.sub(r"TOP (\d+) (.*)", r"\2 LIMIT \1", query)
        table = pd.read_sql(sql, self.database)
        used = (types for name, types in self.types.items() if name in query)
        types = ChainMap(*used, {"n": "int64"})
        table = table.astype({name: types[name] for name in table})[:limit]
        if flag and len(table) == limit:  # Even if it only reaches the limit.
            return Reply(votable(table, overflow=True))
        return Reply(table=table)

    def _upstream(self, query, limit, flag):
        form = {"REQUEST": "doQuery", "LANG": "ADQL", "QUERY": query, "MAXREC": limit}
        with requests.Session() as session:
            session.trust_env = False
            reply = session.post(f"{self.upstream}/sync", form, timeout=900)
        reply.raise_for_status()
        silenced = reply.content.replace(b'value="OVERFLOW"', b'value="OK"')
        return Reply(reply.content if flag else silenced)


def _see(path):
    return Reply(status=303, headers={"Location": path})
