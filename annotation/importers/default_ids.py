"""Ids for rows that state none, from their file names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import PurePosixPath


def default_image_ids(names: Iterable[str]) -> dict[str, str]:
    """Each file's stem. Files that share one (sd/1.png, flux/1.png) get sd_1 and flux_1."""
    by_stem: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in map(PurePosixPath, sorted(set(names))):
        by_stem[path.stem].append(path)
    ids: dict[str, str] = {}
    for stem, paths in by_stem.items():
        choices = [stem] if len(paths) == 1 else _told_apart(paths)
        ids.update(zip(map(str, paths), choices, strict=True))
    uses = Counter(ids.values())
    return {name: own if uses[own] == 1 else name for name, own in ids.items()}


def _told_apart(paths: Sequence[PurePosixPath]) -> list[str]:
    shared = set.intersection(*(set(path.parent.parts) for path in paths))
    names = [
        "_".join([*(folder for folder in path.parent.parts if folder not in shared), path.stem])
        for path in paths
    ]
    if len(set(names)) == len(names):
        return names
    return [f"{name}_{path.suffix[1:]}" for name, path in zip(names, paths, strict=True)]


def with_default_sample_ids(stated: Sequence[str | None], stems: Sequence[str]) -> list[str]:
    """An image under several prompts gives cat-1, cat-2 and so on, in the order of the rows."""
    uses = Counter(stems)
    reserved = set(filter(None, stated))
    taken = reserved | set(stems)
    numbers: dict[str, count[int]] = defaultdict(lambda: count(1))
    ids = []
    for sample_id, stem in zip(stated, stems, strict=True):
        if sample_id is None and (uses[stem] > 1 or stem in reserved):
            numbered = (f"{stem}-{number}" for number in numbers[stem])
            sample_id = next(choice for choice in numbered if choice not in taken)
        ids.append(sample_id or stem)
    return ids
