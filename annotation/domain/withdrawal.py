"""Taking consent back."""

from django.db import transaction

from annotation.domain.locks import lock_study
from annotation.domain.mentions import erase_mentions, known_ids
from annotation.domain.receipts import receipt_for
from annotation.domain.review import named_annotator, review_peers
from annotation.errors import counted
from annotation.models import Annotator, Answer, Study, Withdrawal, sql


def identifiers_of(annotator: Annotator) -> set[str]:
    study, pseudonym = annotator.study, annotator.pseudonym
    panel_ids = known_ids(study, annotator=annotator.pk).get(annotator.pk, ())
    return {pseudonym, receipt_for(study, pseudonym), *panel_ids}


@transaction.atomic
def withdraw(annotator: Annotator) -> None:
    """Erase the person and their answers, and free their place."""
    study = annotator.study
    lock_study(study)
    # Locked first, so that an answer on its way in is erased too and not left behind.
    current = study.annotators.select_for_update().filter(pk=annotator.pk).first()
    if current is None:
        return
    identity = current.panel_hash or current.resume_hash
    study.withdrawals.create(
        keyed_hash=Withdrawal.SIMULATED if current.simulated_kind else identity
    )
    names = identifiers_of(current)
    current.delete()
    sql.recount_included(study)
    erase_mentions(study, {None: names})
    if study.config.quality.uses_the_crowd:
        review_peers(study, current.study_list_id)


@transaction.atomic
def erase_annotator(study: Study, pseudonym: str) -> None:
    """A researcher's withdrawal of someone. It takes answers away, so the report tells of it."""
    lock_study(study)
    annotator = named_annotator(study, pseudonym)
    answers = counted(Answer.objects.filter(trial__annotator=annotator).count(), "answer")
    standing = "excluded" if annotator.excluded else annotator.status
    withdraw(annotator)
    text = f"A researcher erased an annotator ({standing}) and their {answers}."
    study.events.create(action="erased", text=text, departure=not annotator.simulated_kind)
