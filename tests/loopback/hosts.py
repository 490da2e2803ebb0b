"""A Dataverse, and a host of plain files."""

import hashlib
import json

from loopback.messages import Reply


class Hosts:
    """Serves `files`, which maps names to contents.

    Like Harvard's, the Dataverse refuses the name that requests gives itself.
    """

    def __init__(self):
        self.files = {}

    def host(self, request):
        """The kind of the request, "listing" or "file", and the reply."""
        path = request.path
        kind = "listing" if path == "/api/datasets/:persistentId" else "file"
        anonymous = request.headers.get("User-Agent", "").startswith("python-requests")
        if path.startswith("/api/") and anonymous:
            return kind, Reply(b"Forbidden", 403)
        if kind == "listing":
            return kind, self._listing()
        name = path.rpartition("/")[2]
        name = list(self.files)[int(name)] if name.isdigit() else name
        return "file", Reply(self.files[name]) if name in self.files else Reply(
            status=404
        )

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
