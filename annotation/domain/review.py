"""Applying the quality rules to stored answers, and a researcher's overruling of them."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from annotation.domain.locks import lock_study
from annotation.errors import InputError, did_you_mean
from annotation.models import Annotator, Answer, Stimulus, Study, StudyList, sql
from annotation.panels.prolific import RETURNED
from annotation.quality import (
    Check,
    Instructed,
    Rating,
    Reply,
    Totals,
    Verdict,
    judge_annotators,
    judge_replies,
)
from annotation.trials import KINDS
from annotation.trials.instructed import INSTRUCTED, asked_for

MAX_REASON = 2000


def judge(
    study: Study, annotators: QuerySet[Annotator], totals: Totals | None = None
) -> dict[str, Verdict]:
    """Verdicts by pseudonym on those who finished.

    "The others" are the rest of those in `totals`, or else of `annotators`.
    """
    answers = _judged_answers(annotators)
    if study.config.benchmark:
        return judge_replies(_replies(answers), study.config.quality)
    given = answers.values_list("trial__annotator__pseudonym", "trial__stimulus", "value", "rt_ms")
    chosen = [(who, pk, value["value"], ms) for who, pk, value, ms in given if "value" in value]
    stimuli = study.stimuli.defer("images", "options").in_bulk({pk for _, pk, _, _ in chosen})
    ratings, instructed = [], []
    for pseudonym, pk, value, rt_ms in chosen:
        shown = stimuli[pk]
        if shown.kind == INSTRUCTED.name:
            instructed.append(Instructed(pseudonym, shown.name, asked_for(shown), value))
        else:
            ratings.append(Rating(pseudonym, shown.name, value, rt_ms))
    checks = {
        each.name: check_of(each)
        for each in stimuli.values()
        if each.attention_check and each.kind != INSTRUCTED.name
    }
    config = study.config
    return judge_annotators(
        ratings, checks, config.rating_scale, config.quality, instructed, totals
    )


def list_totals(study_list: StudyList) -> Totals:
    answers = _judged_answers(study_list.annotators.all()).filter(trial__stimulus__kind="rating")
    given = answers.values_list("trial__stimulus__name", "value").iterator()
    return Totals((name, value["value"]) for name, value in given if "value" in value)


def _judged_answers(annotators: QuerySet[Annotator]) -> QuerySet[Answer]:
    return Answer.objects.filter(
        trial__annotator__in=annotators.filter(finished_at__isnull=False),
        trial__stimulus__retired_reason="",
    )


def check_of(stimulus: Stimulus) -> Check:
    return Check(stimulus.hypothetical_score, stimulus.labels.get("control_type"))


def _replies(answers: QuerySet[Answer]) -> Iterator[Reply]:
    given = answers.filter(skipped=False)
    failed = {
        answer.pk
        for answer in given.filter(trial__stimulus__attention_check=True).select_related(
            "trial__stimulus"
        )
        if (passes := KINDS[answer.trial.stimulus.kind].passes)
        and passes(answer.value, answer.trial) is False
    }
    fields = ("pk", "trial__annotator__pseudonym", "trial__stimulus__item", "rt_ms")
    for pk, pseudonym, item, rt_ms in given.values_list(*fields):
        yield Reply(pseudonym, item, pk in failed, rt_ms)


def review_annotator(annotator: Annotator) -> None:
    study = annotator.study
    if study.config.quality.correlation_is_flag:  # one more rater moves everyone's correlation
        review_list(annotator.study_list)
    else:
        _store_verdicts(study, study.annotators.filter(pk=annotator.pk))
        sql.recount_included(study, annotator.study_list_id)


def review_list(study_list: StudyList) -> None:
    _store_verdicts(study_list.study, study_list.annotators.all())
    sql.recount_included(study_list.study, study_list.pk)


def _store_verdicts(study: Study, annotators: QuerySet[Annotator]) -> None:
    verdicts = judge(study, annotators)
    for annotator in annotators.only(
        "study", "study_list", "pseudonym", "flags", "excluded_by_rules"
    ):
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
    reason = clean_reason(reason)
    lock_study(study)
    annotator = named_annotator(study, pseudonym)
    if not exclude and annotator.panel_status == RETURNED:
        raise InputError(
            f"Annotator {pseudonym} returned the study on Prolific, which takes back their "
            "consent, so their answers cannot be included."
        )
    study.annotators.filter(pk=annotator.pk).update(overrule=exclude, overrule_reason=reason)
    sql.recount_included(study, annotator.study_list_id)
    action = "excluded" if exclude else "included"
    text = f"Annotator {pseudonym} was {action} by a researcher: {reason}"
    study.events.create(action=action, text=text, departure=True, annotator=annotator)


def named_annotator(study: Study, pseudonym: str) -> Annotator:
    if annotator := study.annotators.filter(pseudonym=pseudonym).first():
        return annotator
    hint = did_you_mean(pseudonym, study.annotators.values_list("pseudonym", flat=True))
    raise InputError(
        f"Study '{study}' has no annotator '{pseudonym}'.{hint} `export annotators` lists them."
    )


def clean_reason(reason: str) -> str:
    if not 1 <= len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Give a reason of up to {MAX_REASON:,} characters, for the report.")
    return reason.strip()
