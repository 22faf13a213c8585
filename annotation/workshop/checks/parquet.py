"""The Parquet form must hold what the metadata and the images hold now."""

from typing import Any

from annotation.errors import InputError
from annotation.importers.entries import Log
from annotation.importers.layouts.parquet import read_shards, shard_names
from annotation.importers.read import Reading
from annotation.workshop.parquet_form import published_rows, without_nulls

RENEW = "`check_dataset --parquet` writes it anew."


def check_parquet(reading: Reading) -> None:
    files = reading.metadata.files
    shards = shard_names(files)
    if not shards:
        return
    try:
        entries, images = read_shards(files, Log())
    except InputError as error:
        reading.log.warnings += error.problems
        return
    rows = published_rows(reading)
    stale = [_labels(entry.record) for entry in entries] != [_labels(row) for row, _ in rows]
    if not stale:
        embedded = (images.get(f"data/{entry.fields.get('file_name')}") for entry in entries)
        stale = any(
            content is not None
            and name in reading.image_files.sizes
            and content != files.read(name)
            for content, (_, name) in zip(embedded, rows, strict=True)
        )
    if stale:
        message = f"differs from {reading.metadata.name} and its images, which are read. {RENEW}"
        reading.log.warn(files.place(shards[0]), message)


def _labels(record: Any) -> Any:
    return without_nulls({name: value for name, value in record.items() if name != "file_name"})
