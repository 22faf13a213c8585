"""A job's way from queued to done or failed."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django_tasks_db.models import DBTaskResult

from annotation.errors import InputError, Problem
from annotation.models import Study
from studyapp.console.models import Job
from studyapp.console.models.jobs import UNFINISHED

# A worker vouches for its job every few seconds. After this much silence, both are dead.
SILENCE = timedelta(seconds=30)
PICKED_UP_WITHIN = timedelta(seconds=8)
KEPT_FOR = timedelta(days=30)
INTERRUPTED = "This was cut off, because the server or its worker stopped. You can run it again."


def start_job(kind: str, user: User, study: Study | None = None, **arguments: Any) -> Job:
    """Returns the earlier job if the same one is already waiting or running."""
    from studyapp.console.jobs.task import run_job  # which imports this module

    asker = ["study", study.pk] if study else ["user", user.pk]
    asked = json.dumps([kind, asker, arguments], sort_keys=True)
    fields = {"kind": kind, "user": user, "study": study, "arguments": arguments}
    fail_silent_jobs()
    with transaction.atomic():
        job, new = Job.objects.filter(UNFINISHED).get_or_create(
            request_key=hashlib.sha256(asked.encode()).hexdigest(),
            defaults={**fields, "queued_at": Now()},
        )
        if new:
            Job.objects.filter(pk=job.pk).update(task_id=run_job.enqueue(job.pk).id)
            job.refresh_from_db()
    return job


def require_no_rebuild(study: Study) -> None:
    """Opening would freeze the draft as it was, and the change that is under way would be lost."""
    fail_silent_jobs()
    if study.jobs.filter(UNFINISHED, kind__in=("rebuild", "reimport")).exists():
        raise InputError(
            f"A change to study '{study}' is still being stored. Open the study when that is done."
        )


def claim_job(worker: str) -> Job | None:
    while DBTaskResult.objects.ready().exists():  # only reads, where a transaction takes the lock
        with transaction.atomic():
            task = DBTaskResult.objects.ready().get_locked()
            if task is None:
                return None
            mine = Job.objects.filter(task_id=task.pk)
            if mine.update(state=Job.State.RUNNING, alive_at=Now()):
                task.claim(worker)
                return mine.get()
            task.delete()  # its study or account is gone, and the job with it
    return None


def running(job: Job) -> QuerySet[Job]:
    """Empty once the job has ended, so that whoever ends it first has the last word."""
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING)


def finish(job: Job, result: dict[str, Any]) -> None:
    plain = json.loads(json.dumps(result, default=str))  # a warning may be a Problem
    running(job).update(state=Job.State.DONE, result=plain)


def fail(jobs: QuerySet[Job], problems: Iterable[Problem | str]) -> None:
    listed = [asdict(Problem("", p) if isinstance(p, str) else p) for p in problems]
    if jobs.exists():
        jobs.update(state=Job.State.FAILED, problems=listed)


def fail_silent_jobs() -> None:
    fail(Job.objects.filter(state=Job.State.RUNNING, alive_at__lt=Now() - SILENCE), [INTERRUPTED])


def lacks_worker(job: Job) -> bool:
    """An idle worker takes a job within a second, and a busy one vouches for the job it has."""
    lately = Now() - PICKED_UP_WITHIN
    waiting = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED, queued_at__lt=lately)
    return waiting.exists() and not Job.objects.filter(alive_at__gt=lately).exists()


def forget_old_jobs() -> None:
    fail_silent_jobs()
    old = Job.objects.filter(~UNFINISHED, queued_at__lt=Now() - KEPT_FOR)
    old_tasks = DBTaskResult.objects.filter(started_at__lt=Now() - KEPT_FOR)
    for rows in (old, old_tasks):
        if rows.exists():
            rows.delete()
