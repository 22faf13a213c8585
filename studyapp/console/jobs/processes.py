"""Child processes that end with their parent, however it ends.

The child's standard input is a pipe that only the parent holds open. The system closes it when the
parent goes, even by `kill -9`.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.utils.autoreload import get_child_arguments

RESTART_DELAY_S = 2
GRACE_S = 5


def start_child(*arguments: str) -> subprocess.Popen[bytes]:
    """Runs another command of this program."""
    this_run = get_child_arguments()
    program = this_run[: len(this_run) - len(sys.argv[1:])]
    return subprocess.Popen([*program, *arguments], stdin=subprocess.PIPE, bufsize=0)


def when_parent_ends(action: Callable[[], None]) -> None:
    """Calls `action` from a thread once the parent's pipe closes.

    The pipe is moved off standard input first. On Windows, loading numpy looks at standard input,
    and would hang behind a read of it (numpy issue 24290).
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def worker_alongside() -> Iterator[None]:
    """Keeps a worker running until the block ends."""
    child, stopping = start_child("worker", "--attached"), threading.Event()

    def let_go() -> None:
        if child.stdin:
            child.stdin.close()

    def restart() -> None:
        nonlocal child
        while True:
            child.wait()
            if stopping.wait(RESTART_DELAY_S):
                return
            let_go()
            with suppress(OSError):  # no memory to spare; the next round tries again
                child = start_child("worker", "--attached")

    if hasattr(os, "register_at_fork"):  # or the forked web workers would hold the pipe open
        os.register_at_fork(after_in_child=let_go)
    keeper = threading.Thread(target=restart, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        let_go()
        keeper.join(GRACE_S)
        child.kill()
