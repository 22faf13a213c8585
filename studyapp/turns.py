"""Which requests run now. The server has many threads, and most of them only wait here.

Python gains nothing from running more than a few, and SQLite's writers do not queue but poll.
"""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cache
from itertools import count
from queue import PriorityQueue
from threading import Lock, Semaphore, Thread
from time import monotonic
from typing import Any

from django.db import connection

from studyapp.environment import RUNNING_AT_ONCE

ANSWER = re.compile(r"/api/v1/session/answers/[0-9]{1,9}")
ENTRY_OR_EXIT = re.compile(r"/api/v1/(session/complete|studies/[-a-zA-Z0-9_]+/sessions)")
# In a rush, those at work go first. Arriving and finishing cost several answers each.
HEAD_START_S = 2.0
WRITERS = 1 if connection.vendor == "sqlite" else RUNNING_AT_ONCE

Respond = Callable[[], Any]  # gives Django's response

_due: PriorityQueue[tuple[float, int, Respond, Future[bytes]]] = PriorityQueue()
_tickets, _starting, _others = count(), Lock(), Semaphore(RUNNING_AT_ONCE)


def in_turn(path: str, respond: Respond) -> Iterable[bytes]:
    is_answer = ANSWER.fullmatch(path)
    if not (is_answer or ENTRY_OR_EXIT.fullmatch(path)):
        with _others:
            return respond()
    with _starting:
        _start_writers()
    reply: Future[bytes] = Future()
    _due.put((monotonic() + (0 if is_answer else HEAD_START_S), next(_tickets), respond, reply))
    return [reply.result()]


@cache
def _start_writers() -> None:
    """They keep their connection, and with it its cache. Started late, as a fork has no threads."""
    for _ in range(WRITERS):
        Thread(target=_write, daemon=True).start()


def _write() -> None:
    while True:
        *_, respond, reply = _due.get()
        try:
            response = respond()
            response.close()  # which gives the connection back, and so belongs on this thread
            reply.set_result(response.content)
        except BaseException as error:
            reply.set_exception(error)
