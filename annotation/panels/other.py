"""Any panel that passes its id in one named parameter."""

from collections.abc import Mapping

from annotation.config import PanelSettings
from annotation.panels.panel import Arrival, Panel, link_value


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    participant = link_value(params, settings.id_parameter)
    return Arrival("other", participant) if participant else None


OTHER = Panel(
    name="other",
    title="Another panel",
    advice="Give the panel this link, with its own placeholder for a person’s id in place of {ID}.",
    recognise=recognise,
    link_query=lambda settings: f"{settings.id_parameter}={{ID}}",
    redirect_url=lambda settings: settings.redirect_url,
)
