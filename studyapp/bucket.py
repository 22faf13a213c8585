"""Stored files in an S3-compatible bucket. Only Django imports this, and only when it is set up."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

IN_MEMORY_BYTES = 8 * 2**20


@contextmanager
def _failing_like_a_disk() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        number = errno.ENOENT if code in ("NoSuchKey", "404") else errno.EIO
        raise OSError(number, f"the bucket of STUDYAPP_S3_URL answers {code}") from error
    except (BotoCoreError, Boto3Error) as error:
        cause = f"the bucket of STUDYAPP_S3_URL cannot be used ({type(error).__name__})"
        raise OSError(errno.EIO, cause) from error


class Bucket(S3Storage):
    """Raises OSError, as the home folder does, so that callers need not know which they have."""

    def __init__(self, **options: Any) -> None:
        client = Config(
            s3={"addressing_style": "path"},
            # A request holds one of the server's few threads while it waits.
            connect_timeout=3,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Not every S3-compatible service knows the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        transfer = TransferConfig(use_threads=False)
        super().__init__(client_config=client, transfer_config=transfer, **options)

    @_failing_like_a_disk()
    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """One request, where the library makes three, and large files do not stay in memory."""
        client = self.connection.meta.client
        reply = client.get_object(Bucket=self.bucket_name, Key=self._normalize_name(name))
        copy = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (the caller closes it)
        shutil.copyfileobj(reply["Body"], copy)
        copy.seek(0)
        return File(copy, name)

    @_failing_like_a_disk()
    def _save(self, name: str, content: "File[bytes]") -> str:
        return str(super()._save(name, content))

    @_failing_like_a_disk()
    def delete(self, name: str) -> None:
        super().delete(name)

    @_failing_like_a_disk()
    def exists(self, name: str) -> bool:
        return bool(super().exists(name))

    @_failing_like_a_disk()
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        folders, files = super().listdir(name)
        return folders, files

    @_failing_like_a_disk()
    def get_modified_time(self, name: str) -> datetime:
        modified: datetime = super().get_modified_time(name)
        return modified
