"""The exports. Each holds everyone, with the unfinished and the excluded marked as such.

Rows are read as they are written out, so do both inside `snapshot()`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django.db import OperationalError
from django.db.models import Count, Q

from annotation.domain.answers import TIMINGS
from annotation.domain.demographics import demographics_of, trait_names
from annotation.domain.review import judge
from annotation.models import Annotator, Answer, PanelIdentity, Study
from annotation.tables import column_name
from annotation.trials import KINDS, QUESTION_KINDS
from annotation.trials.kind import TrialKind

Row = dict[str, Any]

STATUS = ("status", "excluded", "exclusion_reason", "simulated")
CIRCUMSTANCES = ("list", "position", "retired", *TIMINGS, "answered_at", *STATUS)
PANEL_IDS = ("participant_id", "submission_id")


class Export(NamedTuple):
    columns: tuple[str, ...]
    rows: Iterator[Row]


def export_table(study: Study, name: str, panel_ids: bool = False) -> Export:
    columns, rows = TABLES[name](study)
    if not panel_ids:
        return Export(columns, rows)
    identities = PanelIdentity.objects.filter(annotator__study=study)
    ids = {
        pseudonym: dict(zip(PANEL_IDS, values, strict=True))
        for pseudonym, *values in identities.values_list("annotator__pseudonym", *PANEL_IDS)
    }
    return Export((*columns, *PANEL_IDS), (row | ids.get(row["annotator"], {}) for row in rows))


def tables_of(study: Study) -> list[str]:
    """Those that this study can have rows in."""
    if not study.config.benchmark:
        return [name for name in TABLES if name not in {k.table for k in QUESTION_KINDS.values()}]
    kinds = set(study.stimuli.order_by().values_list("kind", flat=True).distinct())
    return [*(kind.table for kind in KINDS.values() if kind.name in kinds), "answers", "annotators"]


def log_export(study: Study, name: str, panel_ids: bool = False) -> None:
    text = f"Exported: {name}{', with panel ids' if panel_ids else ''}."
    # A full disk or a busy database must not keep answers from being rescued.
    with suppress(OperationalError):
        study.events.create(action="exported", text=text)


def keys_sorted(value: Any) -> Any:
    """PostgreSQL reorders JSON's keys and SQLite does not; an export is the same from both."""
    if isinstance(value, dict):
        return {key: keys_sorted(value[key]) for key in sorted(value)}
    return [keys_sorted(each) for each in value] if isinstance(value, list) else value


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None


def _status(annotator: Annotator) -> Row:
    return {
        "annotator": annotator.pseudonym,
        "list": annotator.study_list.number,
        "status": annotator.status,
        "excluded": annotator.excluded,
        "exclusion_reason": annotator.exclusion_reason,
        "simulated": bool(annotator.simulated_kind),
    }


def _answers(study: Study, kind: str | None = None) -> Iterator[tuple[Answer, Row]]:
    """Every answer; or, of one kind, those that are not skips."""
    # In the answers' order, so that only one is in memory at a time.
    people = study.annotators.select_related("study_list").order_by("id").iterator()
    person_id, status = 0, dict[str, Any]()
    stimuli = {stimulus.pk: stimulus for stimulus in study.stimuli.all()}
    answers = Answer.objects.filter(trial__annotator__study=study).select_related("trial")
    if kind:
        answers = answers.filter(trial__stimulus__kind=kind)
    if kind == "text":
        answers = answers.select_related("grade")
    for answer in answers.order_by("trial__annotator_id", "trial__position").iterator():
        if kind and answer.skipped:
            continue
        trial = answer.trial
        trial.stimulus = stimuli[trial.stimulus_id]
        if trial.annotator_id != person_id:
            person_id = trial.annotator_id
            status = _status(next(each for each in people if each.pk == person_id))
        circumstances = {
            **status,
            **{name: getattr(answer, name) for name in TIMINGS},
            "position": trial.position,
            "retired": trial.stimulus.retired,
            "answered_at": timestamp(answer.answered_at),
        }
        yield answer, circumstances


def _kind_table(kind: TrialKind, study: Study) -> Export:
    own = ("annotator", *kind.columns, *CIRCUMSTANCES)
    labels = _label_columns(study, kind, {*own, *PANEL_IDS})
    rows = (
        {
            labels[name]: cell
            for name, cell in answer.trial.stimulus.labels.items()
            if name in labels
        }
        | circumstances
        | row
        for answer, circumstances in _answers(study, kind.name)
        for row in kind.rows(answer.value, answer.trial)
    )
    return Export((*own, *labels.values()), rows)


