"""Keeping concurrent work apart, on either database.

Locks are taken in one order, the study before its annotators, so that nothing deadlocks.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

from annotation.models import Study


def lock_study(study: Study) -> None:
    """Hold the study until the transaction ends, and bring `study` up to date.

    SQLite has no row locks, but there every transaction starts by taking the one write lock.
    """
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


@contextmanager
def snapshot() -> Iterator[None]:
    """Read as of one moment, without keeping annotators waiting."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        sqlite: Any = connection
        sqlite.ensure_connection()
        usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            sqlite.transaction_mode = usual
