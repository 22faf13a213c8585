"""All that a study is made from, read and checked before anything is stored."""

import hashlib
import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from annotation.assignment.lists import ListPlan, plan_lists
from annotation.config import StudyConfig, parse_config, read_config
from annotation.config.formula import parse_formula
from annotation.config.read import changed_config, default_config
from annotation.design.model import Design
from annotation.errors import InputError, Problem, raise_problems
from annotation.files.fileset import FileSet, read_file
from annotation.files.images import open_image
from annotation.files.web_copies import WebCopies
from annotation.importers.benchmarks.convert import as_questions
from annotation.importers.benchmarks.read import (
    asked_questions,
    decode_images,
    read_header,
    read_questions,
)
from annotation.importers.image_files import unlisted_images
from annotation.importers.read import read_dataset

STUDY_FILE = "study.toml"

SuppliedLists = Literal["use", "keep", "rebuild"]
ReadFile = Callable[[str], bytes]


@dataclass(frozen=True)
class Materials:
    dataset: Design
    config: StudyConfig
    practice: Mapping[str, bytes]  # by the name that the study file gives each image
    supplied_lists: SuppliedLists
    plan: ListPlan
    copies: WebCopies  # of the dataset's images, made as they were checked

    @cached_property
    def dataset_digests(self) -> dict[str, str]:
        files = self.dataset.files
        return {name: hashlib.sha256(files.read(name)).hexdigest() for name in files}

    @cached_property
    def practice_digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(image).hexdigest() for name, image in self.practice.items()}

    @property
    def warnings(self) -> list[Problem]:
        """With paths from the dataset's own folder, since they outlive the place it was read in."""
        origin = self.dataset.files.origin
        return [
            Problem(each.place.removeprefix(origin).lstrip("/"), each.message)
            for each in (*self.dataset.warnings, *self.plan.warnings)
        ]


def gather_materials(
    files: FileSet,
    config_path: Path | None = None,
    changes: Mapping[str, Any] | None = None,
    supplied_lists: SuppliedLists = "use",
) -> Materials:
    """Without `config_path`, a study.toml among the dataset's files is used."""
    problems: list[Problem] = []
    notes: list[Problem] = []
    questions = as_questions(files)
    config = default_config(read_header(questions).benchmark if questions else None)
    with collecting(problems):
        if config_path:
            config = read_config(config_path, config, notes)
        elif STUDY_FILE in files:
            config = parse_config(files.read(STUDY_FILE), files.place(STUDY_FILE), config, notes)
        config = changed_config(config, changes or {}, "the command line")
    read_practice = beside(config_path) if config_path else partial(_among, files)
    with collecting(problems):
        materials = check_materials(questions or files, config, read_practice, supplied_lists)
    raise_problems(problems)
    if not questions:
        notes += unlisted_images(files, materials.dataset, materials.practice)
    dataset = replace(materials.dataset, warnings=(*notes, *materials.dataset.warnings))
    return replace(materials, dataset=dataset)


def check_materials(
    files: FileSet, config: StudyConfig, read_practice: ReadFile, supplied_lists: SuppliedLists
) -> Materials:
    questions = as_questions(files)
    benchmark = read_header(questions).benchmark if questions else None
    config = changed_config(config, {"benchmark": benchmark}, STUDY_FILE)
    problems: list[Problem] = []
    practice, copies = {}, WebCopies(config.image_size)
    cautions: dict[str, list[str]] = {}
    for name in config.own_images:
        with collecting(problems):
            practice[name] = read_practice(name)
            open_image(practice[name], name, cautions.setdefault(name, []))
    with collecting(problems):
        check_analysis_model(config)
    with collecting(problems):
        dataset = _asked(questions, config, copies) if questions else _rated(files, config, copies)
        plan = plan_lists(dataset, config.lists, supplied=supplied_lists)
    raise_problems(problems)
    noted = (Problem(name, text) for name, texts in cautions.items() for text in texts)
    dataset = replace(dataset, warnings=(*dataset.warnings, *noted))
    materials = Materials(dataset, config, practice, supplied_lists, plan, copies)
    in_study = set(materials.dataset_digests.values())
    raise_problems(
        [
            Problem(name, "is in the study, so practising on it would prime its ratings.")
            for name, sha256 in materials.practice_digests.items()
            if sha256 in in_study
        ]
    )
    return materials


def _asked(questions: FileSet, config: StudyConfig, copies: WebCopies) -> Design:
    dataset = asked_questions(read_questions(questions), config.lists)
    return replace(dataset, warnings=(*dataset.warnings, *decode_images(dataset, copies)))


def _rated(files: FileSet, config: StudyConfig, copies: WebCopies) -> Design:
    if config.lists.sample or config.lists.gold:
        message = "lists.sample and lists.gold are for benchmarks, and this dataset is rated."
        raise InputError(Problem(STUDY_FILE, message))
    return read_dataset(files, rank_by=config.rank_by, images="decode", copies=copies)


def check_analysis_model(config: StudyConfig) -> None:
    """A formula that cannot be read must not be frozen into the plan."""
    if config.analysis.model:
        parse_formula(config.analysis.model)


def beside(config_path: Path) -> ReadFile:
    """Reads the files that a study file names, from its own folder only."""
    folder = config_path.parent

    def read(name: str) -> bytes:
        path = folder / name.replace("\\", "/")
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(Problem(str(config_path), f"'{name}' is outside this file's folder."))
        return read_file(path)

    return read


def _among(files: FileSet, name: str) -> bytes:
    return files.read(posixpath.normpath(name.replace("\\", "/")))


@contextmanager
def collecting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.extend(error.problems)
