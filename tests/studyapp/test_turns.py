import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from urllib.parse import urlsplit

import pytest
from django.http import HttpResponse

from studyapp import turns
from tests.studies import write_folder
from tests.visitors import Visitor

ANSWER, ARRIVAL = "/api/v1/session/answers/1", "/api/v1/studies/pilot/sessions"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("head_start", "first"), [(60, ANSWER), (0, ARRIVAL)])
def test_an_answer_overtakes_an_arrival_only_within_its_head_start(monkeypatch, head_start, first):
    monkeypatch.setattr(turns, "HEAD_START_S", head_start)
    served, holds = [], [Event() for _ in range(turns.WRITERS)]

    def hold(event):
        served.append("hold")
        event.wait()
        return HttpResponse()

    def note(path):
        served.append(path)
        return HttpResponse(path)

    with ThreadPoolExecutor(len(holds) + 2) as pool:
        for event in holds:
            pool.submit(turns.in_turn, ANSWER, lambda event=event: hold(event))
        while len(served) < len(holds):
            pass
        replies = []
        for path in (ARRIVAL, ANSWER):
            replies.append(pool.submit(turns.in_turn, path, lambda path=path: note(path)))
            while turns._due.qsize() < len(replies):
                pass
        holds[0].set()
        bodies = [reply.result() for reply in replies]
        for event in holds:
            event.set()
    assert served[len(holds)] == first
    assert bodies == [[ARRIVAL.encode()], [ANSWER.encode()]]


def test_stalled_senders_hold_up_nobody(installation, tmp_path):
    installation.run("import_dataset", write_folder(tmp_path / "a"), "--study", "pilot", "--open")
    with installation.serve() as site, ExitStack() as sockets:
        for path in [ANSWER, ARRIVAL, "/login/"] * 10:
            stalled = sockets.enter_context(
                socket.create_connection(("127.0.0.1", urlsplit(site).port))
            )
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{{"
            stalled.sendall(head.encode())
        Visitor(site=site).arrive().finish()
    assert len(installation.rows("answers")) == 6
