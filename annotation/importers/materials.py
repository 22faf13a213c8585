"""All that a study is made from, read and checked before anything is stored."""

import hashlib
import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from annotation.assignment.lists import ListPlan, SuppliedLists, plan_study
from annotation.config import StudyConfig
from annotation.config.formula import parse_formula
from annotation.config.read import changed_config, default_config, parse_settings, place_in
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
from annotation.importers.fitting import default_context, fit_design, own_context_faults
from annotation.importers.image_files import unlisted_images
from annotation.importers.read import read_dataset

STUDY_FILE = "study.toml"

ReadFile = Callable[[str], bytes]


@dataclass(frozen=True)
class Materials:
    dataset: Design
    config: StudyConfig
    practice: Mapping[str, bytes]  # by the name that the study file gives each image or table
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


@dataclass(frozen=True)
class StudyFile:
    """What a study.toml states, and its text for finding lines in."""

    origin: str = STUDY_FILE
    stated: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""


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
    study_file = StudyFile()
    with collecting(problems):
        study_file = find_study_file(files, config_path, notes)
        config = changed_config(config, study_file.stated, study_file.origin, study_file.text)
        config = changed_config(config, changes or {}, "the command line")
    read_own = beside(config_path) if config_path else partial(_among, files)
    with collecting(problems):
        materials = check_materials(
            questions or files, config, read_own, supplied_lists, study_file
        )
    raise_problems(problems)
    if not questions:
        notes += unlisted_images(files, materials.dataset, materials.practice)
    dataset = replace(materials.dataset, warnings=(*notes, *materials.dataset.warnings))
    return replace(materials, dataset=dataset)


def find_study_file(files: FileSet, path: Path | None, notes: list[Problem]) -> StudyFile:
    if path:
        return StudyFile(str(path), *parse_settings(read_file(path), str(path), notes))
    if STUDY_FILE not in files:
        return StudyFile()
    origin = files.place(STUDY_FILE)
    return StudyFile(origin, *parse_settings(files.read(STUDY_FILE), origin, notes))


def check_materials(
    files: FileSet,
    config: StudyConfig,
    read_own: ReadFile,
    supplied_lists: SuppliedLists,
    study_file: StudyFile | None = None,
) -> Materials:
    """`read_own` reads the files that the settings name. A `study_file` marks a new import."""
    questions = as_questions(files)
    benchmark = read_header(questions).benchmark if questions else None
    config = changed_config(config, {"benchmark": benchmark}, STUDY_FILE)
    problems: list[Problem] = []
    own, copies = {}, WebCopies(config.image_size, config.lossless)
    cautions: dict[str, list[str]] = {}
    for name in config.own_files:
        with collecting(problems):
            own[name] = read_own(name)
            if name in config.own_images:
                open_image(own[name], name, cautions.setdefault(name, []))
    with collecting(problems):
        check_analysis_model(config)
    with collecting(problems):
        dataset = _asked(questions, config, copies) if questions else _rated(files, config, copies)
    raise_problems(problems)
    if study_file and "context" not in study_file.stated:
        config = config.model_copy(update={"context": default_context(dataset)})
    where = study_file or StudyFile()
    raise_problems(
        [
            Problem(place_in(path, where.origin, where.text), message)
            for path, message in own_context_faults(config)
        ]
    )
    if not questions:
        dataset = fit_design(dataset, config, own)
    dataset = dataset.with_warnings(_copy_context(dataset, copies))
    plan = plan_study(dataset, config, supplied_lists)
    noted = (Problem(name, text) for name, texts in cautions.items() for text in texts)
    materials = Materials(dataset.with_warnings(noted), config, own, supplied_lists, plan, copies)
    in_study = {materials.dataset_digests[name] for name in dataset.images.values()}
    raise_problems(
        [
            Problem(name, "is in the study, so practising on it would prime its ratings.")
            for name, sha256 in materials.practice_digests.items()
            if sha256 in in_study
        ]
    )
    return materials


def _copy_context(design: Design, copies: WebCopies) -> list[Problem]:
    """Fills `copies`, and returns warnings of images that may look otherwise in them."""
    users = {
        name: f"{item.place}, {column}"
        for item in reversed(design.stimuli)
        for column, name in item.context.items()
        if name not in copies
    }
    problems: list[Problem] = []
    warnings: list[Problem] = []
    for name, copy in copies.make(design.files, users):
        if isinstance(copy, InputError):
            problems.append(Problem(users[name], f"{name} {copy.problems[0].message}"))
        else:
            warnings += [Problem(users[name], f"{name} {caution}") for caution in copy.cautions]
    raise_problems(problems)
    return warnings


def _asked(questions: FileSet, config: StudyConfig, copies: WebCopies) -> Design:
    dataset = asked_questions(read_questions(questions), config.lists)
    return replace(dataset, warnings=(*dataset.warnings, *decode_images(dataset, copies)))


def _rated(files: FileSet, config: StudyConfig, copies: WebCopies) -> Design:
    if config.lists.sample or config.lists.gold:
        message = "lists.sample and lists.gold are for benchmarks, and this dataset is rated."
        raise InputError(Problem(STUDY_FILE, message))
    return read_dataset(
        files, rank_by=config.rank_by, images="decode", copies=copies, prompts=config.shows_prompts
    )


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
