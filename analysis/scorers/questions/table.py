"""Tables of questions and of answers: ours, and those that TIFA and DSG publish."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotation.errors import InputError, Problem, raise_problems
from annotation.files.tables import Table, column_name, read_table, write_table
from annotation.files.tables.table import cell_text

YES_NO = ("yes", "no")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
DIGITS = {word: str(number) for number, word in enumerate(NUMBERS.split())}
MAX_QUESTIONS = 200  # about one prompt
# Our name for each column, then the published files' names.
COLUMNS = {
    "prompt": ("text", "caption"),
    "question_id": ("proposition_id",),
    "question": ("question_natural_language",),
    "choices": (),
    "answer": (),
    "dependency": ("dependency_id",),
    "written_by": (),
}


@dataclass(frozen=True)
class Question:
    question_id: str
    text: str
    choices: tuple[str, ...] = YES_NO  # none for an open question
    answer: str = "yes"
    parents: tuple[str, ...] = ()
    written_by: str = ""  # a model's name, if one wrote it


Questions = dict[str, list[Question]]  # by `prompt_key`


def prompt_key(prompt: str) -> str:
    return " ".join(cell_text(prompt).split())


def plain_words(text: str) -> str:
    """So that "Two." is "2"."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return " ".join(DIGITS.get(word, word) for word in words)


def question_from(fields: Mapping[str, Any], number: int) -> Question:
    """Raises ValueError with what is wrong."""
    text, answer = cell_text(fields.get("question")), cell_text(fields.get("answer")) or "yes"
    choices = _listed(fields.get("choices"), r"\|")
    if not choices and plain_words(answer) in YES_NO:
        choices = YES_NO
    if not text:
        raise ValueError("has no question.")
    if choices and plain_words(answer) not in map(plain_words, choices):
        raise ValueError(f"has the answer '{answer[:40]}', which is none of its choices.")
    parents = tuple(p for p in map(_id, _listed(fields.get("dependency"), r"[,;|]")) if p != "0")
    question_id = _id(cell_text(fields.get("question_id"))) or str(number)
    return Question(
        question_id, text, choices, answer, parents, cell_text(fields.get("written_by"))
    )


def read_questions(path: Path, prompts: Collection[str] | None) -> Questions:
    """Those about `prompts`, which are keys; or all."""
    table = read_table(path, [name for ours, theirs in COLUMNS.items() for name in (ours, *theirs)])
    for ours, theirs in COLUMNS.items():
        if ours not in table and (found := next((n for n in theirs if n in table), None)):
            table.columns[ours] = table.columns[found]
    table.require("prompt", "question")
    questions: Questions = defaultdict(list)
    items: dict[str, Any] = {}
    for row, fields in enumerate(table.records()):
        if not (prompt := prompt_key(fields["prompt"])):
            table.report(row, "prompt", "is empty. Repeat the prompt on each of its rows.")
        # DSG-1k has one prompt twice, under two item ids.
        first_item = items.setdefault(prompt, fields.get("item_id"))
        if (prompts is not None and prompt not in prompts) or fields.get("item_id") != first_item:
            continue
        try:
            add_question(questions[prompt], fields)
        except ValueError as error:
            table.report(row, "", str(error))
    raise_problems(table.problems)
    return dict(questions)


def add_question(earlier: list[Question], fields: Mapping[str, Any]) -> None:
    question = question_from(fields, len(earlier) + 1)
    if any(other.question_id == question.question_id for other in earlier):
        raise ValueError(f"repeats the question_id '{question.question_id}' within one prompt.")
    if len(earlier) == MAX_QUESTIONS:
        raise ValueError(f"is over the limit of {MAX_QUESTIONS} questions about one prompt.")
    earlier.append(question)


def write_questions(path: Path, questions: Questions) -> None:
    rows = (
        {"prompt": prompt, "question_id": q.question_id, "question": q.text, "answer": q.answer}
        | {"choices": " | ".join(q.choices), "dependency": " | ".join(q.parents)}
        | {"written_by": q.written_by}
        for prompt, own in questions.items()
        for q in own
    )
    write_table(path, list(COLUMNS), rows)


def read_answers(path: Path, rules: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """By sample_id, then question_id. `rules` are those of --column."""
    parts = {column_name(name): list(map(column_name, p.split("+"))) for name, p in rules.items()}
    parts = {name: [name] for name in ("sample_id", "question_id", "answer")} | parts
    if len(parts) > 3:
        raise InputError(Problem("--column", "can name sample_id, question_id and answer."))
    needed = [column for own in parts.values() for column in own]
    table = read_table(path, needed)
    table.require(*needed, way_out="Name yours with --column {column}=YOURS.")
    answers: dict[str, dict[str, str]] = defaultdict(dict)
    cells = zip(*(_joined(table, own) for own in parts.values()), strict=True)
    for row, (sample_id, question_id, answer) in enumerate(cells):
        if answers[sample_id].setdefault(_id(question_id), answer) != answer:
            table.report(
                row, "answer", "differs from an earlier row's for this question and image."
            )
    raise_problems(table.problems)
    return dict(answers)


def _id(text: str) -> str:
    """pandas writes 2 as 2.0 in a column that has gaps."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", text)


def _joined(table: Table, columns: list[str]) -> list[str]:
    return ["_".join(cells) for cells in zip(*map(table.texts, columns), strict=True)]


def _listed(cell: Any, separator: str) -> tuple[str, ...]:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            raise ValueError("has a list that is not JSON. Write it as a | b | c.") from None
    parts = cell if isinstance(cell, list | tuple) else re.split(separator, cell_text(cell))
    return tuple(text for part in parts if (text := cell_text(part)))
