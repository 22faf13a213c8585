"""Annotators who go through a study over HTTP, and retry as the page does."""

import http.client
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

from tests.processes import eventually
from tests.visitors import Visitor

NO_REPLY = "no reply"
UNAVAILABLE = 503


class Crowd:
    """Whoever finishes is replaced by a newcomer. What was acknowledged is never sent again."""

    def __init__(self, site, slug, size=8, thinking_s=0):
        self.site, self.slug, self.size, self.thinking_s = site, slug, size, thinking_s
        self.acknowledged = {}  # by annotator and position
        self.finished = []
        self._replies, self._rest = [], threading.Lock()
        self._enough, self._abandoned = threading.Event(), threading.Event()

    @property
    def failures(self):
        return Counter(status for status in self._replies[:] if status not in (200, 201))

    @contextmanager
    def at_work(self):
        """When the block ends, everyone has their code."""
        with ThreadPoolExecutor(self.size) as pool:
            self._seats = [pool.submit(self._fill_seat, Random(n)) for n in range(self.size)]
            try:
                self.await_answers()
                yield self
                self._enough.set()
                self.wait_until(lambda: all(seat.done() for seat in self._seats))
            finally:
                self._abandoned.set()
        for seat in self._seats:
            seat.result()

    @contextmanager
    def resting(self):
        """Leaves the processor to whatever else the test does."""
        with self._rest:
            yield

    def wait_until(self, condition):
        def look():
            for seat in self._seats:
                if seat.done():
                    seat.result()
            return condition()

        eventually(look)

    def await_answers(self, count=30):
        target = len(self.acknowledged) + count
        self.wait_until(lambda: len(self.acknowledged) >= target)

    def await_failures(self, kind):
        target = self.failures[kind] + self.size
        self.wait_until(lambda: self.failures[kind] >= target)

    def _fill_seat(self, random):
        while not self._enough.is_set():
            visitor = Visitor(self.slug, self.site)
            arrival = {"consent": True, "resume_key": secrets.token_hex(12)}
            session = self._insist(visitor, "POST", f"studies/{self.slug}/sessions", arrival)
            visitor.token, name = session["token"], session["annotator"]
            for trial in session["trials"]:
                answer, position = _any_answer(trial, random), trial["position"]
                self._enough.wait(self.thinking_s)
                self._insist(visitor, "PUT", f"session/answers/{position}", answer)
                self.acknowledged[name, position] = answer
            assert self._insist(visitor, "POST", "session/complete")["completion_code"]
            self.finished.append(name)

    def _insist(self, visitor, method, path, body=None):
        while not self._abandoned.is_set():
            with self._rest:
                status, reply = NO_REPLY, None
            with suppress(OSError, http.client.HTTPException):
                status, reply = visitor.call(method, path, body)
            self._replies.append(status)
            if status in (200, 201):
                return reply
            if status != NO_REPLY:
                assert (status, reply["code"]) == (UNAVAILABLE, "unavailable"), (path, reply)
                assert reply["detail"] == "The server could not do that just now. Try again."
                assert reply.keys() == {"code", "detail"}
            time.sleep(0.05)
        raise InterruptedError


def _any_answer(trial, random):
    if trial["kind"] == "ranking":
        return {"order": random.sample(range(len(trial["options"])), len(trial["options"]))}
    return {"value": random.randint(1, 2 if trial["prompt"] == "a giraffe" else 5)}
