"""From a path as a row spells it to a file of the dataset."""

import posixpath
import re
from collections.abc import Iterable

from annotation.files import composed


def name_within(folder: str, path: str) -> str | None:
    """The name of `path` seen from `folder`; None if it leads outside the dataset."""
    path = composed(path.strip().replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:/|\w+://", path):
        return None
    name = posixpath.normpath(posixpath.join(folder, path))
    return None if name.partition("/")[0] == ".." else name


class NearNames:
    """Finds the file that a wrong path probably meant."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key = {key: name for name in names for key in _keys(name)}

    def nearest(self, name: str) -> str | None:
        return next((self._by_key[key] for key in _keys(name) if key in self._by_key), None)


def _keys(name: str) -> tuple[str, str, str]:
    """Another letter case, then another extension, then another folder."""
    lower = name.lower()
    return lower, posixpath.splitext(lower)[0], f"*/{posixpath.basename(lower)}"
