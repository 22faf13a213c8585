"""Applying the quality rules to stored answers, and a researcher's overruling of them."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from annotation.batches import in_batches
from annotation.config import StudyConfig
from annotation.domain.locks import lock_study
from annotation.domain.mentions import masked
from annotation.errors import InputError, did_you_mean
from annotation.models import Annotator, Answer, Stimulus, Study, Trial, sql
from annotation.panels.prolific import RETURNED
from annotation.quality import Response, Totals, Verdict, screen_responses
from annotation.questions import Question, Value, answers_of
from annotation.questions.base import CANNOT_ANSWER, CHECK_QUESTION, QUALIFICATION
from annotation.questions.instructed import Instructed
from annotation.questions.rating import Rating

MAX_REASON = 2000


def screen(
    study: Study, annotators: QuerySet[Annotator], totals: Totals | None = None
) -> dict[str, Verdict]:
    """Verdicts by pseudonym, on the lists that they finished.

    "The others" are the rest of those in `totals`, or else of `annotators`.
    """
    return screen_responses(_responses(study, annotators), study.config.quality, totals)


def peers_of(study: Study, list_id: int) -> QuerySet[Annotator]:
    """Those whom someone who began with this list is compared with."""
    if study.config.lists.per_annotator > 1:
        return study.annotators.all()
    return study.annotators.filter(study_list=list_id)


def peer_totals(study: Study, list_id: int) -> Totals:
    return Totals(_responses(study, peers_of(study, list_id)))


def check_fault(value: Value, trial: Trial, config: StudyConfig) -> str | None:
    """None unless this answer fails its attention check; then, what a flag says of it.

    A check tests the question that it names, or else the first that can tell. Where that is a
    table's several questions, most of them must be wrong.
    """
    named = str(trial.stimulus.labels.get(CHECK_QUESTION) or "").strip() if config.listed else ""
    outcomes: dict[str, list[tuple[bool, str]]] = {}
    answers = answers_of(value, trial, config)
    for question, own in sorted(answers, key=lambda answer: not answer[0].show_prompt):
        if own == CANNOT_ANSWER:  # it tells nothing, and no other question takes its place
            outcomes.setdefault(question.listed_name, [])
        elif (passed := question.passes(own, trial, config.quality)) is not None:
            fault = question.fault(own, trial)
            outcomes.setdefault(question.listed_name, []).append((passed, fault))
    tested = outcomes.get(named, []) if named else next(iter(outcomes.values()), [])
    faults = [fault for passed, fault in tested if not passed]
    if 2 * len(faults) <= len(tested):
        return None
    return faults[0] if len(tested) == 1 else f"{len(faults)} of {len(tested)} answers wrong"


def _responses(study: Study, annotators: QuerySet[Annotator]) -> Iterator[Response]:
    config = study.config
    answers = Answer.objects.filter(
        trial__annotator__in=annotators,
        trial__assignment__finished_at__isnull=False,
        trial__stimulus__retired_reason="",
        skipped=False,
    ).exclude(trial__stimulus__kind=QUALIFICATION)
    fields = ("annotator__pseudonym", "assignment__number", "stimulus", "shown")
    given = answers.values_list(*(f"trial__{name}" for name in fields), "value", "rt_ms")
    trials: dict[int, Trial] = {}  # one for each stimulus, since building them is what costs
    for batch in in_batches(given.iterator()):
        new = Stimulus.objects.defer("images").in_bulk({row[2] for row in batch} - trials.keys())
        trials |= {pk: Trial(stimulus=stimulus) for pk, stimulus in new.items()}
        for pseudonym, number, pk, shown, value, rt_ms in batch:
            trial, stimulus = trials[pk], trials[pk].stimulus
            if not config.asked_about(stimulus.kind)[0].screened:
                continue
            trial.shown, instructed = shown, stimulus.kind == Instructed.subject
            yield Response(
                pseudonym,
                stimulus.item or stimulus.name,
                () if instructed else _ratings(answers_of(value, trial, config)),
                rt_ms,
                stimulus.attention_check,
                check_fault(value, trial, config) if stimulus.attention_check else None,
                instructed,
                number > 1,
            )


def _ratings(answers: list[tuple[Question, Value]]) -> tuple[tuple[str, float | None], ...]:
    return tuple((q.name, own.get("value")) for q, own in answers if isinstance(q, Rating))


def review_annotator(annotator: Annotator) -> None:
    study = annotator.study
    if study.config.quality.correlation_is_flag:  # one more rater moves everyone's correlation
        review_peers(study, annotator.study_list_id)
    else:
        _store_verdicts(study, study.annotators.filter(pk=annotator.pk))
        _recount(study, annotator.study_list_id)


def review_peers(study: Study, list_id: int) -> None:
    _store_verdicts(study, peers_of(study, list_id))
    _recount(study, list_id)


def _recount(study: Study, list_id: int) -> None:
    sql.recount_included(study, None if study.config.lists.per_annotator > 1 else list_id)


def _store_verdicts(study: Study, annotators: QuerySet[Annotator]) -> None:
    verdicts = screen(study, annotators)
    tested = annotators.exclude(qualified=False)  # failing the test is a verdict that stays
    for annotator in tested.only("study", "study_list", "pseudonym", "flags", "excluded_by_rules"):
        verdict = verdicts.get(annotator.pseudonym, Verdict())
        if (annotator.flags, annotator.excluded_by_rules) != ([*verdict.flags], verdict.excluded):
            Annotator.objects.filter(pk=annotator.pk).update(
                flags=verdict.flags,
                failed_checks=verdict.failed_checks,
                failed_instructed_checks=verdict.failed_instructed_checks,
                excluded_by_rules=verdict.excluded,
            )


@transaction.atomic
def overrule(study: Study, pseudonym: str, exclude: bool, reason: str) -> None:
    reason = clean_reason(study, reason)
    lock_study(study)
    annotator = named_annotator(study, pseudonym)
    if not exclude and annotator.panel_status == RETURNED:
        raise InputError(
            f"Annotator {pseudonym} returned the study on Prolific, which takes back their "
            "consent, so their answers cannot be included."
        )
    if not exclude and annotator.qualified is False:
        raise InputError(
            f"Annotator {pseudonym} failed the qualification test, so has no answers to include."
        )
    study.annotators.filter(pk=annotator.pk).update(overrule=exclude, overrule_reason=reason)
    _recount(study, annotator.study_list_id)
    action = "excluded" if exclude else "included"
    text = f"Annotator {pseudonym} was {action} by a researcher: {reason}"
    study.events.create(action=action, text=text, departure=True, annotator=annotator)


@transaction.atomic
def lift_overruling(study: Study, pseudonym: str, reason: str) -> None:
    """Let the rules decide again. The log and the report keep both decisions."""
    reason = clean_reason(study, reason)
    lock_study(study)
    annotator = named_annotator(study, pseudonym)
    if annotator.overrule is None:
        return
    study.annotators.filter(pk=annotator.pk).update(overrule=None, overrule_reason="")
    _recount(study, annotator.study_list_id)
    text = f"The overruling on annotator {pseudonym} was taken back, so the rules decide: {reason}"
    study.events.create(action="unoverruled", text=text, departure=True, annotator=annotator)


def named_annotator(study: Study, pseudonym: str) -> Annotator:
    if annotator := study.annotators.filter(pseudonym=pseudonym).first():
        return annotator
    hint = did_you_mean(pseudonym, study.annotators.values_list("pseudonym", flat=True))
    raise InputError(
        f"Study '{study}' has no annotator '{pseudonym}'.{hint} `export annotators` lists them."
    )


def clean_reason(study: Study, reason: str) -> str:
    if not 1 <= len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Give a reason of up to {MAX_REASON:,} characters, for the report.")
    return str(masked(study, reason.strip()))
