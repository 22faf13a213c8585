"""What annotators read unless the study file says otherwise.

Nothing here says how to treat content that a prompt leaves out: that is what the study measures.
"""

from typing import Any

from annotation.config.benchmark_wording import WORDING
from annotation.config.consent import consent_to
from annotation.languages import Phrase, _

TITLE = _("Do the pictures match the words?")

CONSENT = consent_to(
    _("This research study asks how people judge whether an image matches a short description.")
)

INSTRUCTIONS = _("""\
You will see one image at a time, with a description.

- Read the description, look at the image, and say **how well the image matches it**.
- Go by your own judgement. We are not asking how beautiful or realistic the image is.
- Take the time you need: you cannot go back to an earlier image.
""")

DEBRIEF = _("""\
A description never mentions everything that an image shows. Your answers help us learn when that \
matters to people, and whether automatic measures agree with them.
""")

QUESTIONS = {
    "rating": _("How well does the image match the description?"),
    "image_ranking": _("Order the images from the best match to the worst."),
    "prompt_ranking": _("Order the descriptions from the best match to the worst."),
    "marks": _("Is any part of the image a problem?"),
    "choice": _("Which answer is right?"),
    "region": _("Paint the part of the image that matters."),
}
SCALE_LABELS = (_("Not at all"), _("Poorly"), _("Partly"), _("Mostly"), _("Perfectly"))

PRACTICE = {
    "builtin:kite": {
        "prompt": _("a red kite"),
        "feedback": _("The image shows what the description says, so a high rating fits."),
    },
    "builtin:key": {
        "prompt": _("a slice of watermelon"),
        "feedback": _("The image shows nothing that the description says, so a low rating fits."),
    },
}
BUILTIN_IMAGES = {"builtin:kite": "practice/kite.svg", "builtin:key": "practice/key.svg"}
TEXTS = {"title": TITLE, "consent": CONSENT, "instructions": INSTRUCTIONS, "debrief": DEBRIEF}


def follow_language(settings: dict[str, Any], old: str, new: str) -> None:
    """Wording that is the default in the old language becomes the default in the new one."""
    phrases = _defaults(settings["benchmark"])
    for table in (settings, settings["questions"]):
        _swap(table, _said(phrases, old), _said(phrases, new))
    for trial in settings["practice"]:
        own = PRACTICE.get(trial["image"], {})
        _swap(trial, _said(own, old), _said(own, new))
    # All or none, since a scale in two languages would be nobody's wording.
    labels = [label.split() for label in settings["scale"]["labels"]]
    if labels == [label.said_in(old).split() for label in SCALE_LABELS]:
        settings["scale"]["labels"] = [label.said_in(new) for label in SCALE_LABELS]


def follow_benchmark(settings: dict[str, Any], new: str | None) -> None:
    """The same, from one benchmark, or rating, to another. The built-in practice is rated."""
    before, after = (
        _said(_defaults(b), settings["language"]) for b in (settings["benchmark"], new)
    )
    for table in (settings, settings["questions"]):
        _swap(table, before, after)
    if new:
        settings["practice"] = [t for t in settings["practice"] if t["image"] not in BUILTIN_IMAGES]
    settings["benchmark"] = new


def _defaults(benchmark: str | None) -> dict[str, Phrase]:
    return TEXTS | QUESTIONS | WORDING.get(benchmark or "", {})


def _said(phrases: dict[str, Phrase], language: str) -> dict[str, str]:
    return {key: phrase.said_in(language) for key, phrase in phrases.items()}


def _swap(table: dict[str, Any], old: dict[str, str], new: dict[str, str]) -> None:
    for key in old.keys() & table.keys():
        # A form changes line ends.
        if isinstance(table[key], str) and table[key].split() == old[key].split():
            table[key] = new[key]
