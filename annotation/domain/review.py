"""Applying the quality rules to stored answers, and a researcher's overruling of them."""

from django.db import transaction
from django.db.models import QuerySet

from annotation.domain.locks import lock_study
from annotation.errors import InputError, did_you_mean
from annotation.models import Annotator, Answer, Study, StudyList
from annotation.quality import Check, Instructed, Rating, Verdict, judge_annotators

MAX_REASON = 2000


def judge(study: Study, annotators: QuerySet[Annotator]) -> dict[str, Verdict]:
    """Verdicts by pseudonym on those who finished. "The others" are the rest of `annotators`."""
    answers = Answer.objects.filter(
        trial__annotator__in=annotators.filter(finished_at__isnull=False),
        trial__stimulus__retired_reason="",
    )
    fields = ("trial__annotator__pseudonym", "trial__stimulus__name", "value")
    rated = answers.filter(trial__stimulus__kind="rating").values_list(*fields, "rt_ms")
    ratings = [
        Rating(pseudonym, name, value["value"], rt_ms)
        for pseudonym, name, value, rt_ms in rated
        if "value" in value
    ]
    checks = {
        check.name: Check(check.hypothetical_score, check.labels.get("control_type"))
        for check in study.stimuli.filter(kind="rating", attention_check=True)
    }
    obeyed = answers.filter(trial__stimulus__kind="instructed")
    instructed = [
        Instructed(pseudonym, name, right["value"], value["value"])
        for pseudonym, name, value, right in obeyed.values_list(
            *fields, "trial__stimulus__right_answer"
        )
        if "value" in value
    ]
    config = study.config
    return judge_annotators(ratings, checks, config.rating_scale, config.quality, instructed)


def review_annotator(annotator: Annotator) -> None:
    study = annotator.study
    if study.config.quality.correlation_is_flag:  # one more rater moves everyone's correlation
        review_list(annotator.study_list)
    else:
        _store_verdicts(study, study.annotators.filter(pk=annotator.pk))


def review_list(study_list: StudyList) -> None:
    _store_verdicts(study_list.study, study_list.annotators.all())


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
    study.annotators.filter(pk=annotator.pk).update(overrule=exclude, overrule_reason=reason)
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
        raise InputError(f"Give a --reason of up to {MAX_REASON:,} characters, for the report.")
    return reason.strip()
