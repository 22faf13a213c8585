"""Studies that recruit on the stand-in for Prolific."""

from annotation.domain.prolific import drafts, listing
from annotation.domain.prolific.submissions import sync
from annotation.domain.prolific.tokens import prolific_for, store_token
from tests.prolific_stand_in import TOKEN
from tests.studies import make_study
from tests.visitors import Visitor, careful_answer

SITE = "http://127.0.0.1:8000"


def api(study):
    return prolific_for(study, administrator=False)


def drafted_study(folder, places=10, toml="", **shape):
    """It pays £1.50 for 10 minutes."""
    study = make_study(folder, toml=toml, **shape)
    store_token(study, TOKEN)
    drafts.create_draft(study, api(study), drafts.Draft("Pilot", "Look.", places, 10, 150), SITE)
    return study


def published_study(folder, **shape):
    study = drafted_study(folder, **shape)
    listing.publish(study, api(study), listing.publishing_bill(listing.linked(study)))
    return study


def starter(prolific):
    """A person on Prolific, whose `visitor` has a place here."""
    person = prolific.send()
    person.visitor = Visitor().arrive(**person.params)
    return person


def finisher(prolific, how=careful_answer):
    person = starter(prolific)
    person.submit(person.visitor.answer(how=how).complete()[1]["redirect_url"])
    return person


def synced(study):
    sync(study, api(study))
    return listing.linked(study)


def log_of(study, action):
    return list(study.events.filter(action=action).values_list("text", flat=True))
