"""Taking names out of what people wrote.

Annotators paste their panel id into a comment to be sure of their pay, and researchers name people
in their reasons.
"""

import re
from collections.abc import Collection

from django.db.models import Q

from annotation.models import Event, Study

# Shorter names, such as SONA's numbers, would match what people write by chance.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{6,}[A-Za-z0-9]")
ERASED = "[erased]"


def _without(text: str, names: Collection[str]) -> str:
    """`names` are in lower case."""
    return NAME.sub(lambda word: ERASED if word[0].lower() in names else word[0], text)


def erase_mentions(study: Study, names: Collection[str]) -> None:
    wrote = study.annotators.filter(
        ~Q(comment="") | ~Q(overrule_reason="") | Q(profile__isnull=False)
    )
    for texts in list(wrote.values("pk", "comment", "overrule_reason", "profile")):
        profile = texts["profile"]
        cleaned = {
            "comment": _without(texts["comment"], names),
            "overrule_reason": _without(texts["overrule_reason"], names),
            "profile": profile and {key: _without(text, names) for key, text in profile.items()},
        }
        if changed := {key: new for key, new in cleaned.items() if new != dict(texts)[key]}:
            study.annotators.filter(pk=texts["pk"]).update(**changed)
    for pk, text in list(study.events.values_list("pk", "text")):
        if _without(text, names) != text:
            Event.objects.filter(pk=pk).update(text=_without(text, names))
