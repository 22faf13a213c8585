"""Who is acting, for a study's log. The rules log what happens without being told by whom."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_actor = ContextVar("actor", default="command line")


def current_actor() -> str:
    return _actor.get()


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    token = _actor.set(name)
    try:
        yield
    finally:
        _actor.reset(token)
