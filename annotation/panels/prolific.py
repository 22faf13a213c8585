from collections.abc import Mapping

from annotation.config import PanelSettings
from annotation.panels.panel import Arrival, Panel, bad_link, link_value

PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc={code}"


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    if not link_value(params, "PROLIFIC_PID"):
        return None
    participant, study, submission = (link_value(params, name) for name in PARAMETERS)
    if settings.study_id and study != settings.study_id:
        raise bad_link("belongs to another study")
    return Arrival("prolific", participant, submission)


def redirect_url(settings: PanelSettings) -> str:
    return (settings.name == "prolific" and settings.redirect_url) or COMPLETION_URL


PROLIFIC = Panel(
    name="prolific",
    recognise=recognise,
    link_query=lambda settings: "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS),
    redirect_url=redirect_url,
)
