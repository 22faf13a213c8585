"""Signed-in researchers, for the console's tests."""

import re
from html import unescape

from django.contrib.auth.models import User
from django.test import Client

from studyapp.console.jobs.queue import claim_job
from studyapp.console.jobs.task import run_claimed

PASSWORD = "a long enough phrase"


def researcher(study=None, role=None, name=None):
    """A client signed in to an account with that role; `.user` is the account."""
    client = Client()
    client.user = User.objects.create_user(
        name or (role.label if role else "stranger"), "", PASSWORD
    )
    if study:
        study.memberships.create(user=client.user, role=role)
    client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
    return client


def run_jobs():
    """Runs what is queued, here and now. Returns the jobs as they ended."""
    jobs = []
    while job := claim_job("test"):
        run_claimed(job)
        job.refresh_from_db()
        jobs.append(job)
    return jobs


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.text)).split())
