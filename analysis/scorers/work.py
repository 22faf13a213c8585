"""What there is to score, and what earlier runs have already found out about it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from analysis.journal import Entry, Journal, digest, open_journal
from annotation.config import StudyConfig
from annotation.design.model import Design
from annotation.files.fileset import FileSet
from annotation.files.images import open_image
from annotation.importers.scores import Target, dataset_targets
from annotation.progress import with_progress

# In the log, so that resuming a --fresh run does not fill its gaps with what it set aside.
FRESH_START = {"fresh": True}


@dataclass(frozen=True)
class Missing:
    """In place of a score. It is never 0."""

    reason: str


@dataclass(frozen=True, order=True)
class Picture:
    """Known by its bytes, so two ids for one file are one picture, and a redrawn one is new."""

    content_hash: str
    image_id: str = field(compare=False)
    files: FileSet = field(compare=False, repr=False)
    name: str = field(compare=False)  # in `files`

    def open(self) -> Image.Image:
        return open_image(self.files.read(self.name), self.files.place(self.name))


class Case(NamedTuple):
    picture: Picture
    prompt: str


@dataclass
class Work:
    dataset: Design
    config: StudyConfig
    stem: Path  # what the names of the metric's own files start with
    _journal: Journal
    _known: dict[str, Entry]
    _pictures: dict[tuple[str, str], Picture] = field(default_factory=dict)

    def picture(self, image_id: str) -> Picture | None:
        name = self.dataset.images.get(image_id)
        return self._picture(image_id, name) if name else None

    def context(self, sample_id: str | None) -> dict[str, Picture]:
        """The images that annotators see beside a stimulus, by column."""
        item = self.dataset.by_id.get(sample_id or "")
        return {c: self._picture(name, name) for c, name in item.context.items()} if item else {}

    def _picture(self, image_id: str, name: str) -> Picture:
        if (image_id, name) not in self._pictures:
            files = self.dataset.files
            self._pictures[image_id, name] = Picture(
                digest(files.read(name)), image_id, files, name
            )
        return self._pictures[image_id, name]

    def cases(self) -> tuple[dict[Target, Case], dict[Target, float | Missing]]:
        """The targets that have one image to look at, and why the others have no score."""
        cases: dict[Target, Case] = {}
        others: dict[Target, float | Missing] = {}
        for target in with_progress(dataset_targets(self.dataset), "Reading images"):
            stimulus = self.dataset.by_id.get(target.sample_id or "")
            if stimulus and len(stimulus.image_ids) > 1:
                others[target] = Missing("it has several images")
            elif picture := self.picture(target.image_id or ""):
                cases[target] = Case(picture, target.prompt or "")
            else:
                others[target] = Missing("its image is missing")
        return cases, others

    def recall(self, key: str) -> Entry | None:
        return self._known.get(key)

    def remember(self, found: Mapping[str, Mapping[str, Any]]) -> None:
        """By the `digest` of all that each finding depends on."""
        entries = {key: {**fields, "key": key} for key, fields in found.items()}
        self._journal.add(*entries.values())
        self._known |= entries

    def file(self, ending: str) -> Path:
        return _own_file(self.stem, ending)


@contextmanager
def open_work(dataset: Design, config: StudyConfig, stem: Path, fresh: bool) -> Iterator[Work]:
    with open_journal(_own_file(stem, "log.jsonl")) as (journal, entries):
        known: dict[str, Entry] = {}
        for entry in entries.values():
            if entry == FRESH_START:
                known.clear()
            else:
                known[str(entry.get("key"))] = entry
        if fresh:
            journal.add(FRESH_START)
            known.clear()
        yield Work(dataset, config, stem, journal, known)


def _own_file(stem: Path, ending: str) -> Path:
    return stem.with_name(f"{stem.name}.{ending}")
