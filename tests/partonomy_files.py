"""Small Partonomy datasets, from the few fields that a test cares about."""

import io
import json

import numpy as np
from PIL import Image

from annotation.files.fileset import FileSet
from annotation.files.masks.rle import encode_mask
from annotation.importers.benchmarks.partonomy import read_partonomy


def strip(*pixels):
    """A mask of one row of ten pixels."""
    return encode_mask(np.isin(np.arange(10), pixels)[None])


def record(*choices, image="images/a.png", **fields):
    """Each choice is a text whose letters are its parts. The first is right."""
    choices = choices or ("a", "b")
    return {
        "image_path": image,
        "image_label": "thing",
        "question": "Which parts?",
        "question_type": "identification_with_label",
        "answer_choices": [f"It has {choice}." for choice in choices],
        "answer_types": ["correct", *["incorrect"] * (len(choices) - 1)],
        "answer_parts": [list(choice) for choice in choices],
        "segmentations": {part: strip(0, 1, 2, 3, 4) for part in choices[0]},
        **fields,
    }


def png(shade=0):
    out = io.BytesIO()
    Image.new("L", (10, 1), shade).save(out, "PNG")
    return out.getvalue()


def file_set(contents):
    return FileSet("data", {name: lambda c=content: c for name, content in contents.items()})


def dataset_of(*records, files=None):
    contents = {"test-qa_pairs.json": json.dumps(records).encode(), **(files or {})}
    return read_partonomy(file_set(contents), need_images=files is not None)
