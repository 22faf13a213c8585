"""The exports. Each holds everyone, with the unfinished and the excluded marked as such.

Rows are read as they are written out, so do both inside `snapshot()`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import OperationalError

from annotation.batches import in_batches
from annotation.domain.answers import TIMINGS
from annotation.exports.annotators import annotators_table
from annotation.exports.rows import STATUS, Export, Row, keys_sorted, status_of, timestamp
from annotation.files.tables import column_name
from annotation.files.tables.grid import letters_of
from annotation.models import Answer, PanelIdentity, Study
from annotation.trials import KINDS, QUESTION_KINDS
from annotation.trials.kind import TrialKind

CIRCUMSTANCES = ("list", "position", "retired", *TIMINGS, "answered_at", *STATUS)
PANEL_IDS = ("participant_id", "submission_id")


def export_table(study: Study, name: str, panel_ids: bool = False) -> Export:
    columns, rows = TABLES[name](study)
    if not panel_ids:
        return Export(columns, rows)
    return Export((*columns, *PANEL_IDS), _with_panel_ids(study, rows))


def _with_panel_ids(study: Study, rows: Iterator[Row]) -> Iterator[Row]:
    for batch in in_batches(rows):
        people = study.annotators.filter(pseudonym__in={row["annotator"] for row in batch})
        identities = PanelIdentity.objects.filter(annotator__in=people)
        ids = {
            pseudonym: dict(zip(PANEL_IDS, values, strict=True))
            for pseudonym, *values in identities.values_list("annotator__pseudonym", *PANEL_IDS)
        }
        yield from (row | ids.get(row["annotator"], {}) for row in batch)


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
            status = status_of(next(each for each in people if each.pk == person_id))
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
    return letters_of(column_name(name))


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


TABLES: dict[str, Callable[[Study], Export]] = {
    **{kind.table: partial(_kind_table, kind) for kind in KINDS.values()},
    "answers": _all_answers,
    "marks": _marks,
    "annotators": annotators_table,
}
