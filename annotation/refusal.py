"""Why an annotator's request is turned down."""

from typing import Any

from annotation.languages import Phrase, _


class Refusal(Exception):
    """`code` is for programs, and `detail` can be shown. What annotators may see is a `Phrase`."""

    def __init__(self, code: str, detail: Phrase | str, **extra: Any) -> None:
        super().__init__(str(detail))
        self.code, self.detail, self.extra = code, detail, extra

    def detail_in(self, language: str) -> str:
        return self.detail if isinstance(self.detail, str) else self.detail.said_in(language)


def invalid(detail: Phrase | str) -> Refusal:
    return Refusal("invalid", detail)


def not_text(name: str, limit: int) -> Refusal:
    return invalid(_("'{name}' must be text of up to {limit} characters.", name=name, limit=limit))


def withdrawn() -> Refusal:
    return Refusal("withdrawn", _("You withdrew from this study, and your answers were erased."))
