"""Keeping a study's report, and knowing whether it still describes the study."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from secrets import token_hex

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from annotation import VERSION
from annotation.domain.locks import lock_study, snapshot
from annotation.domain.plan import digest
from annotation.errors import InputError, counted
from annotation.files import FileSet, open_files
from annotation.models import Answer, Grade, Study
from annotation.storage import read_stored, store, stored_paths
from studyapp.console.models import Report

PAGE = "report.html"
FOLDER = "reports"  # in the storage
UNFINISHED = "unfinished-reports"  # in the home folder
# A folder that no report names may be one that an analysis is just finishing.
ORPHAN_AGE = timedelta(minutes=10)
CHANGES = {
    "exclusions": "who is excluded has changed",
    "retired": "stimuli were retired",
    "metrics": "the metrics have changed",
    "models": "the models have changed",
    "grades": "the judge’s verdicts have changed",
    "settings": "the settings or the study’s state have changed",
    "version": "studyapp was upgraded",
}


@dataclass(frozen=True)
class Standing:
    """`report` is there only if it may be shown."""

    report: Report | None = None
    changes: tuple[str, ...] = ()
    why_gone: str = ""


def page_path(report: Report) -> str:
    return f"{FOLDER}/{report.folder}/{PAGE}"


def files_of(report: Report) -> FileSet:
    folder = f"{FOLDER}/{report.folder}"
    names = {path.removeprefix(f"{folder}/"): path for path in stored_paths(folder)}
    loaders = {name: partial(read_stored, path, name) for name, path in names.items()}
    return FileSet(report.study.slug, loaders)


@contextmanager
def publishing(report: Report) -> Iterator[Path]:
    """A local folder to write it in. It then goes to the storage, which all servers share."""
    local = settings.HOME / UNFINISHED / report.folder
    try:
        yield local
        files = open_files(local)
        for name in files:
            store(f"{FOLDER}/{report.folder}/{name}", files.read(name))
        _publish(report)
    except BaseException:
        remove_files(report)
        raise
    finally:
        shutil.rmtree(local, ignore_errors=True)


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


def _publish(report: Report) -> None:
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
    try:
        if not default_storage.exists(page_path(report)):
            return Standing(why_gone="The last report’s files are no longer on the server.")
    except OSError as error:
        return Standing(why_gone=f"The last report cannot be read now: {error.strerror}.")
    changes = []
    if answers := now.answers - report.answers:
        changes.append(f"{counted(answers, 'more answer')} came in")
    if finished := now.finished - report.finished:
        changes.append(f"{counted(finished, 'more person', 'more people')} finished")
    changes += [
        words
        for key, words in CHANGES.items()
        if report.digests.get(key, now.digests[key]) != now.digests[key]
    ]
    return Standing(report, tuple(changes))


def live_folders() -> set[str]:
    """Of the reports that may still be shown."""
    return {report.folder for report in Report.objects.all() if not _holds_the_erased(report)}


def remove_files(report: Report) -> None:
    with suppress(OSError):  # the sweep tries again
        _remove(f"{FOLDER}/{report.folder}")


def sweep_reports() -> None:
    """Erased answers must leave the storage even if nobody opens the Results tab."""
    stale = timezone.now() - ORPHAN_AGE
    for folder in (settings.HOME / UNFINISHED).glob("*"):  # of an analysis that was killed
        if folder.stat().st_mtime < stale.timestamp():
            shutil.rmtree(folder, ignore_errors=True)
    try:
        names = default_storage.listdir(FOLDER)[0]
    except FileNotFoundError:
        return
    reports = {report.folder: report for report in Report.objects.all()}
    for name in names:
        if report := reports.get(name):
            unwanted = _holds_the_erased(report)
        else:
            times = map(default_storage.get_modified_time, stored_paths(f"{FOLDER}/{name}"))
            unwanted = max(times, default=timezone.now()) < stale
        if unwanted:
            _remove(f"{FOLDER}/{name}")


def _remove(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in sorted(files, key=lambda name: name != PAGE):  # no page, no half a report
            default_storage.delete(f"{folder}/{name}")
        for name in folders:
            _remove(f"{folder}/{name}")
        default_storage.delete(folder)


def _holds_the_erased(report: Report) -> bool:
    """Ids only rise, so fewer people up to the last one means that someone has gone."""
    then = report.study.annotators.filter(pk__lte=report.last_annotator)
    return then.count() < report.annotators


def _digests(study: Study) -> dict[str, str]:
    excluded = study.annotators.filter(excluded=True).order_by("id")
    metrics = study.metrics.annotate(last=Max("scores__id")).order_by("id")
    grades = Grade.objects.filter(answer__trial__annotator__study=study)
    parts = {
        "exclusions": list(excluded.values_list("id", flat=True)),
        "retired": list(study.stimuli.exclude(retired_reason="").values_list("id", flat=True)),
        "metrics": list(metrics.values_list("name", "higher_is_better", "last")),
        "models": list(study.predictions.values_list("id", flat=True)),
        "grades": list(grades.order_by("pk").values_list("pk", "correct")),
        "settings": [study.settings, study.state],
        "version": VERSION,
    }
    return {key: digest(value) for key, value in parts.items()}
