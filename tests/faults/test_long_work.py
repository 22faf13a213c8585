"""What lets long work and annotators share a database, counted and not timed."""

import psycopg
import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.conftest import missing
from tests.studies import command, make_study
from tests.visitors import Visitor


@pytest.mark.django_db
def test_an_import_needs_no_more_statements_for_more_lists(tmp_path):
    def statements(lists):
        with CaptureQueriesContext(connection) as captured:
            make_study(tmp_path, f"of-{lists}", opened=False, lists=lists, items=2)
        return len(captured)

    assert statements(20) == statements(2)


@pytest.mark.django_db
def test_simulating_leaves_sqlites_lock_free_while_people_are_at_work(tmp_path, monkeypatch):
    rests = []
    monkeypatch.setattr("annotation.domain.locks.sleep", rests.append)
    make_study(tmp_path)
    make_study(tmp_path, "rehearsal", opened=False)
    command("simulate", "--study", "rehearsal", "--annotators", 3)
    assert rests == []
    Visitor().arrive()
    command("simulate", "--study", "rehearsal", "--annotators", 3)
    assert len(rests) == (3 if connection.vendor == "sqlite" else 0)


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_long_work_outlasts_its_connection_but_a_transaction_does_not(monkeypatch):
    if connection.vendor != "postgresql":
        missing("no PostgreSQL: set TEST_DATABASE_URL")
    monkeypatch.setattr("studyapp.postgresql.base.TRUSTED_FOR_S", 0)

    def cut_off():
        with psycopg.connect(**connection.get_connection_params()) as other:
            pid = connection.connection.info.backend_pid
            other.execute("SELECT pg_terminate_backend(%s, 100000)", [pid])

    def create_in_halves():
        with transaction.atomic():
            User.objects.create(username="before")
            cut_off()
            User.objects.create(username="after")

    User.objects.create(username="kept")
    cut_off()
    assert User.objects.count() == 1
    with pytest.raises(OperationalError):
        create_in_halves()
    assert User.objects.get().username == "kept"
