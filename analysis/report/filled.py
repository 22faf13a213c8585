"""The dataset's own files with the human results filled in, and all else as it was."""

from typing import Any

from analysis.data import StudyData
from analysis.findings.groups import human_rankings
from analysis.findings.pairs import human_families
from annotation.design.model import Record
from annotation.design.vocabulary import GROUPS_FILE, METADATA_FILE, PAIRS_FILE
from annotation.files.tables.write import jsonl_bytes
from annotation.workshop.rewrite import metadata_file, spelling


def filled_dataset(data: StudyData) -> dict[str, bytes]:
    """By name. Metadata that came in another form, such as metadata.csv, is given in both."""
    if data.dataset is None or data.benchmark:
        return {}
    rated = data.human_scores[data.human_scores["n"] > 0]
    means, sizes = rated["mean"].to_dict(), rated["n"].to_dict()
    rows = [
        _filled(
            row.record,
            mean_human_score=means.get(row.sample_id),
            n_human_ratings=sizes.get(row.sample_id, 0),
        )
        for row in data.dataset.rows
    ]
    files = {METADATA_FILE: jsonl_bytes(rows)} | metadata_file(data.dataset, rows)
    if data.pairs:
        families = human_families(data)
        files[PAIRS_FILE] = jsonl_bytes(
            _filled(pair.record, family_human=families[pair.pair_id]) for pair in data.pairs
        )
    if data.groups:
        rankings = human_rankings(data)
        files[GROUPS_FILE] = jsonl_bytes(
            _filled(group.record, ranking_human=rankings.get(group.group_id))
            for group in data.groups
        )
    return files


def _filled(record: Record, **fields: Any) -> Record:
    return {**record, **{spelling(record, name): value for name, value in fields.items()}}
