"""Erasure, carried on to what the console keeps beside the study."""

import json
from collections.abc import Collection

from django.db import transaction

from annotation.domain import panel_ids, withdrawal
from annotation.domain.locks import lock_study
from annotation.domain.mentions import without_names
from annotation.models import Study
from studyapp.console.models import Job, Report
from studyapp.console.reports import remove_files


def erase_annotator(study: Study, pseudonym: str) -> None:
    with transaction.atomic():
        lock_study(study)
        ids = panel_ids.known_ids(study, annotator__pseudonym=pseudonym)
        withdrawal.erase_annotator(study, pseudonym)
        _forget_jobs(study, {pseudonym, *ids})
    # Its row stays, from which the Results tab can tell why the report is gone.
    for report in Report.objects.filter(study=study):
        remove_files(report)


def erase_panel_ids(study: Study) -> int:
    """The report goes too, since it quotes the researchers' reasons, which may hold an id."""
    with transaction.atomic():
        lock_study(study)
        _forget_jobs(study, panel_ids.known_ids(study))
        count = panel_ids.erase_panel_ids(study)
        reports = list(Report.objects.filter(study=study))
        Report.objects.filter(study=study).delete()
    for report in reports:
        remove_files(report)
    return count


def _forget_jobs(study: Study, names: Collection[str]) -> None:
    """What a job was asked, or what the panel answered it, may name people."""
    for job in list(study.jobs.all()):
        text = json.dumps([job.arguments, job.result, job.problems]).lower()
        if without_names(text, names) != text:
            Job.objects.filter(pk=job.pk).delete()
