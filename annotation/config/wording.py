"""What annotators read unless the study file says otherwise.

Nothing here says how to treat content that a prompt leaves out: that is what the study measures.
"""

from typing import Any

from annotation.languages import Phrase, _

TITLE = _("Do the pictures match the words?")

CONSENT = _("""\
This research study asks how people judge whether an image matches a short description.

- We store your answers and how long they took, under a random code. We do not store your name or
  your IP address.
- Your answers may be published, without anything that identifies you.
- Taking part is voluntary. You can withdraw, which erases your answers: during the study, or later
  with the receipt code on the last page.

By continuing, you confirm that you are 18 or older and agree to take part.
""")

INSTRUCTIONS = _("""\
You will see one image at a time, with a description.

- Read the description, look at the image, and say **how well the image matches it**.
- Go by your own judgement. We are not asking how beautiful or realistic the image is.
- Take the time you need: you cannot go back to an earlier image.
""")

DEBRIEF = _("""\
A description never mentions everything that an image shows. Your answers help us learn when that
matters to people, and whether automatic measures agree with them.
""")

QUESTIONS = {
    "rating": _("How well does the image match the description?"),
    "image_ranking": _("Order the images from the best match to the worst."),
    "prompt_ranking": _("Order the descriptions from the best match to the worst."),
    "marks": _("Is any part of the image a problem?"),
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

    def is_default(text: str, phrase: Phrase) -> bool:
        return text.split() == phrase.said_in(old).split()  # a form changes line ends

    def translate(table: dict[str, Any], phrases: dict[str, Phrase]) -> None:
        table |= {key: p.said_in(new) for key, p in phrases.items() if is_default(table[key], p)}

    translate(settings, TEXTS)
    translate(settings["questions"], QUESTIONS)
    for trial in settings["practice"]:
        translate(trial, PRACTICE.get(trial["image"], {}))
    # All or none, since a scale in two languages would be nobody's wording.
    labels = settings["scale"]["labels"]
    if len(labels) == len(SCALE_LABELS) and all(map(is_default, labels, SCALE_LABELS)):
        settings["scale"]["labels"] = [label.said_in(new) for label in SCALE_LABELS]
