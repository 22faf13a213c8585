"""Stimuli, pairs and groups with their answers, ready to be shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.findings.pair_sides import sides
from annotation.design.model import Pair
from annotation.models import Stimulus, Study
from studyapp.console.stimuli.catalogue import Entry, catalogue_of
from studyapp.console.stimuli.tallies import (
    Distribution,
    Order,
    Placed,
    distributions,
    mean_orders,
    pooled_mean,
)


@dataclass(frozen=True)
class StimulusCard:
    stimulus: Stimulus
    ratings: Distribution
    has_mask: bool

    @property
    def expected(self) -> float | None:
        score = self.stimulus.hypothetical_score
        return None if score is None else self.ratings.config.rating_scale.from_five_points(score)


@dataclass(frozen=True)
class Side:
    card: StimulusCard
    role: str
    difference: float | None  # its mean minus the reference's

    @property
    def signed(self) -> str:
        if self.difference is None:
            return ""
        return f"{self.difference:+.2f}".replace("-", "−") if round(self.difference, 2) else "0.00"


@dataclass(frozen=True)
class PairCard:
    entry: Entry
    pair: Pair
    sides: list[Side]
    several_references: bool


@dataclass(frozen=True)
class GroupMember:
    placed: Placed
    copy: str
    has_mask: bool


@dataclass(frozen=True)
class GroupCard:
    stimulus: Stimulus
    order: Order
    members: list[GroupMember]


def stimulus_cards(study: Study, entries: Iterable[Entry]) -> dict[str, StimulusCard]:
    """By name, in the order of `entries`."""
    stimuli = _stored(study, "rating", entries)
    ratings, masks = distributions(study, stimuli), catalogue_of(study).dataset.segmentations
    return {
        each.name: StimulusCard(each, ratings[each.pk], each.images[0]["image_id"] in masks)
        for each in stimuli
    }


def pair_cards(study: Study, entries: Sequence[Entry]) -> list[PairCard]:
    cards, dataset = stimulus_cards(study, entries), catalogue_of(study).dataset

    def card(entry: Entry) -> PairCard:
        pair = dataset.pairs[entry.number - 1]
        references, tests, controls = ([cards[n] for n in side] for side in sides(pair, dataset))
        # The analysis leaves out what is retired.
        live = [each for each in references if not each.stimulus.retired]
        base = live[0].ratings.mean if len(live) == 1 else pooled_mean(x.stimulus for x in live)

        def side(each: StimulusCard, role: str) -> Side:
            mean = None if role == "reference" or each.stimulus.retired else each.ratings.mean
            return Side(each, role, None if mean is None or base is None else mean - base)

        roles = {"reference": references, "test": tests, "control": controls}
        members = [side(each, role) for role, own in roles.items() for each in own]
        return PairCard(entry, pair, members, len(live) > 1)

    return [card(entry) for entry in entries]


def group_cards(study: Study, entries: Iterable[Entry]) -> list[GroupCard]:
    groups = _stored(study, "ranking", entries)
    orders, masks = mean_orders(groups), catalogue_of(study).dataset.segmentations

    def member(group: Stimulus, placed: Placed) -> GroupMember:
        image = group.images[0] if group.images else placed.option
        return GroupMember(placed, image["copy"], image["image_id"] in masks)

    return [
        GroupCard(group, orders[group.pk], [member(group, x) for x in orders[group.pk].members])
        for group in groups
    ]


def _stored(study: Study, kind: str, entries: Iterable[Entry]) -> list[Stimulus]:
    names = list(dict.fromkeys(name for entry in entries for name in entry.stimuli))
    found = {each.name: each for each in study.stimuli.filter(kind=kind, name__in=names)}
    return [found[name] for name in names if name in found]
