"""A model in the annotator's seat."""

import random
import re
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence

from analysis.journal import digest
from analysis.scorers.judge_votes import count_votes, read_vote, vote_asks
from analysis.scorers.models.asking import Answer, Ask, ask_all
from analysis.scorers.models.choosing import add_model_arguments, chosen_model
from analysis.scorers.scorer import Flags, Scored, named_after
from analysis.scorers.work import Case, Missing, Picture, Work
from annotation.config import StudyConfig
from annotation.design.model import Group, GroupMember
from annotation.errors import InputError, Problem, counted
from annotation.origins import MetricDescription, Origin
from annotation.questions.comparison import Comparison
from annotation.questions.rating import Rating

PROMPT_VERSION = 1  # raise it with any change to the wording below
NUMBER = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?")


class Judge:
    """A model rates, ranks or votes under the annotators' own instructions and scale."""

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        text = "the rating or comparison to answer (default: the study's first)"
        parser.add_argument("--question", metavar="NAME", help=text)
        add_model_arguments(parser)

    def __init__(self, flags: Flags) -> None:
        self.model = chosen_model(flags)
        self.question = flags.get("question")
        self.name = named_after("_".join(filter(None, ["judge", self.question])), self.model.name)

    def score(self, work: Work) -> Scored:
        question = _chosen(work.config, self.question)
        if isinstance(question, Comparison):
            scored = self._vote(work, question)
        else:
            scored = self._rate_and_rank(work, question)
        others = [name for name in _answerable(work.config) if name != question.name]
        if others and not self.question:
            scored.warnings.append(
                f"The judge answered '{question.name}'. For {', '.join(others)}, run it again "
                "with --question."
            )
        return scored

    def _vote(self, work: Work, question: Comparison) -> Scored:
        asks = vote_asks(work, question, lambda name: _opening(work.config, work.context(name)))
        answers = ask_all(work, self.model, list(asks.values()), "short_text")
        read = {
            order: read_vote(answer, question) if isinstance(answer, Answer) else None
            for order, ask in asks.items()
            for answer in [answers[ask]]
        }
        votes, values, warnings = count_votes(work, read)
        failures = {answer.reason for answer in answers.values() if isinstance(answer, Missing)}
        warnings += [f"The judge gave no reply: {reason}." for reason in sorted(failures)[:5]]
        description = MetricDescription(origin=self._origin(work, question), votes=votes)
        return Scored(values, description, [*warnings])

    def _rate_and_rank(self, work: Work, question: Rating) -> Scored:
        config = work.config
        cases, values = work.cases()
        ratings = {
            target: _rating_ask(config, question, case, work.context(target.sample_id))
            for target, case in cases.items()
        }
        shown = {group.group_id: _shuffled(group) for group in work.dataset.groups}
        rankings = {
            group.group_id: ask
            for group in work.dataset.groups
            if (ask := _ranking_ask(work, group, shown[group.group_id]))
        }
        answers = ask_all(work, self.model, [*ratings.values(), *rankings.values()], "short_text")
        for target, ask in ratings.items():
            answer = answers[ask]
            values[target] = (
                answer if isinstance(answer, Missing) else read_rating(answer, question)
            )
        orders = {
            group_id: [shown[group_id][place].name for place in order]
            for group_id, ask in rankings.items()
            if isinstance(answer := answers[ask], Answer)
            and (order := read_order(answer, len(shown[group_id])))
        }
        origin = self._origin(work, question)
        scored = Scored(values, MetricDescription(origin=origin, rankings=orders))
        if unranked := len(shown) - len(orders):
            scored.warnings.append(
                f"The judge gave no usable order for {counted(unranked, 'group')}."
            )
        return scored

    def _origin(self, work: Work, question: Rating | Comparison) -> Origin:
        wording = digest(work.config.model_dump(include={"instructions", "questions", "scale"}))
        settings = {"prompt_version": PROMPT_VERSION, "wording": wording}
        settings |= {"question": question.name} if question.listed else {}
        return Origin(
            kind="judge", model=self.model.name, settings=self.model.settings(work) | settings
        )


