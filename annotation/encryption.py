"""Encrypting what is stored."""

import base64
import hmac

from cryptography.fernet import Fernet


def fernet(secret: str) -> Fernet:
    """A cipher whose key is derived from `secret`, which must itself be too long to guess."""
    key = hmac.digest(secret.encode(), b"studyapp encryption", "sha256")
    return Fernet(base64.urlsafe_b64encode(key))
