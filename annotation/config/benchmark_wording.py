"""What annotators read in a study of a benchmark, unless the study file says otherwise."""

from annotation.config.consent import consent_to
from annotation.languages import Phrase, _

PURPOSE = _(
    "This research study compares how people and computer programs answer questions about images."
)
TYPING = _("""\
- The answers that you type are marked by a language model, which another company may run, and may \
be shown to other participants. Please put nothing personal in them.
""")
CONSENT, TYPED_CONSENT = consent_to(PURPOSE), consent_to(PURPOSE, TYPING)

DEBRIEF = _("""\
Computer programs are tested on these same questions. Your answers show how people do, and so how \
far those programs still have to go.
""")

# A sampled verdict, as people are asked about it.
PASSAGE = _("Question: {question}\n\nRight answer: {reference}\n\nReply: {reply}")
OPTIONS = (_("Yes"), _("No"))
IMAGE = _("Image {n}")

# By benchmark, then by the setting that each is the default of.
WORDING: dict[str, dict[str, Phrase]] = {
    "perception": {
        "title": _("What do you see?"),
        "consent": TYPED_CONSENT,
        "instructions": _("""\
You will see one question at a time, with one or more images.

- Look closely, and **type a short answer**. You need not explain it.
- Select an image to enlarge it.
- Answer on your own, without a search engine or an AI assistant. If unsure, give your best guess.
- Take the time you need: you cannot go back to an earlier question.
"""),
        "debrief": DEBRIEF,
    },
    "partonomy": {
        "title": _("Objects and their parts"),
        "consent": CONSENT,
        "instructions": _("""\
You will see one image at a time, with a question or two about the object in it.

- **Choose the best answer.** Read every one, since they may differ by a single word.
- Then **paint one part** of the object, which we name.
- Answer on your own, without a search engine or an AI assistant. If unsure, give your best guess.
- Take the time you need: you cannot go back to an earlier question.
"""),
        "debrief": DEBRIEF,
        "region": _("Paint all of this part, wherever it shows on the object."),
    },
    "okdcl": {
        "title": _("What is it, and how can you tell?"),
        "consent": CONSENT,
        "instructions": _("""\
You will see one image at a time.

- **Choose what it shows**, from a few names.
- Then **paint what you went by**: whatever in the image told you the answer.
- Answer on your own, without a search engine or an AI assistant. If unsure, give your best guess.
- Take the time you need: you cannot go back to an earlier question.
"""),
        "debrief": DEBRIEF,
        "choice": _("What does the image show?"),
        "region": _("Paint what you went by: whatever told you the answer."),
    },
    "verdicts": {
        "title": _("Is the reply right?"),
        "consent": CONSENT,
        "instructions": _("""\
You will see a question about images, its right answer, and a reply. You will not see the images.

- Say **whether the reply gives the right answer**.
- Only the reply's final answer counts, however good or bad the reasoning before it.
- If the right answer has several parts, the reply must get every part right.
- Other wording is fine, such as 3 for three. A reply that leaves the choice open is wrong.
"""),
        "debrief": _("""\
A language model marked these same replies. Your answers show how far it can be trusted.
"""),
        "choice": _("Does the reply give the right answer?"),
    },
}
