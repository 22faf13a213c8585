"""Taking consent back."""

from django.db import transaction

from annotation.domain.locks import lock_study
from annotation.domain.review import review_list
from annotation.models import Annotator


@transaction.atomic
def withdraw(annotator: Annotator) -> None:
    """Erase the person and their answers, and free their place."""
    study = annotator.study
    lock_study(study)
    # Locked first, so that an answer on its way in is erased too and not left behind.
    current = study.annotators.select_for_update().filter(pk=annotator.pk).first()
    if current is None:
        return
    study.withdrawals.create(keyed_hash=current.panel_hash or current.resume_hash)
    current.delete()
    if study.config.quality.correlation_is_flag:
        review_list(current.study_list)
