"""What a place, an answer, the live view and an export cost as a study grows to a million answers.

python -m benchmarks.launch.million

Sessions are taken through the API, a fourteenth of them left unfinished, and then their rows are
copied until there are enough.
"""

import asyncio
import os
import subprocess
import time
from collections import defaultdict

import django

from benchmarks.launch.annotators import answer_all, arrive, open_demo
from benchmarks.launch.client import connected, percentile, timed

SESSIONS = 370
EXPORTS = ("ratings.csv", "ratings.parquet", "annotators.csv", "bundle.zip")
DOUBLINGS = (4, 3)  # to about 5,000 annotators, then to a million answers


async def take_parts(site, count):
    waits = defaultdict(list)
    async with connected(site) as connection:
        for number in range(count):
            session = await timed(waits["place"], arrive(connection))
            if number % 14:
                await answer_all(connection, session, waits["answer"])
    return ", ".join(f"{kind} {percentile(own, 0.5):.1f} ms" for kind, own in waits.items())


def double_the_rows():
    from django.core.management.color import no_style
    from django.db import connection, transaction
    from django.db.models import Max

    from annotation.models import Annotator, Answer, Assignment, Study, Trial, sql

    tops = (m.objects.aggregate(top=Max("id"))["top"] for m in (Annotator, Assignment, Trial))
    people, lists, trials = tops
    theirs = {"annotator_id": f"annotator_id + {people}"}
    anew = {"id": f"id + {people}", "pseudonym": f"'c' || (id + {people})"}
    anew |= {"panel_hash": "''", "resume_hash": "''"}
    copies = {
        Annotator: anew,
        Assignment: {"id": f"id + {lists}", **theirs},
        Trial: {"id": f"id + {trials}", "assignment_id": f"assignment_id + {lists}", **theirs},
        Answer: {"trial_id": f"trial_id + {trials}"},
    }
    with transaction.atomic(), connection.cursor() as cursor:
        Annotator.objects.update(last_seen_at="2020-01-01T00:00Z")
        for model, changed in copies.items():
            table = model._meta.db_table
            columns = [f.column for f in model._meta.concrete_fields if not f.generated]
            values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
            names = ", ".join(f'"{name}"' for name in columns)
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table}")
        for statement in connection.ops.sequence_reset_sql(no_style(), copies):
            cursor.execute(statement)
        sql.recount_included(Study.objects.get())


def live_view_seconds():
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client

    if connection.vendor == "postgresql":  # as autovacuum would have, had the rows taken days
        connection.cursor().execute("VACUUM ANALYZE")
    client = Client(headers={"Host": "localhost"})
    user, _ = User.objects.get_or_create(username="ada", is_superuser=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")

    def seconds(page):
        start = time.perf_counter()
        assert client.get(f"/studies/demo/{page}").status_code == 200
        return time.perf_counter() - start

    pages = {"overview": "", "annotators": "annotators/", "stimuli": "stimuli/"}
    return ", ".join(f"{k} {min(seconds(p) for _ in range(3)):.2f} s" for k, p in pages.items())


def export_cost(lab, name):
    command = [*lab.program, "export", name.partition(".")[0], "--study", "demo", "--out", name]
    process = subprocess.Popen(command, cwd=lab.folder, env=lab.env, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return f"{name} {usage.ru_utime + usage.ru_stime:.0f} s and {usage.ru_maxrss / 1024:.0f} MB"


def main():
    with open_demo(per_list=100_000) as lab, lab.serve() as site:
        os.environ.update(lab.env, DJANGO_SETTINGS_MODULE="studyapp.settings")
        django.setup()
        from annotation.models import Annotator, Answer

        print("Empty:", asyncio.run(take_parts(site, 56)))
        asyncio.run(take_parts(site, SESSIONS - 56))
        for doublings in DOUBLINGS:
            for _ in range(doublings):
                double_the_rows()
            print(f"{Annotator.objects.count():,} annotators, {Answer.objects.count():,} answers")
            print(" ", live_view_seconds())
            print(" ", asyncio.run(take_parts(site, 56)))
            exports = (export_cost(lab, name) for name in EXPORTS)
            print("  export:", ", ".join(exports), flush=True)


if __name__ == "__main__":
    main()
