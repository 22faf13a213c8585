"""Keeping a study's report, and knowing whether it still describes the study."""

import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Max

from annotation import VERSION
from annotation.domain.locks import lock_study, snapshot
from annotation.domain.plan import digest
from annotation.errors import InputError, counted
from annotation.models import Answer, Study
from studyapp.console.models import Report

PAGE = "report.html"
FOLDER_NAME = re.compile(r".+\.[0-9a-f]{12}")
# A folder that no report names may be one that an analysis is just finishing.
ORPHAN_AGE_S = 600
CHANGES = {
    "exclusions": "who is excluded has changed",
    "retired": "stimuli were retired",
    "metrics": "the metrics have changed",
    "settings": "the settings or the study’s state have changed",
    "version": "studyapp was upgraded",
}


@dataclass(frozen=True)
class Standing:
    """`report` is there only if it may be shown."""

    report: Report | None = None
    changes: tuple[str, ...] = ()
    why_gone: str = ""


def folder_of(report: Report) -> Path:
    return settings.HOME / "reports" / report.folder


def require_answers(study: Study) -> None:
    if not study.annotators.exclude(finished_at=None).exists():
        raise InputError("Nobody has finished this study yet, so there is nothing to analyse.")


def draft_report(study: Study) -> Report:
    """Unsaved. Call it in the snapshot in which the answers are read."""
    people = study.annotators.aggregate(n=Count("id"), done=Count("finished_at"), last=Max("id"))
    return Report(
        study=study,
        folder=f"{study.slug}.{token_hex(6)}",
        simulated=study.simulated,
        answers=Answer.objects.filter(trial__annotator__study=study).count(),
        finished=people["done"],
        annotators=people["n"],
        last_annotator=people["last"] or 0,
        digests=_digests(study),
    )


def publish(report: Report) -> None:
    """Takes the last report's place in one step, so that there is always a whole one to read."""
    study = report.study
    with transaction.atomic():
        lock_study(study)
        if _holds_the_erased(report):
            raise InputError("Someone’s answers were erased meanwhile. Run the analysis again.")
        earlier = list(Report.objects.filter(study=study))
        Report.objects.filter(study=study).delete()
        report.save()
        answers = counted(report.answers, "simulated answer" if report.simulated else "answer")
        study.events.create(action="analysed", text=f"Ran the analysis on {answers}.")
    for each in earlier:
        remove_files(each)


def report_standing(study: Study) -> Standing:
    with snapshot():
        report = Report.objects.filter(study=study).first()
        if report is None:
            return Standing()
        void, now = _holds_the_erased(report), draft_report(study)
    if void:
        remove_files(report)
        if report.simulated:
            return Standing(
                why_gone="The last report went with the simulated answers it described."
            )
        return Standing(
            why_gone="The last report was deleted, because it held the answers of someone who has "
            "since withdrawn or been erased."
        )
    if not (folder_of(report) / PAGE).is_file():
        return Standing(why_gone="The last report’s files are no longer on the server.")
    changes = []
    if answers := now.answers - report.answers:
        changes.append(f"{counted(answers, 'more answer')} came in")
    if finished := now.finished - report.finished:
        changes.append(f"{counted(finished, 'more person', 'more people')} finished")
    changes += [words for key, words in CHANGES.items() if report.digests[key] != now.digests[key]]
    return Standing(report, tuple(changes))


def remove_files(report: Report) -> None:
    shutil.rmtree(folder_of(report), ignore_errors=True)


def sweep_reports() -> None:
    """Erased answers must leave the disk even if nobody opens the Results tab."""
    reports = {report.folder: report for report in Report.objects.all()}
    for folder in (settings.HOME / "reports").glob("*"):
        if report := reports.get(folder.name):
            unwanted = _holds_the_erased(report)
        else:
            ours = FOLDER_NAME.fullmatch(folder.name)
            unwanted = bool(ours) and time.time() - folder.stat().st_mtime > ORPHAN_AGE_S
        if unwanted:
            shutil.rmtree(folder, ignore_errors=True)


def _holds_the_erased(report: Report) -> bool:
    """Ids only rise, so fewer people up to the last one means that someone has gone."""
    then = report.study.annotators.filter(pk__lte=report.last_annotator)
    return then.count() < report.annotators


def _digests(study: Study) -> dict[str, str]:
    excluded = study.annotators.filter(excluded=True).order_by("id")
    metrics = study.metrics.annotate(last=Max("scores__id")).order_by("id")
    parts = {
        "exclusions": list(excluded.values_list("id", flat=True)),
        "retired": list(study.stimuli.exclude(retired_reason="").values_list("id", flat=True)),
        "metrics": list(metrics.values_list("name", "higher_is_better", "last")),
        "settings": [study.settings, study.state],
        "version": VERSION,
    }
    return {key: digest(value) for key, value in parts.items()}
