"""studyapp as a researcher runs it: commands in their own processes, and the real server."""

import csv
import io
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Installation:
    """A home and a database of its own: on PostgreSQL when TEST_DATABASE_URL is set."""

    def __init__(self, folder, program=(sys.executable, MANAGE), server_url=None, sqlite=False):
        self.folder, self.program = Path(folder), program
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / "home"
        self.log = self.folder / "server.log"
        self.env = {
            **os.environ,
            "STUDYAPP_HOME": str(self.home),
            "STUDYAPP_URL": "",
            "DATABASE_URL": "",
        }
        self.server_url = None if sqlite else server_url or os.environ.get("TEST_DATABASE_URL")
        if self.server_url:
            self.database = f"studyapp_{uuid.uuid4().hex}"
            self._administer(f"CREATE DATABASE {self.database}")
            own = urlsplit(self.server_url)._replace(path=f"/{self.database}")
            self.env["DATABASE_URL"] = own.geturl()

    def remove(self):
        if self.server_url:
            self._administer(f"DROP DATABASE {self.database} WITH (FORCE)")

    def _administer(self, statement):
        with psycopg.connect(self.server_url, autocommit=True) as connection:
            connection.execute(statement)

    def run(self, *args, check=True):
        done = subprocess.run(
            [*self.program, *map(str, args)], cwd=self.folder, env=self.env, capture_output=True
        )
        # Decoded by hand, since text mode would turn a comment's \r\n into \n.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert not (check and done.returncode), done.stderr
        return done

    def rows(self, *args):
        return list(csv.DictReader(io.StringIO(self.run("export", *args).stdout, newline="")))

    @contextmanager
    def serve(self, *args, port=None, command="serve"):
        port = port or free_port()
        url = f"http://127.0.0.1:{port}"
        with self.log.open("a") as log:
            server = self.server = subprocess.Popen(
                [*self.program, command, "--port", str(port), *args],
                cwd=self.folder,
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self._await_health(server, url)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    def _await_health(self, server, url):
        deadline = time.monotonic() + 300
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(f"{url}/healthz", timeout=30):
                return
            time.sleep(0.1)
        raise AssertionError(f"the server did not start:\n{self.log.read_text()}")