def _label_columns(study: Study, kind: TrialKind, taken: set[str]) -> dict[str, str]:
    """A label never takes the place of one of our columns, however it is spelt."""
    names = {
        name
        for labels in study.stimuli.filter(kind=kind.name).values_list("labels", flat=True)
        for name, value in labels.items()
        if value is not None and not isinstance(value, list)
    }
    spoken_for = {_letters(name) for name in taken}
    columns = {}
    for name in sorted(names):
        column = name
        while _letters(column) in spoken_for:
            column = f"label_{column}"
        spoken_for.add(_letters(column))
        columns[name] = column
    return columns


def _letters(name: str) -> str:
    return column_name(name).replace("_", "").replace("-", "")


def _all_answers(study: Study) -> Export:
    def rows() -> Iterator[Row]:
        for answer, circumstances in _answers(study):
            trial, stimulus = answer.trial, answer.trial.stimulus
            yield circumstances | {
                "kind": stimulus.kind,
                "stimulus": stimulus.name,
                "answer": keys_sorted(answer.value),
                "skipped": answer.value.get("skipped"),
                "shown": [stimulus.options[index]["name"] for index in trial.shown] or None,
                "attention_check": stimulus.attention_check,
            }

    own = ("annotator", "kind", "stimulus", "answer", "skipped", "shown", "attention_check")
    return Export((*own, *CIRCUMSTANCES), rows())


def _marks(study: Study) -> Export:
    def rows() -> Iterator[Row]:
        for answer, circumstances in _answers(study, "rating"):
            stimulus = answer.trial.stimulus
            where = {"sample_id": stimulus.name, "image_id": stimulus.images[0]["image_id"]}
            for number, point in enumerate(answer.value.get("marks", ()), 1):
                yield circumstances | where | point | {"mark": number}

    own = ("annotator", "sample_id", "image_id", "mark", "x", "y", "list", "position", "retired")
    return Export((*own, *STATUS), rows())


def _annotators(study: Study) -> Export:
    # Warnings compare people with the others, so they move as those come in and are not stored.
    warnings = {
        pseudonym: verdict.warnings
        for study_list in study.lists.all()
        for pseudonym, verdict in judge(study, study_list.annotators.all()).items()
    }
    annotators = study.annotators.select_related("study_list").annotate(
        answers=Count("trials__answer"),
        skips=Count("trials__answer", filter=Q(trials__answer__skipped=True)),
    )
    traits = demographics_of(study)

    def row(annotator: Any) -> Row:
        finished = annotator.finished_at
        return _status(annotator) | {
            "simulated_kind": annotator.simulated_kind,
            "flags": "; ".join(annotator.flags),
            "warnings": "; ".join(warnings.get(annotator.pseudonym, ())),
            "failed_checks": annotator.failed_checks,
            "failed_instructed_checks": annotator.failed_instructed_checks,
            "overruled": annotator.overrule is not None,
            "overrule_reason": annotator.overrule_reason,
            "panel": annotator.panel,
            "panel_status": annotator.panel_status,
            "started_at": timestamp(annotator.started_at),
            "finished_at": timestamp(finished),
            "duration_s": finished and round((finished - annotator.started_at).total_seconds(), 1),
            "answers": annotator.answers,
            "skips": annotator.skips,
            "comment": annotator.comment,
            **{f"profile.{name}": text for name, text in (annotator.profile or {}).items()},
            **{f"demographics.{name}": text for name, text in traits.get(annotator.pk, {}).items()},
        }

    columns = (
        *("annotator", "list", *STATUS, "simulated_kind"),
        *("flags", "warnings", "failed_checks", "overruled", "overrule_reason", "panel"),
        *("started_at", "finished_at", "duration_s", "answers", "skips", "comment"),
        *("failed_instructed_checks", "panel_status"),
        *(f"profile.{question.name}" for question in study.config.profile),
        *(f"demographics.{name}" for name in trait_names(traits)),
    )
    return Export(columns, map(row, annotators.order_by("id").iterator()))


TABLES: dict[str, Callable[[Study], Export]] = {
    **{kind.table: partial(_kind_table, kind) for kind in KINDS.values()},
    "answers": _all_answers,
    "marks": _marks,
    "annotators": _annotators,
}