def _answerable(config: StudyConfig) -> dict[str, Rating | Comparison]:
    questions: list[Rating | Comparison] = [*config.ratings, *config.comparisons]
    return {asked.name: asked for asked in questions}


def _chosen(config: StudyConfig, name: str | None) -> Rating | Comparison:
    questions = _answerable(config)
    if not questions:
        raise InputError(
            "The study asks for no rating or vote. For a table, use `score tifa` or `dsg`."
        )
    if name and name not in questions:
        message = f"'{name}' is no rating or comparison. The study has {', '.join(questions)}."
        raise InputError(Problem("--question", message))
    return questions[name or next(iter(questions))]


def read_rating(answer: Answer, question: Rating) -> float | Missing:
    """A reply must name one point of the scale and no other number, or be just its label."""
    scale, words = question.scale, answer.text.strip(" .*\"'\n").casefold()
    if question.cannot_answer and words == str(question.cannot_answer).strip(" .").casefold():
        return Missing("the judge could not answer")
    text = re.sub(rf"(/|out of)\s*{scale.high:g}\b", "", answer.text.replace("−", "-"))
    numbers = {float(number) for number in NUMBER.findall(text)}
    if len(numbers) == 1 and (number := numbers.pop()) in scale.points:
        return number
    for point, label in question.labelled_points.items():
        if text.strip(" .*\"'\n").casefold() == label.casefold():
            return float(point)
    return Missing("the reply names no single point of the scale")


def read_order(answer: Answer, size: int) -> list[int] | None:
    """Places among the options, best first: from a last line, or a reply, that names each once."""
    for text in (answer.text.rpartition("\n")[2], answer.text):
        places = [int(number) - 1 for number in re.findall(r"[0-9]{1,9}", text)]
        if sorted(places) == list(range(size)):
            return places
    return None


def _rating_ask(
    config: StudyConfig, question: Rating, case: Case, context: Mapping[str, Picture]
) -> Ask:
    """What an annotator sees for this question: no prompt unless it shows one."""
    scale = "\n".join(f"{point:g}: {label}" for point, label in question.labelled_points.items())
    task = f"{question.text}\n{scale}\nReply with the number alone."
    if question.cannot_answer:
        task += f" If you cannot tell, reply: {question.cannot_answer}"
    parts = [*_opening(config, context), *["\nThe image to rate:"] * bool(context)]
    description = f"\nDescription: {case.prompt}\n" * question.show_prompt
    return Ask((*parts, case.picture, f"{description}\n{task}"))


def _shuffled(group: Group) -> list[GroupMember]:
    """A file often lists the best first, and models favour the first."""
    return random.Random(group.group_id).sample(group.members, len(group.members))


def _ranking_ask(work: Work, group: Group, members: Sequence[GroupMember]) -> Ask | None:
    pictures = [picture for member in members if (picture := work.picture(member.image_id))]
    if len(pictures) < len(members):
        return None
    parts: list[str | Picture] = []
    if group.axis == "image":
        for number, picture in enumerate(pictures, 1):
            parts += [f"\nImage {number}:", picture]
        question = work.config.wording.image_ranking
        shown = f"Description: {members[0].prompt}"
    else:
        parts.append(pictures[0])
        question = work.config.wording.prompt_ranking
        shown = "\n".join(f"Description {n}: {m.prompt}" for n, m in enumerate(members, 1))
    task = f"{question}\nReply with all {len(members)} numbers in that order, and nothing else."
    return Ask((*_instructions(work.config), *parts, f"\n{shown}\n\n{task}"))


def _opening(config: StudyConfig, context: Mapping[str, Picture]) -> list[str | Picture]:
    parts: list[str | Picture] = [*_instructions(config)]
    for column, picture in context.items():
        caption = config.captions.get(column, column.replace("_", " ").capitalize())
        parts += [f"\n{caption}:", picture]
    return parts


def _instructions(config: StudyConfig) -> list[str]:
    return [f"{config.instructions.strip()}\n"] if config.instructions.strip() else []
