"""Partonomy: the model's one or two choices, then a part of the right answer to mark."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from annotation.assignment.lists.chance import shuffled
from annotation.files.fileset import FileSet
from annotation.importers.benchmarks.partonomy import PartQuestion, read_partonomy
from annotation.importers.benchmarks.writer import GOLD_ITEMS, QuestionWriter
from annotation.progress import with_progress


def convert(files: FileSet, name: str) -> FileSet:
    dataset, writer = read_partonomy(files, name), QuestionWriter("partonomy", files.origin)
    images = {}
    for number, question in enumerate(with_progress(dataset.questions, "Reading the questions"), 1):
        if question.image_path not in images:
            images[question.image_path] = writer.image(dataset.image_bytes(question))
        steps = _choices(question) + _marking(question, question.true_parts)
        writer.add(
            f"{files.place(name)}, question {number}",
            id=question.id,
            category=question.type,
            images=[images[question.image_path]],
            steps=steps,
            labels={"image_path": question.image_path, "image_label": question.label},
            choice_parts=question.choice_parts,
        )
    for question, steps in _gold(dataset.questions):
        writer.add_check(category=question.type, images=[images[question.image_path]], steps=steps)
    return writer.files()


def _choices(question: PartQuestion) -> list[dict[str, Any]]:
    """As a model is, the second step is told the true answer to the first."""
    told = ["", *(step.answer for step in question.steps)]
    return [
        {
            "name": step.about,
            "kind": "choice",
            "question": step.question,
            "prompt": prompt,
            "options": step.choices,
            "right": step.correct,
        }
        for step, prompt in zip(question.steps, told, strict=False)
    ]


def _marking(question: PartQuestion, parts: Sequence[str]) -> list[dict[str, Any]]:
    """One step whatever the number of parts, which a step for each would give away."""
    masks = {part: question.segmentations[part] for part in parts}
    return [{"name": "mask", "kind": "region", "options": parts, "masks": masks}] if parts else []


def _gold(questions: Sequence[PartQuestion]) -> Iterator[tuple[PartQuestion, list[dict[str, Any]]]]:
    """Copies of questions whose wrong choices name only parts of other objects."""
    random, seen = Random(0), set[str]()
    owners: dict[str, set[str]] = defaultdict(set)
    for question in questions:
        for part in question.true_parts:
            owners[part].add(question.label)
    for question in shuffled(questions, random):
        if len(seen) == GOLD_ITEMS:
            return
        if question.object_step or question.image_path in seen or not question.true_parts:
            continue
        offered = {part for parts in question.choice_parts for part in parts}
        # A part that few objects have is unlikely to be on this one unlabelled.
        foreign = [
            p for p in sorted(owners) if p not in offered and question.label not in owners[p]
        ]
        foreign = [part for part in foreign if len(owners[part]) <= 2]
        answer = question.parts_step.answer
        wrong = {
            _with_other_parts(answer, question.true_parts, shuffled(foreign, random))
            for _ in range(10 * len(question.choice_parts))
        }
        wrong_ones = shuffled(sorted(filter(None, wrong)), random)[: len(question.choice_parts) - 1]
        if len(wrong_ones) == len(question.choice_parts) - 1:
            seen.add(question.image_path)
            choice = _choices(question)[0] | {"options": [answer, *wrong_ones], "right": 0}
            largest = max(question.true_parts, key=lambda part: question.mask(part).sum())
            yield question, [choice, *_marking(question, [largest])]


def _with_other_parts(sentence: str, parts: Sequence[str], others: Sequence[str]) -> str | None:
    """None unless the sentence names each part exactly once."""
    names = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
    mention = re.compile(rf"\b(an? )?({names})\b", re.IGNORECASE)
    if sorted(name.lower() for _, name in mention.findall(sentence)) != sorted(parts):
        return None
    if len(others) < len(parts):
        return None
    waiting = iter(sorted(others[: len(parts)]))

    def swap(found: re.Match[str]) -> str:
        other = next(waiting)
        return f"{'an' if other[0] in 'aeiou' else 'a'} {other}" if found[1] else other

    return mention.sub(swap, sentence)
