"""What set-up does in the background, since it stores every image anew."""

from typing import Any

from django.urls import reverse

from annotation.config import StudyConfig
from annotation.domain.configuring import configure_study
from annotation.domain.copying import copy_study
from annotation.domain.importing import create_study, replace_draft
from annotation.domain.plan import digest
from annotation.errors import InputError
from annotation.importers.materials import (
    STUDY_FILE,
    SuppliedLists,
    gather_materials,
)
from annotation.models import Study
from annotation.storage import PRACTICE_FOLDER, stored_files
from studyapp.console.jobs import start_job
from studyapp.console.models import Job, Role
from studyapp.console.setup import uploads
from studyapp.launch import has_power
from studyapp.overview import contents_in_words

# A start, to be reworded on the Questions page. Its scale is that of ITU-T P.910.
PROMPTLESS = {
    "questions": [
        {
            "name": "quality",
            "text": "How good is this image?",
            "labels": ["Bad", "Poor", "Fair", "Good", "Excellent"],
            "show_prompt": False,
        }
    ]
}


def import_upload(
    job: Job, slug: str, content: str, listing: str, lists: SuppliedLists, promptless: bool = False
) -> dict[str, Any]:
    with uploads.uploaded_files(content, listing) as files:
        changes = PROMPTLESS if promptless and STUDY_FILE not in files else None
        materials = gather_materials(files, changes=changes, supplied_lists=lists)
        study = create_study(slug, materials, then=lambda new: _own(new, job))
    uploads.forget(content, listing)
    return _ready(job, study, f"Imported {contents_in_words(study)}.")


def replace_dataset(job: Job, content: str, listing: str, lists: SuppliedLists) -> dict[str, Any]:
    """The settings stay, but for those that a study file in the upload states."""
    assert job.study
    stored = stored_files(job.study).under(PRACTICE_FOLDER).read
    with uploads.uploaded_files(content, listing) as files:
        materials = gather_materials(
            files, supplied_lists=lists, base=job.study.config, read_stored=stored
        )
        imported = replace_draft(job.study, materials)
    uploads.forget(content, listing)
    warnings = [str(each) for each in imported.warnings]
    message = f"The study now holds {contents_in_words(imported.study)}."
    return _ready(job, imported.study, message) | {"warnings": warnings}


def rebuild(
    job: Job, settings: str, seen: str, images: dict[str, str], page: str = ""
) -> dict[str, Any]:
    """`images` are the new files that the settings name, and `page` is where they were edited."""
    study = job.study
    assert study
    if digest(study.settings) != seen:
        raise InputError("Someone changed the settings meanwhile. Go back and try again.")
    stored = stored_files(study).under(PRACTICE_FOLDER)

    def read_practice(name: str) -> bytes:
        return uploads.read_kept(images[name]) if name in images else stored.read(name)

    _, warnings = configure_study(study, StudyConfig.model_validate_json(settings), read_practice)
    uploads.forget(*images.values())
    return {
        "url": page,
        "message": f"Saved. The study now holds {contents_in_words(study)}.",
        "warnings": warnings,
    }


def copy(job: Job, slug: str) -> dict[str, Any]:
    assert job.study
    study, warnings = copy_study(job.study, slug, then=lambda new: _own(new, job))
    return _ready(job, study, f"This is your copy of {job.study}.") | {"warnings": warnings}


def _own(study: Study, job: Job) -> None:
    study.memberships.create(user=job.user, role=Role.OWNER)


def _ready(job: Job, study: Study, message: str) -> dict[str, Any]:
    if has_power(study):
        start_job("power", job.user, study)
    return {"url": reverse("launch", args=[study.slug]), "message": message}
