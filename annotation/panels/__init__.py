"""The recruitment panels: who a link says has arrived, and where they go afterwards."""

from collections.abc import Mapping

from annotation.config import PanelSettings
from annotation.panels.other import OTHER
from annotation.panels.panel import Arrival, Panel, bad_link
from annotation.panels.prolific import PROLIFIC

PANELS: dict[str, Panel] = {panel.name: panel for panel in (PROLIFIC, OTHER)}


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    """None for someone who came by the plain link. Prolific counts with no set-up."""
    for name in (settings.name, PROLIFIC.name):
        if arrival := PANELS[name].recognise(params, settings):
            return arrival
    if settings.required:
        raise bad_link("has no participant id")
    return None
