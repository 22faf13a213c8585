"""From a path as a row spells it to a file of the dataset."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from annotation.files.fileset import normalize_nfc
from annotation.files.images import is_image_name


def name_within(folder: str, path: str) -> str | None:
    """The name of `path` seen from `folder`; None if it leads outside the dataset."""
    path = normalize_nfc(path.strip().replace("\\", "/"))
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


class PathEndings:
    """Finds a file from a path that starts elsewhere, as one from another machine does."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole = {_endings(name)[0]: name for name in names}
        self._by_ending: dict[str, list[str]] = {}
        for whole, name in self._whole.items():
            for ending in _endings(whole):
                self._by_ending.setdefault(ending, []).append(name)

    def find(self, path: str) -> str | None:
        """The longest name that the path ends in; else the only one that ends in the path."""
        endings = _endings(path)
        longer = self._by_ending.get(endings[0], [])
        if endings[0] in self._whole or not longer:
            return next((self._whole[end] for end in endings if end in self._whole), None)
        return longer[0] if len(longer) == 1 else None


def _endings(path: str) -> list[str]:
    steps = posixpath.normpath(normalize_nfc(path.strip().replace("\\", "/"))).split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]


def match_file_names(given: Iterable[str], ids: Mapping[str, str | None]) -> dict[str, list[str]]:
    """The ids that each file name, path or address stands for. `ids` has each one's file, if known.

    An id that is itself a file name is found by its stem too. Names that are ids are left out.
    """
    by_file: dict[str, list[str]] = defaultdict(list)
    by_stem: dict[str, list[str]] = defaultdict(list)
    for own, file in ids.items():
        if file or is_image_name(own):
            by_file[file or own].append(own)
        by_stem[_stem(own)].append(own)
    endings = PathEndings(by_file)
    found: dict[str, list[str]] = {}
    folders: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for name in (name for name in given if name not in ids):
        path = unquote(name.partition("?")[0]) if "://" in name else name.replace("\\", "/")
        file = endings.find(path) if is_image_name(path) else None
        # A folder may be all that tells two images apart, so a known file's is never overlooked.
        alike = [own for own in by_stem.get(_stem(path), ()) if "/" not in path or not ids[own]]
        if owners := by_file[file] if file else alike * (len(alike) == 1):
            found[name] = owners
            folders[tuple(owners)].add(posixpath.dirname(path))
    return {n: owners for n, owners in found.items() if len(folders[tuple(owners)] - {""}) < 2}


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0] if is_image_name(path) else path
