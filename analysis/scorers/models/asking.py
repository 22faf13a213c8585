"""Putting questions to a model that sees, wherever it runs, and never the same one twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from analysis.journal import digest
from analysis.scorers.work import Missing, Picture, Work
from annotation.errors import InputError
from annotation.progress import with_progress

# So that a server which cannot do what is asked is not paid for a whole dataset.
MAX_FAILURES_AT_START = 32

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
        """All that its answers depend on, beside its name."""

    def respond(self, work: Work, asks: Sequence[Ask], want: Want, keep: Keep) -> Iterable[object]:
        """Calls `keep` the moment that it has an answer, and yields once for each."""


def ask_all(
    work: Work, model: Responder, asks: Iterable[Ask], want: Want
) -> dict[Ask, Answer | Missing]:
    identity = digest(model.name, model.settings(work), want)
    keys = {
        ask: digest(identity, [p if isinstance(p, str) else [p.content_hash] for p in ask.parts])
        for ask in asks
    }
    answers: dict[Ask, Answer | Missing] = {
        ask: Answer(entry["reply"], entry["chance_of_yes"])
        for ask, key in keys.items()
        if (entry := work.recall(key))
    }
    failures: list[Missing] = []
    succeeded = len(answers)

    def keep(ask: Ask, answer: Answer | Missing) -> None:
        nonlocal succeeded
        answers[ask] = answer
        if isinstance(answer, Answer):
            succeeded += 1
            shown = [p if isinstance(p, str) else {"image_id": p.image_id} for p in ask.parts]
            said = {"reply": answer.text, "chance_of_yes": answer.chance_of_yes}
            work.remember({keys[ask]: {"model": model.name, "asked": shown, **said}})
            return
        failures.append(answer)
        if len(failures) >= MAX_FAILURES_AT_START and not succeeded:
            raise InputError(f"The first {len(failures)} calls all failed: {answer.reason}")

    # Questions about one image come together, so that it is prepared once.
    if new := sorted((ask for ask in keys if ask not in answers), key=lambda ask: ask.pictures):
        for _ in with_progress(model.respond(work, new, want, keep), "Asking", len(new)):
            pass
    return answers
