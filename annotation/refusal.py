"""Why an annotator's request is turned down."""

from typing import Any


class Refusal(Exception):
    """`code` is for programs, and `detail` can be shown to the annotator."""

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.code, self.detail, self.extra = code, detail, extra


def invalid(detail: str) -> Refusal:
    return Refusal("invalid", detail)


def withdrawn() -> Refusal:
    return Refusal("withdrawn", "You withdrew from this study, and your answers were erased.")
