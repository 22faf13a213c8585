"""Putting questions to a model that sees, wherever it runs, and never the same one twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from analysis.endpoint import CircuitBreaker
from analysis.journal import Entry, digest
from analysis.scorers.work import Missing, Picture, Work
from annotation.progress import with_progress

REASONS_FIRST = Missing("the model starts by reasoning, so its first token is no answer")
REFUSED = "refused_settings"

Want = Literal["chance_of_yes", "short_text", "long_text"]


@dataclass(frozen=True)
class Ask:
    """One user message."""

    parts: tuple[str | Picture, ...]

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.parts if isinstance(part, Picture)]


@dataclass(frozen=True)
class Answer:
    text: str
    chance_of_yes: float | None = None


Keep = Callable[[Ask, Answer | Missing], None]


class Responder(Protocol):
    name: str

    def settings(self, work: Work) -> dict[str, Any]:
        """All that its answers depend on beside its name and, under REFUSED, what was not sent."""

    def respond(self, work: Work, asks: Sequence[Ask], want: Want, keep: Keep) -> Iterable[object]:
        """Calls `keep` the moment that it has an answer, and yields once for each."""


def ask_all(
    work: Work, model: Responder, asks: Iterable[Ask], want: Want
) -> dict[Ask, Answer | Missing]:
    asked_for = {name: value for name, value in model.settings(work).items() if name != REFUSED}
    identity = digest(model.name, asked_for, want)
    keys = {
        ask: digest(identity, [p if isinstance(p, str) else [p.content_hash] for p in ask.parts])
        for ask in asks
    }
    answers: dict[Ask, Answer | Missing] = {
        ask: Answer(entry["reply"], entry["chance_of_yes"])
        for ask, key in keys.items()
        if (entry := work.recall(key)) and not _is_false_zero(entry)
    }
    breaker = CircuitBreaker(has_worked=bool(answers))

    def keep(ask: Ask, answer: Answer | Missing) -> None:
        answers[ask] = answer
        if isinstance(answer, Answer):
            shown = [p if isinstance(p, str) else {"image_id": p.image_id} for p in ask.parts]
            said = {"reply": answer.text, "chance_of_yes": answer.chance_of_yes}
            work.remember({keys[ask]: {"model": model.name, "asked": shown, **said}})
        breaker.note(answer.reason if isinstance(answer, Missing) else None)

    # Questions about one image come together, so that it is prepared once.
    if new := sorted((ask for ask in keys if ask not in answers), key=lambda ask: ask.pictures):
        for _ in with_progress(model.respond(work, new, want, keep), "Asking", len(new)):
            pass
    return answers


def _is_false_zero(entry: Entry) -> bool:
    """Format 1's logs hold 0 for a model that began by reasoning, and so said nothing."""
    return entry["chance_of_yes"] == 0 and not entry["reply"]
