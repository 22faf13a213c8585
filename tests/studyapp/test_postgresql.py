import os

import psycopg
import pytest

from tests.conftest import missing
from tests.studies import write_folder
from tests.visitors import Visitor

pytestmark = pytest.mark.postgresql


def test_answers_go_to_postgresql_and_outlast_its_connections(installation):
    if not os.environ.get("TEST_DATABASE_URL"):
        missing("no PostgreSQL: set TEST_DATABASE_URL to a server where you may create databases")
    folder = write_folder(installation.folder / "images")
    installation.run("import_dataset", folder, "--study", "pilot", "--open")
    with (
        installation.serve() as site,
        psycopg.connect(installation.env["DATABASE_URL"]) as database,
    ):
        visitor = Visitor(site=site).arrive()
        visitor.answer(visitor.trials[:3])
        database.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert visitor.answer(visitor.trials[3:]).complete()[0] == 200
        assert database.execute("SELECT count(*) FROM annotation_answer").fetchone() == (6,)
    assert not list(installation.home.glob("*.sqlite3"))
