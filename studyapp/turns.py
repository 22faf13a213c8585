"""Which requests run now. The server has many threads, and most of them only wait here.

Python gains nothing from running more than a few, and SQLite's writers do not queue but poll.
"""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from itertools import count
from queue import PriorityQueue
from threading import Lock, Semaphore, Thread
from time import monotonic, sleep
from typing import NamedTuple

from django.db import Error as DatabaseFailure
from django.db import close_old_connections, connection, transaction
from django.http import HttpResponse

from studyapp.environment import RUNNING_AT_ONCE

# In a rush, those at work go first. Arriving and finishing cost several answers each.
HEAD_START_S = 2.0
# PostgreSQL's writers run side by side, and would deadlock if they kept each request's locks.
SHARES_COMMITS = connection.vendor == "sqlite"
WRITERS = 1 if SHARES_COMMITS else RUNNING_AT_ONCE
LONGEST_SHARE_S = 0.02
# Of a shared commit's time. Other processes look for the write lock only ten times a second.
REST_SHARE = 0.2


class Turn(NamedTuple):
    due: float
    ticket: int
    respond: Callable[[], HttpResponse]
    reply: Future[HttpResponse]


other_requests = Semaphore(RUNNING_AT_ONCE)
_due: PriorityQueue[Turn] = PriorityQueue()
_tickets, _starting = count(), Lock()


def written(respond: Callable[[], HttpResponse], is_answer: bool) -> HttpResponse:
    """The response, once what it wrote is committed. `respond` may be called twice."""
    with _starting:
        _start_writers()
    turn = Turn(monotonic() + (0 if is_answer else HEAD_START_S), next(_tickets), respond, Future())
    _due.put(turn)
    return turn.reply.result()


@cache
def _start_writers() -> None:
    """They keep their connection, and with it its cache. Started late, as a fork has no threads."""
    for _ in range(WRITERS):
        Thread(target=_write, daemon=True).start()


def _write() -> None:
    while True:
        turns, began = [_due.get()], monotonic()
        try:
            if SHARES_COMMITS and not _due.empty() and (responses := _commit_together(turns)):
                for turn, response in zip(turns, responses, strict=True):
                    turn.reply.set_result(response)
                sleep(REST_SHARE * min(monotonic() - began, 5 * LONGEST_SHARE_S))
            else:
                for turn in turns:
                    turn.reply.set_result(_commit_alone(turn))
        except BaseException as error:
            for turn in turns:
                if not turn.reply.done():
                    turn.reply.set_exception(error)


def _commit_together(turns: list[Turn]) -> list[HttpResponse] | None:
    """Adds those that wait to `turns`, as one sync of the disk serves them all.

    None if anything failed, and then nothing was stored.
    """
    responses: list[HttpResponse] = []
    try:
        with transaction.atomic():
            deadline = monotonic() + LONGEST_SHARE_S
            while True:
                responses.append(turns[-1].respond())
                # SQLite rolls back by itself after some errors, which a view may have swallowed.
                is_lost = transaction.get_rollback() or not connection.connection.in_transaction
                if responses[-1].status_code >= 500 or is_lost:
                    transaction.set_rollback(True)
                    return None
                if _due.empty() or monotonic() > deadline:
                    break
                turns.append(_due.get())
    except DatabaseFailure:
        return None
    return responses


def _commit_alone(turn: Turn) -> HttpResponse:
    try:
        return turn.respond()
    finally:
        close_old_connections()  # gives it back to PostgreSQL's pool, or drops a broken one
