"""What a panel has to say about itself."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from annotation.config import PanelSettings
from annotation.refusal import Refusal

MAX_ID_LENGTH = 200
PLACEHOLDER = re.compile(r"[{}%<>\[\]$]")


@dataclass(frozen=True)
class Arrival:
    panel: str
    participant_id: str
    submission_id: str = ""  # where there is one, it proves what a participant id only claims


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    recognise: Callable[[Mapping[str, str], PanelSettings], Arrival | None]
    link_query: Callable[[PanelSettings], str]  # for the study link that one gives the panel
    redirect_url: Callable[[PanelSettings], str]  # may hold {code} and {id}


def bad_link(fault: str) -> Refusal:
    return Refusal("bad_link", f"This link {fault}. Open the study again from your panel's site.")


def link_value(params: Mapping[str, str], name: str) -> str:
    value = next((text for key, text in params.items() if key.lower() == name.lower()), "").strip()
    if PLACEHOLDER.search(value):
        raise bad_link(f"still has a placeholder for {name}")
    if len(value) > MAX_ID_LENGTH:
        raise bad_link(f"has a {name} over {MAX_ID_LENGTH} characters")
    return value
