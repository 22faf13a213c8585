"""Links for people whom a researcher invites by name. Each admits one annotator."""

import secrets
from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max

from annotation.domain.links import personal_link
from annotation.domain.locks import lock_study
from annotation.errors import InputError, counted
from annotation.files.tables import csv_bytes
from annotation.files.tables.text import UNSTORABLE
from annotation.models import PersonalLink, Study

MAX_AT_ONCE = 10_000
MAX_NAME = 200
COLUMNS = ("number", "name", "link", "status")


@transaction.atomic
def make_links(study: Study, names: Sequence[str] = (), unnamed: int = 0) -> list[PersonalLink]:
    """One for each name that is not blank, and `unnamed` more."""
    given = [clean for name in names if (clean := UNSTORABLE.sub("", name).strip())]
    if unnamed < 0 or not 1 <= len(given) + unnamed <= MAX_AT_ONCE:
        raise InputError(f"Give names or a number, for 1 to {MAX_AT_ONCE:,} links at a time.")
    if long := next((name for name in given if len(name) > MAX_NAME), None):
        raise InputError(f"The name '{long[:30]}…' is over {MAX_NAME} characters. One name a line.")
    lock_study(study)
    in_use = study.personal_links.filter(revoked=False).values_list("name", flat=True)
    uses = Counter([*in_use, *given])
    if twice := next((name for name in given if uses[name] > 1), None):
        raise InputError(f"'{twice}' would have two links. Revoke one, or tell the names apart.")
    last = study.personal_links.aggregate(last=Max("number"))["last"] or 0
    links = PersonalLink.objects.bulk_create(
        PersonalLink(study=study, number=number, name=name, key=secrets.token_hex(12))
        for number, name in enumerate([*given, *[""] * unnamed], last + 1)
    )
    study.events.create(action="links", text=f"Made {counted(len(links), 'personal link')}.")
    return links


@transaction.atomic
def revoke_link(study: Study, number: int) -> None:
    """The link stops working. Any answers that came through it stay."""
    lock_study(study)
    if not study.personal_links.filter(number=number).update(revoked=True):
        raise InputError(f"Study '{study}' has no personal link {number}.")
    study.events.create(action="links", text=f"Personal link {number} was revoked.")


def links_csv(study: Study, site: str) -> bytes:
    rows = [
        {
            "number": link.number,
            "name": link.name,
            "link": "" if link.revoked else personal_link(study, site, link.key),
            "status": link.status,
        }
        for link in study.personal_links.select_related("annotator")
    ]
    study.events.create(action="exported", text="Exported: the personal links.")
    return csv_bytes(COLUMNS, rows)
