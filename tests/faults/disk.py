"""A small file system of its own, in memory, that can really be filled."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

MEGABYTES = 160


class Disk:
    """Where mounting is not allowed it is a plain folder, and a test that would fill it skips."""

    def __init__(self):
        # Not under pytest's folder, which the user `postgres` may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="studyapp-faults-"))
        self.folder.chmod(0o755)
        mount = f"mount -t tmpfs -o size={MEGABYTES}m,mode=755 tmpfs {self.folder}"
        subprocess.run(mount, shell=True, capture_output=True)

    def remove(self):
        if self.folder.is_mount():
            subprocess.run(["umount", "--lazy", self.folder], check=True)
        shutil.rmtree(self.folder)

    @contextmanager
    def full(self):
        if not self.folder.is_mount():
            pytest.skip("filling a disk needs the right to mount a tmpfs")
        ballast = self.folder / "ballast"
        try:
            with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
                file.writelines(bytes(2**20) for _ in range(MEGABYTES + 1))
            yield
        finally:
            ballast.unlink()
