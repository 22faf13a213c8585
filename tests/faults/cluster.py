"""A PostgreSQL server that belongs to the tests, so that they may stop it and fill its disk."""

import os
import shutil
import subprocess
from pathlib import Path

import psycopg

from tests.conftest import missing
from tests.installation import free_port


class Cluster:
    def __init__(self, folder):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not found:
            missing("PostgreSQL's programs are not in /usr/lib/postgresql")
        self.programs, self.folder, self.port = found[-1].parent, folder, free_port()
        self.url = f"postgres://studyapp@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        folder.mkdir()
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "-U", "studyapp", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "-t", "180", "-l", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        """An "immediate" stop is a crash: the next start replays the write-ahead log."""
        if (self.folder / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-t", "180", "-m", mode)

    def begin_new_log_file(self):
        """It would stop altogether if it needed one while its disk is full."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("SELECT pg_switch_wal()")
            connection.execute("CHECKPOINT")

    def _run(self, program, *args):
        done = subprocess.run(
            [self.programs / program, "-D", self.folder, *args],
            user=self.user,
            cwd="/",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
