"""One server that answers as every service, and can be told to fail as they do."""

import email
import re
import threading
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from loopback.catalogues import Catalogues
from loopback.hosts import Hosts
from loopback.messages import Reply, Request, votable
from loopback.tap import Tap

FAULTS = ("html", "empty", "cut off", "hung up", "202", "403", "503", "time-out")


@dataclass
class Fault:
    """Spoil replies of the kind `of`, or "any": `times` of them, `after` so many."""

    how: str
    of: str
    times: float = np.inf
    after: int = 0


class Archives(ThreadingHTTPServer, Tap, Catalogues, Hosts):
    """`requests` lists the kind of each request that has come.

    The kinds are "login", "submit", "phase", "run", "job", "count", "top", "rows",
    "delete" and "refused" for TAP; and "xmatch", "irsa", "vizier", "listing", "file".
    """

    def __init__(self, tables=(), apass=None, vizier=None, upstream=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        Tap.__init__(self, tables, upstream)
        Catalogues.__init__(self, apass, vizier)
        Hosts.__init__(self)
        self.requests, self.agents, self.fault = [], set(), None
        self.closing, self.lock = threading.Event(), threading.Lock()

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

    def answer(self, request):
        path, form = request.path, request.form
        self.agents.add(request.headers["User-Agent"])
        if path.startswith("/tap/async"):
            return self._tap(request)
        if path == "/login":
            return "login", self._login(form)
        if path == "/xmatch":
            return "xmatch", self._xmatch(form)
        if path == "/irsa":
            return "irsa", self._irsa(form)
        if path == "/vizier":
            return "vizier", self._vizier(form)
        return self.host(request)

    def spoiled(self, kind, reply):
        """The reply as it is sent; None if nothing is."""
        fault, how, table = self.fault, None, reply.table
        if fault and fault.of in (kind, "any"):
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
            "404": Reply(b"Not found", 404),
            "429": Reply(b"The queue is full", 429),
            "503": Reply(b"<html>Try later</html>", 503),
            "time-out": None,
        }.get(how, reply)


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        address, server = urlsplit(self.path), self.server
        form = dict(parse_qsl(address.query)) | self.posted()
        request = Request(self.command, address.path, form, self.headers)
        with server.lock:
            kind, reply = server.answer(request)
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
