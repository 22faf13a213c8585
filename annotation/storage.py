"""Where a study's files lie: the originals of its import, and the copies that annotators get."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation.bundle import DATASET_FOLDER
from annotation.design.model import Design
from annotation.errors import InputError, Problem
from annotation.files.fileset import FileSet
from annotation.importers.benchmarks.read import asked_questions, read_questions
from annotation.importers.read import read_dataset
from annotation.models import Study

PRACTICE_FOLDER = "practice"


def originals_folder(study: Study) -> str:
    return f"originals/{study.keyed_hash('originals')[:16]}"


def original_path(study: Study, sha256: str) -> str:
    return f"{originals_folder(study)}/{sha256}"


def copy_name(study: Study, sha256: str) -> str:
    """Keyed, so that an address cannot be matched against a published dataset's files."""
    return study.keyed_hash("copy", sha256)[:32]


def copy_path(name: str) -> str:
    return f"copies/{name[:2]}/{name}.webp"


def store(path: str, content: bytes) -> None:
    try:
        default_storage.save(path, ContentFile(content))
    except OSError as error:
        message = f"The study's files cannot be stored: {error.strerror}."
        raise InputError(message) from error


def remove_files(study: Study, digests: Iterable[str]) -> None:
    for sha256 in digests:
        default_storage.delete(original_path(study, sha256))
        default_storage.delete(copy_path(copy_name(study, sha256)))


def stored_paths(folder: str) -> Iterator[str]:
    """Every file under a folder of the storage, which need not exist."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (posixpath.join(folder, name) for name in sorted(files))
    for name in sorted(folders):
        yield from stored_paths(posixpath.join(folder, name))


def stored_files(study: Study) -> FileSet:
    loaders = {
        name: partial(read_stored, original_path(study, sha256), name)
        for name, sha256 in study.files.values_list("name", "sha256")
    }
    return FileSet(study.slug, loaders)


def stored_dataset(study: Study) -> Design:
    if study.config.benchmark:
        raise InputError(
            f"This is for studies with ratings, and '{study}' asks a benchmark's questions. "
            "`import_predictions` adds a model's answers to it."
        )
    return read_dataset(stored_files(study).under(DATASET_FOLDER), rank_by=study.config.rank_by)


def stored_questions(study: Study) -> Design:
    """Those that the study asks, with its checks."""
    files = stored_files(study).under(DATASET_FOLDER)
    return asked_questions(read_questions(files), study.config.lists)


def read_stored(path: str, name: str) -> bytes:
    try:
        with default_storage.open(path) as file:
            return file.read()
    except FileNotFoundError as error:
        message = "is not among the stored files. Set STUDYAPP_HOME to this database's folder."
        raise InputError(Problem(name, message)) from error
    except OSError as error:
        raise InputError(Problem(name, f"cannot be read: {error.strerror}.")) from error
