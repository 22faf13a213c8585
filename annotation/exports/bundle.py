"""Making the bundle. `annotation.bundle` describes it for those who read it."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

from annotation import VERSION
from annotation.bundle import DESCRIPTION, PREDICTIONS, StudyDescription
from annotation.domain.locks import snapshot
from annotation.domain.plan import planned_lists
from annotation.exports.tables import export_table, keys_sorted, tables_of, timestamp
from annotation.files import FileSet, written_whole
from annotation.models import MetricScore, Study
from annotation.origins import MetricDescription
from annotation.progress import with_progress
from annotation.storage import stored_files
from annotation.tables import csv_bytes

COMPRESSIBLE = (".csv", ".json", ".jsonl", ".md", ".tsv")


def bundle_files(study: Study, panel_ids: bool = False) -> FileSet:
    """The tables are read now, as of one moment; the dataset's files when they are asked for."""
    with snapshot():
        study.refresh_from_db()
        made = {
            f"{name}.csv": csv_bytes(*export_table(study, name, panel_ids and name == "annotators"))
            for name in tables_of(study)
        }
        made[DESCRIPTION] = _describe(study).model_dump_json(indent=2).encode()
        if study.metrics.exists():
            made["metrics.csv"] = _scores_csv(study)
        if predictions := dict(study.predictions.values_list("name", "answers")):
            made[PREDICTIONS] = json.dumps(
                {name: keys_sorted(each) for name, each in predictions.items()}
            ).encode()
        stored = stored_files(study)
    loaders = {name: io.BytesIO(content).getvalue for name, content in made.items()}
    return FileSet(study.slug, {**loaders, **stored.loaders})


def write_bundle(study: Study, path: Path, panel_ids: bool = False) -> None:
    files = bundle_files(study, panel_ids)
    with written_whole(path) as out, zipfile.ZipFile(out, "w") as archive:
        for name in with_progress(list(files), "Writing the bundle"):
            method = zipfile.ZIP_DEFLATED if name.endswith(COMPRESSIBLE) else zipfile.ZIP_STORED
            archive.writestr(name, files.read(name), method)


def _scores_csv(study: Study) -> bytes:
    columns = ("sample_id", "image_id", "prompt", "metric", "score")
    scores = MetricScore.objects.filter(metric__study=study).order_by("metric_id", "id")
    cells = scores.values_list(*columns[:3], "metric__name", "score")
    return csv_bytes(columns, (dict(zip(columns, row, strict=True)) for row in cells))


def _describe(study: Study) -> StudyDescription:
    retired = study.stimuli.exclude(retired_reason="")
    return StudyDescription.model_validate(
        {
            "version": VERSION,
            "slug": study.slug,
            "state": study.state,
            "simulated": study.simulated,
            "config": study.config,
            "opened_at": timestamp(study.opened_at),
            "fingerprint": study.fingerprint or None,
            "plan": keys_sorted(study.plan),
            "dataset_source": study.dataset_source,
            "lists": [asdict(planned) for planned in planned_lists(study)],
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
