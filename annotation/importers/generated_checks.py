"""Which studies can use the checks that an import generated: images under unrelated prompts."""

from dataclasses import replace

from annotation.config import StudyConfig
from annotation.config.presets import is_about_the_match
from annotation.design.model import Design
from annotation.design.vocabulary import SYSTEMS_LAYOUT
from annotation.errors import Problem
from annotation.questions import ITEM


def fit_generated_checks(design: Design, config: StudyConfig) -> tuple[Design, list[Problem]]:
    """They are set aside unless a rating shows the prompt, since honest people would fail them."""
    checks = (*(item for item in design.stimuli if item.is_generated), *design.spare_checks)
    if not checks and design.layout != SYSTEMS_LAYOUT:
        return design, []
    others = tuple(item for item in design.stimuli if not item.is_generated)
    tested = next((question for question in config.ratings if question.show_prompt), None)
    if not (tested and config.lists.checks and config.asks_about(ITEM)):
        return replace(design, stimuli=others, spare_checks=checks), []
    if not checks:
        message = "The prompts are too few or too much alike to generate attention checks from."
        return design, [Problem("", message)]
    message = (
        "The attention checks are generated: each shows an image under an unrelated prompt, and "
        f"expects a low answer to “{tested.text}” If such an image could honestly rate high, ask "
        "about the match first, or set lists.checks = 0."
    )
    notes = [] if is_about_the_match(tested.text, config.language) else [Problem("", message)]
    if design.spare_checks:
        design = replace(design, stimuli=(*others, *checks), spare_checks=())
    return design, notes
