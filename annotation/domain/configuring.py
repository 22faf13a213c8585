"""Changing a study's settings after its import."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from django.db import transaction

from annotation.bundle import DATASET_FOLDER
from annotation.config import StudyConfig
from annotation.domain.importing import import_study, require_editable
from annotation.domain.locks import lock_study
from annotation.domain.plan import CHANGEABLE
from annotation.errors import InputError, Problem
from annotation.materials import ReadFile, SuppliedLists, check_analysis_model, check_materials
from annotation.models import Study
from annotation.storage import PRACTICE_FOLDER, stored_files

# The stored images and lists were made from these.
STRUCTURAL = frozenset({"image_size", "lists", "practice", "rank_by"})


def configure_study(
    study: Study, config: StudyConfig, read_practice: ReadFile | None = None
) -> tuple[list[str], tuple[Problem, ...]]:
    """The keys that changed, and any warnings from rebuilding the lists."""
    keys = list(_differences(study.config.model_dump(), config.model_dump()))
    tables = {key.partition(".")[0] for key in keys}
    check_analysis_model(config)
    if not tables & STRUCTURAL:
        if keys:
            _change_settings(study, config, keys)
        return keys, ()
    _require_allowed(study, keys)
    files = stored_files(study)
    if "practice" not in tables or read_practice is None:
        read_practice = files.under(PRACTICE_FOLDER).read
    supplied = cast(SuppliedLists, study.supplied_lists)
    materials = check_materials(files.under(DATASET_FOLDER), config, read_practice, supplied)
    retired = dict(study.stimuli.exclude(retired_reason="").values_list("name", "retired_reason"))
    import_study(study.slug, materials, study.dataset_source)
    study.refresh_from_db()
    lost = tuple(
        Problem("", f"{name} is no longer retired, as the lists were rebuilt.") for name in retired
    )
    return keys, materials.plan.warnings + lost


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
    study.events.create(action="configured", text=f"Changed: {', '.join(keys)}.")
    if before != after and study.opened_at:
        text = f"The target went from {before} to {after} annotators a list."
        study.events.create(action="target", text=text, departure=True)


def _require_allowed(study: Study, keys: list[str]) -> None:
    if frozen := [key for key in keys if key.partition(".")[0] not in CHANGEABLE]:
        require_editable(study, f"{', '.join(frozen)} cannot change")


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key, value in after.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _differences(before[key], value))
        elif value != before[key]:
            yield key
