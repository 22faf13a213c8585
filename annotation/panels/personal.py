"""Links that are made here, one for each person. Whether a key exists is for the database."""

from collections.abc import Mapping

from annotation.config import PanelSettings
from annotation.panels.panel import Arrival, Panel, link_value

PARAMETER = "personal"


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    key = link_value(params, PARAMETER).lower()
    return Arrival("personal", key) if key else None


PERSONAL = Panel(
    name="personal",
    title="Personal links",
    advice="Each person gets a link of their own, and nobody gets in without one.",
    recognise=recognise,
    link_query=lambda settings: f"{PARAMETER}={{KEY}}",
    redirect_url=lambda settings: settings.redirect_url,
)
