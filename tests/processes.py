"""Finding the processes that a test has started, and waiting for them. Needs Linux's /proc."""

import time
from contextlib import suppress
from pathlib import Path


def eventually(look):
    deadline = time.monotonic() + 300
    while not (found := look()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def is_alive(pid):
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())  # a zombie's is empty
    return False


def child_of(parent, *words):
    """The child that has one of the words among its arguments."""

    def look():
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                its_parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
                arguments = (folder / "cmdline").read_text().split("\0")
                if its_parent == parent and not set(words).isdisjoint(arguments):
                    return int(folder.name)
        return None

    return eventually(look)
