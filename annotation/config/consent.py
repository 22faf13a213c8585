"""The default consent text. Studies differ in its purpose, and may add a point."""

from annotation.languages import Phrase, _


def consent_to(purpose: Phrase, point: Phrase | str = "") -> Phrase:
    return _(
        """\
{purpose}

- We store your answers and how long they took, under a random code. We do not store your IP \
address.
- If you came from a panel, we also store your participant ID. If you got a personal link, we \
store any name that we noted for it.
{point}- Your answers may be published, without anything that identifies you.
- Taking part is voluntary. You can withdraw, which erases your answers: during the study, or \
later with the receipt code on the last page.

By continuing, you confirm that you are 18 or older and agree to take part.
""",
        purpose=purpose,
        point=point,
    )
