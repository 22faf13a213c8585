"""Submissions as files: opening one, and packing arrays into one."""

import io
import json
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from analysis.benchmarks.okdcl import arrays, submission
from analysis.benchmarks.okdcl.submission import Submission, read_submission
from annotation.errors import InputError, Problem
from annotation.files.fileset import atomic_write


def open_submission(path: Path, expected: Collection[str]) -> Submission:
    with _opened(path) as file:
        return read_submission(file, str(path), expected)


def pack_submission(
    path: Path,
    names: tuple[str, str],
    ids: Sequence[str],
    scores: Path,
    cams: Path,
    expected: Collection[str],
) -> None:
    """`names` are the team's and the method's. Only a valid submission is written."""
    about = {"format_version": submission.FORMAT_VERSION}
    about |= {"team_name": names[0], "method_name": names[1]}
    members = {
        submission.METADATA: json.dumps(about, indent=2).encode(),
        submission.IDS: "".join(f"{sample_id}\n" for sample_id in ids).encode(),
        submission.SCORES: _array_bytes(scores),
        submission.CAMS: _array_bytes(cams),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)  # with no date, so the same arrays give the same file
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    read_submission(packed, str(path), expected)
    with atomic_write(path) as out:
        out.write(packed.getbuffer())


def _array_bytes(path: Path) -> bytes:
    """Other kinds of number become float32."""
    with _opened(path) as file:
        header = arrays.read_header(file, path.stat().st_size, str(path))
        if header.dtype.kind not in "biuf" or not header.count or len(header.shape) > 4:
            raise InputError(Problem(str(path), "must hold real numbers, in 2 or 4 dimensions."))
        dtype = header.dtype if arrays.is_allowed(header.dtype) else np.dtype(np.float32)
        if (size := header.count * dtype.itemsize) > submission.MAX_BYTES:
            raise InputError(submission.too_large(str(path), size))
        values = arrays.read_values(file, header)
    out = io.BytesIO()
    with np.errstate(over="ignore"):  # the check then names the Inf
        np.save(out, values.astype(dtype.newbyteorder("<"), order="C", copy=False))
    return out.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(Problem(str(path), f"cannot be read: {error.strerror}.")) from error
