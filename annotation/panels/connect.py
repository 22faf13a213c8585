"""CloudResearch Connect, which adds its parameters to the plain link by itself."""

from collections.abc import Mapping

from annotation.config import PanelSettings
from annotation.languages import _
from annotation.panels.panel import Arrival, Panel, bad_link, link_value


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    if not (participant := link_value(params, "participantId")):
        return None
    project = link_value(params, "projectId")  # optional, so its absence proves nothing
    if settings.study_id and project and project.lower() != settings.study_id.lower():
        raise bad_link(_("belongs to another study"))
    return Arrival("connect", participant, link_value(params, "assignmentId"))


CONNECT = Panel(
    name="connect",
    title="CloudResearch Connect",
    advice="Give Connect this link as the project’s URL: it adds each person’s id by itself. "
    "People paste the code there, unless you set Connect’s redirect address here.",
    recognise=recognise,
    link_query=lambda settings: "",
    redirect_url=lambda settings: settings.redirect_url,
)
