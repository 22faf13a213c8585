"""A study's dataset, read once and kept ready for searching."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from annotation.design.model import Design, Pair, flat_labels
from annotation.files.tables.table import cell_text
from annotation.models import Study
from annotation.storage import stored_dataset

MAX_LEVELS = 20  # a label with more values than this is searched for, not chosen from
# Shown in a place of their own, or of no use to a reader.
NOT_LABELS = frozenset(
    {
        *("sample_id", "pair_id", "group_id", "prompt", "image_id", "file_name", "segmentation"),
        *("list", "attention_check", "hypothetical_score"),
    }
)


@dataclass(frozen=True)
class Entry:
    """A stimulus, pair or group as a filter sees it."""

    number: int  # its place in the dataset, from 1
    name: str
    stimuli: tuple[str, ...]  # the names of the stored stimuli that it is made of
    labels: dict[str, str]
    text: str


@dataclass(frozen=True)
class Shelf:
    entries: list[Entry]

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries}

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """The values of each label that is worth filtering by."""
        values = defaultdict(set)
        for entry in self.entries:
            for name, value in entry.labels.items():
                values[name].add(value)
        most = min(MAX_LEVELS, len(self.entries) - 1)
        return {name: sorted(own) for name, own in sorted(values.items()) if 1 < len(own) <= most}


@dataclass(frozen=True)
class Catalogue:
    dataset: Design

    @cached_property
    def stimuli(self) -> Shelf:
        return Shelf(
            [
                _entry(n, x.sample_id, [x.sample_id], x.labels, [x.prompt, *x.image_ids])
                for n, x in enumerate(self.dataset.stimuli, 1)
            ]
        )

    @cached_property
    def pairs(self) -> Shelf:
        def entry(number: int, pair: Pair) -> Entry:
            names = [member.sample_id for member in pair.members]
            prompts = (self.dataset.by_id[name].prompt for name in names)
            return _entry(number, pair.pair_id, names, pair.record, prompts)

        return Shelf([entry(*each) for each in enumerate(self.dataset.pairs, 1)])

    @cached_property
    def groups(self) -> Shelf:
        return Shelf(
            [
                _entry(
                    number,
                    group.group_id,
                    [group.group_id],
                    {**group.record, "axis": group.axis},
                    (f"{member.prompt}\n{member.image_id}" for member in group.members),
                )
                for number, group in enumerate(self.dataset.groups, 1)
                if len(group.members) > 1
            ]
        )


def questions_of(study: Study) -> Shelf:
    return _questions(study.key, study)


@lru_cache(maxsize=4)
def _questions(key: str, study: Study) -> Shelf:
    """A benchmark's, each by its first step."""
    first = study.stimuli.filter(step=1).values_list("name", "labels", "question", "prompt")
    return Shelf(
        [
            _entry(number, name, [name], {**labels, "step": ""}, words)
            for number, (name, labels, *words) in enumerate(first, 1)
        ]
    )


def catalogue_of(study: Study) -> Catalogue:
    return _catalogue(study.key, study)


@lru_cache(maxsize=4)
def _catalogue(key: str, study: Study) -> Catalogue:
    """Every import gives a study a new key, so nothing here goes stale."""
    return Catalogue(stored_dataset(study))


def _entry(
    number: int, name: str, stimuli: list[str], record: Mapping[str, Any], words: Iterable[str]
) -> Entry:
    texts = {key: cell_text(value) for key, value in flat_labels(record).items()}
    labels = {key: text for key, text in texts.items() if text and key not in NOT_LABELS}
    text = "\n".join([name, *stimuli, *words, *labels.values()]).casefold()
    return Entry(number, name, tuple(stimuli), labels, text)
