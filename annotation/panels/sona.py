"""A school's SONA pool. Its ids are short numbers, so knowing one proves nothing."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from annotation.config import PanelSettings
from annotation.languages import _
from annotation.panels.panel import Arrival, Panel, bad_link, link_value


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    if not (code := link_value(params, "survey_code")):
        return None
    if not re.fullmatch(r"[0-9]{2,7}", code):
        raise bad_link(_("has a survey_code that is not one of SONA's"))
    return Arrival("sona", code)


def credit_url(settings: PanelSettings) -> str:
    """SONA hands out its address with a dummy for the code."""
    url = urlsplit(settings.redirect_url)
    kept = [part for part in url.query.split("&") if not part.lower().startswith("survey_code")]
    return url._replace(query="&".join([*filter(None, kept), "survey_code={id}"])).geturl()


SONA = Panel(
    name="sona",
    title="SONA",
    advice="Give SONA this link as the study’s URL. People get their credit on the way back, "
    "through SONA’s client-side completion URL.",
    recognise=recognise,
    link_query=lambda settings: "survey_code=%SURVEY_CODE%",
    redirect_url=credit_url,
)
