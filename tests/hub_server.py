"""A Hub on the loopback interface: as much of the protocol as push and download use."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)  # sha → {path: bytes}

    @property
    def files(self):
        return next(reversed(self.commits.values()), {})

    def commit(self, files):
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha] = self.files | files
        return sha

    def sha(self, revision):
        return next(reversed(self.commits), "0" * 40) if revision in (None, "main") else revision


class Hub(ThreadingHTTPServer):
    """`repos` maps "user/name" or "datasets/user/name" to a Repo.

    Set `status` to fail the requests whose "METHOD path" matches `failing`. DROP breaks an answer
    off halfway. The token READ_ONLY may read, and gets 403 for anything that writes.
    """

    DROP, READ_ONLY = "drop", "hf_read_only"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests, self.status = {}, {}, [], None
        self.failing = ""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, headers=()):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if self.fault() == Hub.DROP else body)

    def fault(self):
        failing = re.search(self.server.failing, f"{self.command} {self.path}")
        return failing and self.server.status

    def missing(self, what):
        self.reply({"error": what}, 404, {"X-Error-Code": what})

    def serve(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(f"{self.command} {path}")
        if isinstance(self.fault(), int):
            return self.reply({"error": "refused"}, hub.status)
        if path == "/api/validate-yaml":
            return self.reply({})
        writes = re.search("/repos/create|/preupload/|/commit/|/lfs/objects/batch", path)
        if writes and Hub.READ_ONLY in self.headers.get("Authorization", ""):
            return self.reply({"error": "no write access"}, 403)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.reply({})
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            for item in objects:
                item["actions"] = {"upload": {"href": f"{hub.url}/blobs/{item['oid']}"}}
            return self.reply({"objects": objects})
        route = re.fullmatch(
            r"(?:/api(?:/models)?)?/((?:datasets/)?[^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?", path
        )
        if not route or route[1] not in hub.repos:
            return self.missing("RepoNotFound")
        self.serve_repo(*route.groups(), body)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def create(self, request):
        name = f"{request.get('organization') or 'lab'}/{request['name']}"
        name = f"datasets/{name}" if request.get("type") == "dataset" else name
        status = 409 if name in self.server.repos else 200
        private = request.get("private") or request.get("visibility") == "private"
        self.server.repos.setdefault(name, Repo(private))
        self.reply({"url": f"{self.server.url}/{name}"}, status)

    def serve_repo(self, name, action, revision, file, body):
        repo = self.server.repos[name]
        sha = repo.sha(revision)
        if repo.commits and sha not in repo.commits:
            return self.missing("RevisionNotFound")
        files = repo.commits.get(sha, {})
        entries = [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in files.items()
        ]
        if action == "preupload":
            asked = json.loads(body)["files"]
            for item in asked:
                large = item["path"].endswith((".safetensors", ".parquet"))
                item |= {"uploadMode": "lfs" if large else "regular", "shouldIgnore": False}
            self.reply({"files": asked})
        elif action == "commit":
            added = {}
            for line in map(json.loads, body.splitlines()):
                item = line["value"]
                if line["key"] == "file":
                    added[item["path"]] = base64.b64decode(item["content"])
                elif line["key"] == "lfsFile":
                    added[item["path"]] = self.server.blobs[item["oid"]]
            sha = repo.commit(added)
            self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{sha}", "commitOid": sha})
        elif action == "resolve" and file in files:
            etag = hashlib.sha1(files[file]).hexdigest()
            self.reply(files[file], headers={"ETag": f'"{etag}"', "X-Repo-Commit": sha})
        elif action in ("tree", "paths-info"):
            inside = [item for item in entries if not file or item["path"].startswith(f"{file}/")]
            self.reply(inside) if inside or not file else self.missing("EntryNotFound")
        elif action == "resolve":
            self.missing("EntryNotFound")
        else:
            siblings = [{"rfilename": path} for path in files]
            name = name.removeprefix("datasets/")
            self.reply({"id": name, "sha": sha, "private": repo.private, "siblings": siblings})
