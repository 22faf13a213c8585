"""The queue of annotators' writes, with group commit on SQLite.

SQLite's writers do not queue but poll, and each commit costs a sync of the disk.
"""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from itertools import count
from queue import PriorityQueue
from threading import Lock, Thread
from time import monotonic, sleep
from typing import NamedTuple

from django.db import Error as DatabaseFailure
from django.db import close_old_connections, connection, transaction
from django.http import HttpResponse

from studyapp.environment import RUNNING_AT_ONCE

# In a rush, those at work go first. Arriving and finishing cost several answers each.
HEAD_START_S = 2.0
# PostgreSQL's writers run side by side, and would deadlock if they kept each request's locks.
GROUP_COMMIT = connection.vendor == "sqlite"
WRITERS = 1 if GROUP_COMMIT else RUNNING_AT_ONCE
MAX_GROUP_S = 0.02
# Of a group commit's time. Other processes look for the write lock only ten times a second.
REST_SHARE = 0.2


class Write(NamedTuple):
    due: float
    ticket: int
    respond: Callable[[], HttpResponse]
    reply: Future[HttpResponse]


_due: PriorityQueue[Write] = PriorityQueue()
_tickets, _starting = count(), Lock()


def enqueue_write(respond: Callable[[], HttpResponse], is_answer: bool) -> HttpResponse:
    """Runs `respond` on a writer, perhaps twice, and returns its response once committed."""
    with _starting:
        _start_writers()
    write = Write(
        monotonic() + (0 if is_answer else HEAD_START_S), next(_tickets), respond, Future()
    )
    _due.put(write)
    return write.reply.result()


@cache
def _start_writers() -> None:
    """They keep their connection, and with it its cache. Started late, as a fork has no threads."""
    for _ in range(WRITERS):
        Thread(target=_run_writer, daemon=True).start()


def _run_writer() -> None:
    while True:
        writes, began = [_due.get()], monotonic()
        try:
            if GROUP_COMMIT and not _due.empty() and (responses := _commit_group(writes)):
                for write, response in zip(writes, responses, strict=True):
                    write.reply.set_result(response)
                sleep(REST_SHARE * min(monotonic() - began, 5 * MAX_GROUP_S))
            else:
                for write in writes:
                    write.reply.set_result(_commit_alone(write))
        except BaseException as error:
            for write in writes:
                if not write.reply.done():
                    write.reply.set_exception(error)


def _commit_group(writes: list[Write]) -> list[HttpResponse] | None:
    """Adds those that wait to `writes`, as one sync of the disk serves them all.

    None if anything failed, and then nothing was stored.
    """
    responses: list[HttpResponse] = []
    try:
        with transaction.atomic():
            deadline = monotonic() + MAX_GROUP_S
            while True:
                responses.append(writes[-1].respond())
                # SQLite rolls back by itself after some errors, which a view may have swallowed.
                is_lost = transaction.get_rollback() or not connection.connection.in_transaction
                if responses[-1].status_code >= 500 or is_lost:
                    transaction.set_rollback(True)
                    return None
                if _due.empty() or monotonic() > deadline:
                    break
                writes.append(_due.get())
    except DatabaseFailure:
        return None
    return responses


def _commit_alone(write: Write) -> HttpResponse:
    try:
        return write.respond()
    finally:
        close_old_connections()  # gives it back to PostgreSQL's pool, or drops a broken one
