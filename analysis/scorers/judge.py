"""A model in the annotator's seat."""

import random
import re
from argparse import ArgumentParser
from collections.abc import Sequence

from analysis.journal import digest
from analysis.scorers.models.asking import Answer, Ask, ask_all
from analysis.scorers.models.choosing import add_model_arguments, chosen_model
from analysis.scorers.scorer import Flags, Scored, named_after
from analysis.scorers.work import Case, Missing, Picture, Work
from annotation.config import StudyConfig
from annotation.design.model import Group, GroupMember
from annotation.errors import counted
from annotation.origins import MetricDescription, Origin

PROMPT_VERSION = 1  # raise it with any change to the wording below
NUMBER = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?")


class Judge:
    """A model rates and ranks under the annotators' own instructions and scale."""

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_model_arguments(parser)

    def __init__(self, flags: Flags) -> None:
        self.model = chosen_model(flags)
        self.name = named_after("judge", self.model.name)

    def score(self, work: Work) -> Scored:
        config, (cases, values) = work.config, work.cases()
        ratings = {target: _rating_ask(config, case) for target, case in cases.items()}
        shown = {group.group_id: _shuffled(group) for group in work.dataset.groups}
        rankings = {
            group.group_id: ask
            for group in work.dataset.groups
            if (ask := _ranking_ask(work, group, shown[group.group_id]))
        }
        answers = ask_all(work, self.model, [*ratings.values(), *rankings.values()], "short_text")
        for target, ask in ratings.items():
            answer = answers[ask]
            values[target] = answer if isinstance(answer, Missing) else read_rating(answer, config)
        orders = {
            group_id: [shown[group_id][place].name for place in order]
            for group_id, ask in rankings.items()
            if isinstance(answer := answers[ask], Answer)
            and (order := read_order(answer, len(shown[group_id])))
        }
        wording = digest(config.model_dump(include={"instructions", "questions", "scale"}))
        settings = {"prompt_version": PROMPT_VERSION, "wording": wording}
        origin = Origin(
            kind="judge", model=self.model.name, settings=self.model.settings(work) | settings
        )
        scored = Scored(values, MetricDescription(origin=origin, rankings=orders))
        if unranked := len(shown) - len(orders):
            scored.warnings.append(
                f"The judge gave no usable order for {counted(unranked, 'group')}."
            )
        return scored


def read_rating(answer: Answer, config: StudyConfig) -> float | Missing:
    """A reply must name one point of the scale and no other number, or be just its label."""
    scale = config.rating_scale
    text = re.sub(rf"(/|out of)\s*{scale.high:g}\b", "", answer.text.replace("−", "-"))
    numbers = {float(number) for number in NUMBER.findall(text)}
    if len(numbers) == 1 and (number := numbers.pop()) in scale.points:
        return number
    for point, label in zip(scale.points, config.rating.labelled_points.values(), strict=True):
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


def _rating_ask(config: StudyConfig, case: Case) -> Ask:
    points = config.rating.labelled_points.items()
    scale = "\n".join(f"{point:g}: {label}" for point, label in points)
    task = f"{config.wording.rating}\n{scale}\nReply with the number alone."
    return Ask((*_instructions(config), case.picture, f"\nDescription: {case.prompt}\n\n{task}"))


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


def _instructions(config: StudyConfig) -> list[str]:
    return [f"{config.instructions.strip()}\n"] if config.instructions.strip() else []
