"""A dataset of pairs and its ratings, written out by hand in a test."""

import json

import pandas as pd

from analysis.inputs import Options, load_files
from tests.small_dataset import png


def write_pairs(folder, pairs, expected=None, **fields):
    """`pairs` maps a pair's id to {sample id: role}; `fields` holds more labels by sample id."""
    names = dict.fromkeys([*(name for members in pairs.values() for name in members), *fields])
    rows = [
        {"sample_id": name, "file_name": f"{name}.png", "prompt": f"prompt {name}"}
        | fields.get(name, {})
        for name in names
    ]
    lines = [
        {
            "pair_id": pair_id,
            "family_expected": (expected or {}).get(pair_id, "open"),
            "family_human": None,
            "members": [{"sample_id": name, "role": role} for name, role in members.items()],
        }
        for pair_id, members in pairs.items()
    ]
    for name, records in (("data/metadata.jsonl", rows), ("pairs/pairs.jsonl", lines)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    for name in names:
        (folder / "data" / f"{name}.png").write_bytes(png(name))
    return folder


def between_subjects(**ratings):
    """Each rating is by someone else, and nobody is excluded."""
    rows = [
        {"annotator": f"{name}-{index}", "sample_id": name, "rating": rating, "excluded": False}
        for name, values in ratings.items()
        for index, rating in enumerate(values)
    ]
    return pd.DataFrame(rows)


def one_pair(folder, reference, *tests, **options):
    names = {f"T{index}": values for index, values in enumerate(tests)}
    dataset = write_pairs(folder, {"P": {"R": "reference"} | dict.fromkeys(names, "test")})
    ratings = between_subjects(R=reference, **names)
    return load_files(ratings, dataset=dataset, options=Options(**options))
