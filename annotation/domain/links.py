"""The links that a researcher hands out."""

from random import Random

from django.conf import settings
from django.core import signing
from django.http import HttpRequest

from annotation.errors import InputError
from annotation.languages import _
from annotation.models import Study, StudyList
from annotation.models.study import new_preview_key
from annotation.panels import PANELS, personal
from annotation.refusal import Refusal

DEFAULT_PORT = 8000
PREVIEW_SALT = "annotation.preview"


def site_address(port: int = DEFAULT_PORT) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def site_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def study_link(study: Study, site: str) -> str:
    return f"{site}/s/{study.slug}/"


def panel_link(study: Study, site: str) -> str:
    panel = study.config.panel
    return f"{study_link(study, site)}?{PANELS[panel.name].link_query(panel)}".removesuffix("?")


def personal_link(study: Study, site: str, key: str) -> str:
    return f"{study_link(study, site)}?{personal.PARAMETER}={key}"


def preview_link(study: Study, site: str, list_number: int | None = None) -> str:
    """Signed, since a preview shows the stimuli without taking a place."""
    numbers = list(study.lists.values_list("number", flat=True))
    if list_number is not None and list_number not in numbers:
        raise InputError(
            f"Study '{study}' has no list {list_number}, only {numbers[0]} to {numbers[-1]}."
        )
    which = "any" if list_number is None else str(list_number)
    return f"{study_link(study, site)}?preview={_signer(study).sign(which)}"


def previewed_list(study: Study, preview: str, random: Random) -> StudyList:
    try:
        which = _signer(study).unsign(preview)
    except signing.BadSignature:
        which = None
    if lists := [each for each in study.lists.all() if which in ("any", str(each.number))]:
        return random.choice(lists)
    raise Refusal("bad_link", _("This preview link is not valid. Ask for a new one."))


def end_previews(study: Study) -> None:
    """Ends every preview link that has been handed out."""
    study.preview_key = new_preview_key()
    study.save(update_fields=["preview_key"])


def _signer(study: Study) -> signing.Signer:
    return signing.Signer(salt=f"{PREVIEW_SALT}:{study.slug}{study.preview_key}", sep=".")
