"""What a researcher gives a panel: the link, the codes, and where they go."""

from dataclasses import dataclass

from annotation.domain.links import panel_link, study_link
from annotation.models import Study
from annotation.panels import PANELS
from annotation.panels.personal import PERSONAL
from annotation.panels.prolific import PROLIFIC
from annotation.panels.sona import SONA


@dataclass(frozen=True)
class Handout:
    title: str
    advice: str
    link: str  # empty where each person has their own
    codes: dict[str, str]  # by their names
    way_back: str


def handout(study: Study, site: str) -> Handout:
    settings = study.panel_settings
    panel = PANELS[settings.name]
    codes = {} if panel is SONA else {"Completion code": study.completion_code}
    if panel is PROLIFIC:
        codes["No-consent code"] = settings.no_consent_code
        codes["Failed-check code"] = settings.failed_check_code
        codes["Screened-out code"] = settings.screened_out_code
    return Handout(
        panel.title,
        panel.advice,
        "" if panel is PERSONAL else panel_link(study, site),
        {ending: code for ending, code in codes.items() if code},
        panel.redirect_url(settings),
    )


def other_links(study: Study, site: str) -> list[tuple[str, str, str]]:
    """The title, advice and link of each panel that the study could be set to instead."""
    settings = study.config.panel.model_copy(update={"id_parameter": "id"})
    return [
        (
            panel.title,
            panel.advice,
            f"{study_link(study, site)}?{panel.link_query(settings)}".removesuffix("?"),
        )
        for panel in PANELS.values()
        if panel.name not in (settings.name, PERSONAL.name)
    ]
