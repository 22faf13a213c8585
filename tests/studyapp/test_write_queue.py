import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from threading import Event
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import Group
from django.db import IntegrityError, OperationalError, connection, transaction
from django.http import HttpResponse
from django.test import RequestFactory

from studyapp import write_queue, wsgi
from tests.processes import eventually
from tests.studies import make_study, write_folder
from tests.visitors import Visitor

ANSWER, ARRIVAL = "/api/v1/session/answers/1", "/api/v1/studies/pilot/sessions"


def in_one_rush(*calls):
    """Each call's response. All wait in line, as (respond, is_answer), before the first runs."""
    held, holds = [], [Event() for _ in range(write_queue.WRITERS)]

    def hold(event):
        held.append(event)
        event.wait()
        return HttpResponse()

    with ThreadPoolExecutor(len(holds) + len(calls)) as pool:
        for count, event in enumerate(holds, 1):
            pool.submit(write_queue.enqueue_write, partial(hold, event), True)
            eventually(lambda count=count: len(held) == count)
        replies = []
        for call in calls:
            replies.append(pool.submit(write_queue.enqueue_write, *call))
            eventually(lambda: write_queue._due.qsize() == len(replies))
        holds[0].set()
        try:
            return [reply.result() for reply in replies]
        finally:
            for event in holds:
                event.set()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("head_start", "first"), [(60, ANSWER), (0, ARRIVAL)])
def test_an_answer_overtakes_an_arrival_only_within_its_head_start(monkeypatch, head_start, first):
    monkeypatch.setattr(write_queue, "HEAD_START_S", head_start)
    served = []

    def note(path):
        served.append(path)
        return HttpResponse(path)

    replies = in_one_rush((partial(note, ARRIVAL), False), (partial(note, ANSWER), True))
    assert served[0] == first
    assert [reply.text for reply in replies] == [ARRIVAL, ANSWER]


def store(name):
    Group.objects.create(name=name)
    return HttpResponse(name, status=201)


def fail_half_way():
    with suppress(OperationalError), transaction.atomic(savepoint=False):
        Group.objects.create(name="half")
        raise OperationalError
    return HttpResponse(status=503)


def swallow_an_error_that_ended_the_transaction():
    connection.ensure_connection()
    connection.connection.rollback()  # as SQLite does by itself after an I/O error
    return HttpResponse(status=400)


def fail_only_at_the_commit():
    try:
        with transaction.atomic():
            Group.permissions.through.objects.create(group_id=404, permission_id=404)
    except IntegrityError:
        return HttpResponse(status=500)
    return HttpResponse(status=201)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("fail", "status"),
    [
        (fail_half_way, 503),
        (swallow_an_error_that_ended_the_transaction, 400),
        (fail_only_at_the_commit, 500),
    ],
)
def test_a_failure_takes_no_other_write_with_it(monkeypatch, fail, status):
    monkeypatch.setattr(write_queue, "MAX_GROUP_S", 60)
    calls = (partial(store, "before"), fail, partial(store, "after"))
    replies = in_one_rush(*((call, True) for call in calls))
    assert [reply.status_code for reply in replies] == [201, status, 201]
    assert sorted(Group.objects.values_list("name", flat=True)) == ["after", "before"]


def test_stalled_senders_hold_up_nobody(installation, tmp_path):
    installation.run("import_dataset", write_folder(tmp_path / "a"), "--study", "pilot", "--open")
    with installation.serve() as site, ExitStack() as sockets:
        for path in [ANSWER, ARRIVAL, "/login/"] * 100:
            stalled = sockets.enter_context(
                socket.create_connection(("127.0.0.1", urlsplit(site).port))
            )
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{{"
            stalled.sendall(head.encode())
        Visitor(site=site).arrive().finish()
    assert len(installation.rows("answers")) == 6


@pytest.mark.django_db(transaction=True)
def test_slow_console_pages_hold_up_no_annotator(monkeypatch, tmp_path):
    study, started, done = make_study(tmp_path), [], Event()
    django = wsgi._django

    def slow_console(environ, start_response):
        if environ["PATH_INFO"] == "/login/":
            started.append(environ)
            done.wait(60)
        return django(environ, start_response)

    def status_of(path):
        statuses = []
        environ = RequestFactory().get(path, HTTP_HOST="localhost").environ
        body = wsgi.application(environ, lambda status, headers: statuses.append(status))
        getattr(body, "close", lambda: None)()
        return statuses[0]

    monkeypatch.setattr(wsgi, "_django", slow_console)
    image = f"/images/{study.stimuli.first().images[0]['copy']}.webp"
    paths = ["/healthz", "/s/pilot/", "/api/v1/studies/pilot/intro", "/static/base.css", image]
    with ThreadPoolExecutor(9) as pool:
        try:
            for _ in range(8):
                pool.submit(status_of, "/login/")
            eventually(lambda: len(started) == 4)
            assert {pool.submit(status_of, path).result(20) for path in paths} == {"200 OK"}
        finally:
            done.set()
