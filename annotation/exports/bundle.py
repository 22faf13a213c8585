"""Making the bundle. `annotation.bundle` describes it for those who read it."""

import io
import json
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import IO, Any

from annotation import VERSION
from annotation.bundle import DESCRIPTION, DESIGN, FORMAT, PREDICTIONS, StudyDescription
from annotation.domain.locks import snapshot
from annotation.domain.plan import planned_lists
from annotation.exports.annotators import annotators_table
from annotation.exports.rows import Export, keys_sorted, timestamp
from annotation.exports.tables import export_table, tables_of
from annotation.files.fileset import FileSet
from annotation.files.tables import write_csv
from annotation.models import MetricScore, Study, StudyList
from annotation.origins import MetricDescription
from annotation.progress import with_progress
from annotation.storage import design_document, stored_files

COMPRESSIBLE = (".csv", ".json", ".jsonl", ".md", ".tsv", ".html")


def bundle_files(study: Study, for_analysis: bool = False) -> FileSet:
    """The tables are read now, as of one moment; the dataset's files when they are asked for.

    `for_analysis` leaves out what the analysis does not read, which takes most of the time.
    """
    made: dict[str, io.BytesIO] = {}
    stored = _write_tables(
        study,
        lambda name: nullcontext(made.setdefault(name, io.BytesIO())),
        _analysed_tables if for_analysis else _all_tables,
    )
    loaders = {name: content.getvalue for name, content in made.items()}
    return FileSet(study.slug, {**loaders, **stored.loaders})


def write_bundle(out: IO[bytes], study: Study, panel_ids: bool = False) -> None:
    with zipfile.ZipFile(out, "w") as archive:

        def entry(name: str) -> IO[bytes]:
            # A table's size is not known beforehand, and may pass the plain format's 2 GB.
            return archive.open(_entry_for(name), "w", force_zip64=True)

        add_files(archive, _write_tables(study, entry, partial(_all_tables, panel_ids=panel_ids)))


def add_files(archive: zipfile.ZipFile, files: FileSet) -> None:
    for name in with_progress(list(files), "Packing the files"):
        archive.writestr(_entry_for(name), files.read(name))


def _entry_for(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name, time.localtime()[:6])
    if name.endswith(COMPRESSIBLE):
        entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def _all_tables(study: Study, panel_ids: bool = False) -> Iterator[tuple[str, Export]]:
    for name in tables_of(study):
        yield name, export_table(study, name, panel_ids and name == "annotators")


def _analysed_tables(study: Study) -> Iterator[tuple[str, Export]]:
    config = study.config
    unread = {"annotators", "instructed", "qualification", "revisions"}
    if not config.benchmark and len(config.listed) <= len(config.ratings):
        unread |= {"answers"} if config.marks else {"answers", "marks"}
    yield from ((n, export_table(study, n)) for n in tables_of(study) if n not in unread)
    yield "annotators", annotators_table(study, with_warnings=False)


def _write_tables(
    study: Study,
    create: Callable[[str], AbstractContextManager[IO[bytes]]],
    tables: Callable[[Study], Iterator[tuple[str, Export]]],
) -> FileSet:
    """Returns the stored files that belong with them."""
    with snapshot():
        study.refresh_from_db()
        for name, export in tables(study):
            with create(f"{name}.csv") as out:
                write_csv(out, *export)
        with create(DESCRIPTION) as out:
            out.write(_describe(study).model_dump_json(indent=2).encode())
        with create(DESIGN) as out:
            out.write(design_document(study).encode())
        if study.metrics.exists():
            with create("metrics.csv") as out:
                _write_scores(out, study)
        if predictions := dict(study.predictions.values_list("name", "answers")):
            ordered = {name: keys_sorted(each) for name, each in predictions.items()}
            with create(PREDICTIONS) as out:
                out.write(json.dumps(ordered).encode())
        return stored_files(study)


def _write_scores(out: IO[bytes], study: Study) -> None:
    columns = ("sample_id", "image_id", "prompt", "metric", "score")
    scores = MetricScore.objects.filter(metric__study=study).order_by("metric_id", "id")
    cells = scores.values_list(*columns[:3], "metric__name", "score").iterator()
    write_csv(out, columns, (dict(zip(columns, row, strict=True)) for row in cells))


def describe_waves(study: Study) -> list[dict[str, Any]]:
    return [
        {
            "number": wave.number,
            "opened_at": timestamp(wave.opened_at),
            "fingerprint": wave.fingerprint or None,
            "plan": keys_sorted(wave.plan),
            "lists": list(wave.lists.values_list("number", flat=True)),
            "anchors": (wave.plan or {}).get("anchors", []),
        }
        for wave in study.waves.all()
    ]


def _describe_stages(study: Study) -> dict[int | None, list[int]]:
    stages = defaultdict(list)
    begun = StudyList.dealt.filter(study=study).exclude(assignments=None)
    for stage, number in begun.order_by("stage", "number").values_list("stage", "number"):
        stages[stage].append(number)
    return stages


def _describe(study: Study) -> StudyDescription:
    retired = study.stimuli.exclude(retired_reason="")
    return StudyDescription.model_validate(
        {
            "format": FORMAT,
            "version": VERSION,
            "slug": study.slug,
            "state": study.state,
            "simulated": study.simulated,
            "config": study.config,
            "opened_at": timestamp(study.opened_at),
            "fingerprint": study.fingerprint or None,
            "plan": keys_sorted(study.plan),
            "dataset_source": study.dataset_source,
            "lists": [planned.described() for planned in planned_lists(study)],
            "waves": describe_waves(study),
            "stages": _describe_stages(study),
            "looks": [keys_sorted(look.findings) for look in study.looks.all()],
            "departures": [
                {"at": timestamp(event.at), "text": event.text}
                for event in study.events.filter(departure=True)
            ],
            "retired": {
                item or name: why
                for item, name, why in retired.values_list("item", "name", "retired_reason")
            },
            "withdrawals": study.withdrawals.count(),
            "metrics": {
                metric["name"]: keys_sorted(metric)
                for metric in study.metrics.values("name", *MetricDescription.model_fields)
            },
        }
    )
