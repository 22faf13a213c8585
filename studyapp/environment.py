"""What the settings are made from: the environment, `.env` and the home folder."""

import io
import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from dotenv import load_dotenv

from annotation.errors import InputError, Problem
from annotation.files import read_file
from annotation.tables.text import decode_text

SERVER_THREADS = 4


def load_env_file() -> None:
    path = Path(".env")
    if path.is_file():
        load_dotenv(stream=io.StringIO(decode_text(read_file(path), ".env")[0]))


def public_url() -> SplitResult | None:
    text = os.environ.get("STUDYAPP_URL", "").strip().rstrip("/")
    if not text:
        return None
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or url.query or url.fragment:
        message = f"'{text}' is not an address such as https://lab.example.org/study."
        raise InputError(Problem("STUDYAPP_URL", message))
    return url


def database(home: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL", "").strip()
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "studyapp.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A deferred transaction that later writes fails at once if another has written.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # An acknowledged answer must survive a power cut, and an erased one must be gone.
                "init_command": (
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
                ),
            },
        }
    unusable = InputError(Problem("DATABASE_URL", "must look like postgres://USER:PASS@HOST/NAME."))
    if not url.startswith(("postgres://", "postgresql://")):
        raise unusable
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise unusable from None  # the cause would show the password
    pool = {"min_size": 1, "max_size": 2 * SERVER_THREADS, "timeout": 10}
    parsed["OPTIONS"] = {"connect_timeout": 10, **parsed.get("OPTIONS", {}), "pool": pool}
    return parsed


def secret_key(home: Path) -> str:
    if given := os.environ.get("STUDYAPP_SECRET_KEY"):
        return given
    path = home / "secret_key"
    if not path.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = home / f".secret_key.{secrets.token_hex(6)}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        draft.replace(path)
    return path.read_text().strip()
