"""Storing checked materials as a study: all of them, or nothing."""

import re
import secrets
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal, NamedTuple

from django.db import IntegrityError
from django.utils.text import slugify

from annotation import storage
from annotation.bundle import DATASET_FOLDER
from annotation.domain.import_files import storing_files
from annotation.domain.locks import lock_study
from annotation.domain.plan import digest
from annotation.domain.stimuli import store_stimuli
from annotation.errors import InputError
from annotation.importers.materials import Materials
from annotation.models import StoredFile, Study

CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"

Step = Callable[[Study], object]


class Imported(NamedTuple):
    study: Study
    outcome: Literal["created", "replaced", "unchanged"]
    dropped_metrics: tuple[str, ...] = ()


def new_code() -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(8))


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise InputError(
            f"'{slug}' cannot name a study in a link. Use up to 50 lower-case letters, digits, "
            f"- and _, such as '{slugify(slug)[:50] or 'pilot'}'."
        )


def require_free(slug: str) -> None:
    check_slug(slug)
    if Study.objects.filter(slug=slug).exists():
        raise _taken(slug)


def import_study(slug: str, materials: Materials, source: str = "") -> Imported:
    """Create the study, or replace a draft that nobody has answered, whoever made it."""
    earlier = Study.objects.filter(slug=slug).first()
    if earlier is None:
        return Imported(create_study(slug, materials, source), "created")
    if earlier.import_digest == _import_digest(materials):
        return Imported(earlier, "unchanged")
    return replace_draft(earlier, materials, source)


def create_study(
    slug: str, materials: Materials, source: str = "", then: Step | None = None
) -> Study:
    """Never replaces a study. `then` runs in the transaction that makes this one."""
    require_free(slug)
    study = _unsaved(slug, materials, source)
    with storing_files(study, materials):
        _store_rows(study, materials)
        if then:
            then(study)
    return study


def replace_draft(
    earlier: Study, materials: Materials, source: str = "", then: Step | None = None
) -> Imported:
    """Refused if someone has changed the draft since `earlier` was read."""
    require_editable(earlier, "it cannot be imported differently")
    seen = earlier.settings, earlier.key
    study = _unsaved(earlier.slug, materials, source)
    with storing_files(study, materials):
        lock_study(earlier)
        require_editable(earlier, "it cannot be imported differently")
        if (earlier.settings, earlier.key) != seen:
            raise InputError(f"Study '{earlier}' was changed meanwhile. Try again.")
        stale = list(earlier.files.values_list("sha256", flat=True))
        dropped = _empty(earlier, same_dataset=earlier.dataset_digest == study.dataset_digest)
        study.pk, study.created_at = earlier.pk, earlier.created_at
        study.generated_code = earlier.generated_code  # it may be on the panel already
        _store_rows(study, materials)
        if then:
            then(study)
    storage.remove_files(earlier, stale)
    return Imported(study, "replaced", dropped)


def require_editable(study: Study, consequence: str) -> None:
    if study.state != Study.State.DRAFT:
        raise InputError(
            f"Study '{study}' was frozen when it opened, so {consequence}. The target, the "
            "contact and the panel can still change. For more, copy the study in the console, or "
            "import it under another name."
        )
    if study.simulated:
        raise InputError(
            f"Study '{study}' holds simulated answers, so {consequence}. "
            f"Clear them with `study reset --study {study}`, or copy the study in the console."
        )


def _taken(slug: str) -> InputError:
    return InputError(f"The name '{slug}' is taken. Choose another.")


def _import_digest(materials: Materials) -> str:
    settings = materials.config.model_dump_json()
    dataset = digest(materials.dataset_digests)
    return digest([dataset, materials.practice_digests, settings, materials.supplied_lists])


def _unsaved(slug: str, materials: Materials, source: str) -> Study:
    return Study(
        slug=slug,
        settings=materials.config.model_dump_json(),
        # A new key gives this import files of its own, which nothing else can be using.
        key=secrets.token_hex(32),
        generated_code=new_code(),
        dataset_digest=digest(materials.dataset_digests),
        dataset_source=source,
        supplied_lists=materials.supplied_lists,
        import_digest=_import_digest(materials),
        warnings=[asdict(warning) for warning in materials.warnings],
    )


def _store_rows(study: Study, materials: Materials) -> None:
    try:
        study.save()
    except IntegrityError as error:
        raise _taken(study.slug) from error
    StoredFile.objects.bulk_create(
        StoredFile(study=study, name=f"{folder}/{name}", sha256=sha256)
        for folder, digests in (
            (DATASET_FOLDER, materials.dataset_digests),
            (storage.PRACTICE_FOLDER, materials.practice_digests),
        )
        for name, sha256 in digests.items()
    )
    store_stimuli(study, materials)
    study.events.create(action="imported", text="The dataset was imported.")
    for text in materials.plan.departures:
        study.events.create(action="lists", text=text, departure=True)


def _empty(study: Study, same_dataset: bool) -> tuple[str, ...]:
    study.lists.all().delete()
    study.stimuli.all().delete()
    study.files.all().delete()
    study.events.filter(departure=True).delete()
    if same_dataset:
        return ()
    # The same id may now name another image, and a stale score would be a wrong number.
    names = tuple(study.metrics.values_list("name", flat=True))
    names += tuple(study.predictions.values_list("name", flat=True))
    study.metrics.all().delete()
    study.predictions.all().delete()
    return names
