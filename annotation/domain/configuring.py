"""Changing a study's settings after its import."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, cast

from django.db import transaction

from annotation.assignment.lists import SuppliedLists
from annotation.bundle import DATASET_FOLDER
from annotation.config import StudyConfig
from annotation.domain.importing import replace_draft, require_editable
from annotation.domain.locks import lock_study
from annotation.domain.plan import CHANGEABLE
from annotation.errors import InputError, Problem
from annotation.importers.materials import (
    Materials,
    ReadFile,
    check_analysis_model,
    check_materials,
)
from annotation.models import Study
from annotation.storage import PRACTICE_FOLDER, stored_files

# The stored images and lists were made from these.
STRUCTURAL = frozenset(
    {"benchmark", "image_size", "lossless", "context", "lists", "rank_by", "qualification"}
)


def needs_rebuilding(study: Study, config: StudyConfig) -> bool:
    if config.lists.instructed and config.rating_scale != study.config.rating_scale:
        return True  # the checks ask for points of the old scale
    if _shape_of(config) != _shape_of(study.config):
        return True
    return any(getattr(study.config, key) != getattr(config, key) for key in STRUCTURAL)


def _shape_of(config: StudyConfig) -> tuple[object, ...]:
    """What the stored stimuli depend on, of the questions and the practice."""
    questions = [each.model_dump(exclude={"text", "labels"}) for each in config.listed]
    return questions, {*config.own_files, *(trial.image for trial in config.practice)}


def configure_study(
    study: Study, config: StudyConfig, read_own: ReadFile | None = None
) -> tuple[list[str], tuple[Problem, ...]]:
    """The keys that changed, and any warnings from rebuilding the lists."""
    keys = list(_differences(study.config.model_dump(), config.model_dump()))
    check_analysis_model(config)
    if not needs_rebuilding(study, config):
        if keys:
            _change_settings(study, config, keys)
        return keys, ()
    _require_allowed(study, keys)
    materials = stored_materials(study, config, read_own)
    lost = lost_retirements(study)
    replace_draft(study, materials, study.dataset_source, partial(_log_changes, keys=keys))
    study.refresh_from_db()
    return keys, materials.plan.warnings + lost


def stored_materials(
    study: Study, config: StudyConfig, read_own: ReadFile | None = None
) -> Materials:
    """The study's own files, checked against these settings."""
    files = stored_files(study)
    supplied = cast(SuppliedLists, study.supplied_lists)
    return check_materials(
        files.under(DATASET_FOLDER), config, or_stored(study, read_own), supplied
    )


def or_stored(study: Study, read_own: ReadFile | None) -> ReadFile:
    """Reads the files that the settings name. Those that are not given anew are the stored ones."""
    stored = stored_files(study).under(PRACTICE_FOLDER)
    if read_own is None:
        return stored.read

    def read(name: str) -> bytes:
        try:
            return read_own(name)
        except InputError:
            if name not in stored:
                raise
            return stored.read(name)

    return read


def lost_retirements(study: Study) -> tuple[Problem, ...]:
    retired = study.stimuli.exclude(retired_reason="").values_list("name", flat=True)
    return tuple(
        Problem("", f"{name} is no longer retired, as the lists were rebuilt.") for name in retired
    )


@transaction.atomic
def _change_settings(study: Study, config: StudyConfig, keys: list[str]) -> None:
    seen = study.settings
    lock_study(study)
    if study.settings != seen:
        raise InputError(f"The settings of study '{study}' changed meanwhile. Try again.")
    _require_allowed(study, keys)
    before, after = study.config.annotators_per_list, config.annotators_per_list
    study.settings = config.model_dump_json()
    study.save(update_fields=["settings"])
    _log_changes(study, keys)
    if before != after and study.opened_at:
        text = f"The target went from {before} to {after} annotators a list."
        study.events.create(action="target", text=text, departure=True)


def _log_changes(study: Study, keys: list[str]) -> None:
    study.events.create(action="configured", text=f"Changed: {', '.join(keys)}.")


def _require_allowed(study: Study, keys: list[str]) -> None:
    if frozen := [key for key in keys if key.partition(".")[0] not in CHANGEABLE]:
        require_editable(study, f"{', '.join(frozen)} cannot change")


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key in {**after, **before}:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{key}.{inner}" for inner in _differences(old, new))
        elif old != new:
            yield key
