"""Forgetting who the annotators are, while their answers stay."""

from urllib.parse import quote

from django.db import transaction

from annotation.domain.locks import lock_study
from annotation.domain.mentions import erase_mentions, known_ids
from annotation.errors import counted
from annotation.models import PanelIdentity, PanelStudy, Study, Submission


@transaction.atomic
def erase_panel_ids(study: Study) -> int:
    """Returns how many annotators had one. Keyed hashes stay, to refuse a second go."""
    lock_study(study)
    identities = PanelIdentity.objects.filter(annotator__study=study)
    people = list(identities.values_list("pk", "participant_id", "annotator__redirect_url"))
    for pk, participant_id, url in people:
        if quote(participant_id, safe="") in url:  # as in the way back to SONA
            study.annotators.filter(pk=pk).update(redirect_url="")
    count = len(people)
    erase_mentions(study, known_ids(study))
    identities.delete()
    Submission.objects.filter(panel_study__study=study).delete()
    PanelStudy.objects.filter(study=study).update(ids_erased=True)
    study.personal_links.filter(revoked=False).exclude(annotator=None).delete()
    study.personal_links.update(name="", annotator=None)
    text = f"The panel ids of {counted(count, 'annotator')} were erased."
    study.events.create(action="erased_ids", text=text)
    return count
