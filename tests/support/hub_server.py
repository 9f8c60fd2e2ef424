"""As much of the Hugging Face Hub as its real clients need to fetch a dataset."""

import hashlib
import json
from urllib.parse import unquote, urlsplit

from .loopback import LoopbackServer, Response


class HubServer(LoopbackServer):
    def __init__(self, repo, commit, files):
        super().__init__()
        self.repo, self.commit, self.files = repo, commit, files
        self.paths = []

    def respond(self, path, headers, body):
        path = unquote(urlsplit(path).path)
        self.paths.append(path)
        api = f"/api/datasets/{self.repo}"
        listing = [
            {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for name, content in self.files.items()
        ]
        about = {"id": self.repo, "sha": self.commit, "siblings": [{"rfilename": name} for name in self.files]}
        routes = {api: about}
        for revision in (self.commit, "main"):
            routes |= {f"{api}/revision/{revision}": about, f"{api}/tree/{revision}": listing}
            routes[f"{api}/paths-info/{revision}"] = [entry for entry in listing if entry["path"].encode() in body]
            for entry in listing:
                if path == f"/datasets/{self.repo}/resolve/{revision}/{entry['path']}":
                    found = {"ETag": f'"{entry["oid"]}"', "X-Repo-Commit": self.commit}
                    return Response(self.files[entry["path"]], headers=found)
        if path in routes:
            return Response(json.dumps(routes[path]).encode())
        code = "RevisionNotFound" if path.startswith(f"{api}/revision/") else "EntryNotFound"
        return Response(b"{}", 404, {"X-Error-Code": code, "X-Repo-Commit": self.commit})
