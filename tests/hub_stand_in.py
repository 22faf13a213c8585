"""A stand-in for the Hugging Face Hub on loopback: just what the real client asks of it."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "1a" * 20
ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(revision|tree|resolve)/([^/]+)/?(.*))?")


class Hub(BaseHTTPRequestHandler):
    """Serves lab/study at `main`, `v1` and COMMIT; lab/gated shows its files and withholds them."""

    def do_GET(self):
        route = ROUTE.fullmatch(unquote(urlsplit(self.path).path))
        name, action, revision, path = route.groups() if route else (None,) * 4
        files = self.server.files
        if name not in ("lab/study", "lab/gated"):
            self.reply(401, **{"X-Error-Code": "RepoNotFound"})
        elif revision not in (None, "main", "v1", COMMIT):
            self.reply(404, **{"X-Error-Code": "RevisionNotFound"})
        elif action == "tree":
            tree = [
                {"type": "file", "path": path, "size": len(content), "oid": digest(content)}
                for path, content in files.items()
            ]
            self.reply(200, json.dumps(tree).encode())
        elif action != "resolve":
            siblings = [{"rfilename": path} for path in files]
            self.reply(200, json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}).encode())
        elif name == "lab/gated":
            self.reply(401, **{"X-Error-Code": "GatedRepo"})
        else:
            self.reply(200, files[path], ETag=digest(files[path]), **{"X-Repo-Commit": COMMIT})

    do_HEAD = do_GET

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


def digest(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def hub_serving(files, home):
    """Yields the environment for a process that is to use it; the client reads that at import."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = files
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_OFFLINE": "0",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
    finally:
        server.shutdown()
        server.server_close()
