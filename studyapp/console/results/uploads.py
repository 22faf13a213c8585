"""Metric files that arrive over HTTP."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from annotation.errors import InputError

MAX_FILES = 50
MAX_MB = 50


def contents_of(uploads: Sequence[UploadedFile]) -> list[tuple[str, bytes]]:
    if not 1 <= len(uploads) <= MAX_FILES:
        raise InputError(f"Choose from 1 to {MAX_FILES} files of scores.")
    if sum(upload.size or 0 for upload in uploads) > MAX_MB * 2**20:
        raise InputError(f"These files are over the limit of {MAX_MB} MB. Upload them in parts.")
    return [(str(upload.name), upload.read()) for upload in uploads]
