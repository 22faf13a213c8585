"""What annotators read unless the study file says otherwise.

Nothing here says how to treat content that a prompt leaves out: that is what the study measures.
"""

from typing import Any

from annotation.config.benchmark_wording import WORDING
from annotation.config.consent import consent_to
from annotation.languages import Phrase, _
from annotation.questions import TYPES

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
# Columns whose images are shown beside an item without being named in `context`.
CAPTIONS = {"source_image": _("Source image"), "reference_image": _("Reference image")}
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


# For a study that lists its questions, which may be about anything.
LISTED_TEXTS = {
    "title": _("What do you make of these images?"),
    "consent": consent_to(_("This research study asks how people judge images.")),
    "instructions": _("""\
You will see one image at a time, with questions about it.

- Look at the image, and read any description that comes with it.
- Answer each question by itself, and go by your own judgement.
- Take the time you need.
"""),
    "debrief": _("Your answers help us learn how people judge images."),
}
INSTRUCTIONS_GOING_BACK = _("""\
You will see one image at a time, with a description.

- Read the description, look at the image, and say **how well the image matches it**.
- Go by your own judgement. We are not asking how beautiful or realistic the image is.
- Take the time you need. You can go back to correct an answer.
""")


def follow_settings(settings: dict[str, Any], old: dict[str, Any]) -> None:
    """Wording that is the default under the old settings becomes the default under these."""
    was, now = old["language"], settings["language"]
    before, after = stock_wording(old), stock_wording(settings)
    _swap(settings, before, after)
    if not _lists_questions(settings):
        _swap(settings["questions"], before, after)
    for trial in settings["practice"]:
        own = PRACTICE.get(trial["image"], {})
        _swap(trial, said(own, was), said(own, now))
    # All or none, since a scale in two languages would be nobody's wording.
    labels = [label.split() for label in settings["scale"]["labels"]]
    if was != now and labels == [label.said_in(was).split() for label in SCALE_LABELS]:
        settings["scale"]["labels"] = [label.said_in(now) for label in SCALE_LABELS]


def stock_wording(settings: dict[str, Any]) -> dict[str, str]:
    """What a study with these settings says unless it is reworded."""
    return said(_defaults(settings), settings["language"])


def asks_about_the_match(settings: dict[str, Any]) -> bool:
    """Whether the built-in practice fits, whose feedback is about one rating of the match."""
    return not settings["benchmark"] and not _lists_questions(settings)


def said(phrases: dict[str, Phrase], language: str) -> dict[str, str]:
    return {key: phrase.said_in(language) for key, phrase in phrases.items()}


def _lists_questions(settings: dict[str, Any]) -> bool:
    return isinstance(settings["questions"], list | tuple)


def _defaults(settings: dict[str, Any]) -> dict[str, Phrase]:
    own = {"instructions": INSTRUCTIONS_GOING_BACK} if settings.get("go_back") else {}
    if _lists_questions(settings):
        stock, *others = {TYPES[each["type"]].instructions for each in settings["questions"]}
        own = LISTED_TEXTS | ({"instructions": stock} if stock and not others else {})
    return TEXTS | QUESTIONS | own | WORDING.get(settings["benchmark"] or "", {})


def _swap(table: dict[str, Any], old: dict[str, str], new: dict[str, str]) -> None:
    for key in old.keys() & table.keys():
        # A form changes line ends.
        stock = isinstance(table[key], str) and table[key].split() == old[key].split()
        if stock and old[key] != new[key]:
            table[key] = new[key]
