"""Keeping a fixed number of calls under way."""

import ctypes
import platform
import threading
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_DONE = object()
M_ARENA_MAX = -8  # from malloc.h


def concurrently(work: Callable[[T], R], tasks: Iterable[T], at_once: int) -> Iterator[R]:
    """Results as they come. A task is drawn only when a thread is free, so few are in memory.

    After an error no task starts, and those under way finish, since they are paid for. Ctrl-C does
    not wait for them, which is why this is no ThreadPoolExecutor.
    """
    _share_one_heap()
    waiting, drawing, stop = iter(tasks), threading.Lock(), threading.Event()
    results: SimpleQueue[Any] = SimpleQueue()
    errors: list[Exception] = []

    def draw() -> Any:
        with drawing:
            return _DONE if stop.is_set() else next(waiting, _DONE)

    def serve() -> None:
        try:
            while (task := draw()) is not _DONE:
                results.put(work(task))
                del task
        except Exception as error:
            errors.append(error)
            stop.set()
        finally:
            results.put(_DONE)

    try:
        for _ in range(at_once):
            threading.Thread(target=serve, daemon=True).start()
        for _ in range(at_once):
            while (result := results.get()) is not _DONE:
                yield result
    finally:
        stop.set()
    if errors:
        raise errors[0]


def _share_one_heap() -> None:
    """glibc gives each thread a heap that stays as large as its largest request: 200 MB in all."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
