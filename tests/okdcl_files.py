"""Valid OKD-CL submissions, for tests to change."""

import io
import json
import zipfile

import numpy as np

IDS = [f"test_{number:06}" for number in range(1, 301)]
ABOUT = {"format_version": "1.0", "team_name": "Team", "method_name": "Method"}


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def members(ids=IDS, about=ABOUT, scores=None, cams=None):
    scores = np.zeros((300, 100), "f2") if scores is None else scores
    cams = np.zeros((300, 100, 1, 1), "f2") if cams is None else cams
    return {
        "metadata.json": json.dumps(about).encode(),
        "sample_ids.txt": "\n".join(ids).encode(),
        "scores.npy": npy(scores),
        "cams.npy": npy(cams),
    }


def zipped(contents, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        for name, content in contents.items() if isinstance(contents, dict) else contents:
            archive.writestr(name, content)
    return out.getvalue()
