"""Replacing an earlier analysis in a folder: wholly or not at all, and nothing else in it."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from annotation.errors import InputError, Problem


def write_folder(
    folder: Path, files: Mapping[str, bytes], writer: str, inputs: Collection[Path] = ()
) -> None:
    """`writer` names the command, and `inputs` holds the files and folders that it read."""
    # It lists what the last run wrote. Only those files are ever replaced or removed.
    manifest = f".studyapp-{writer}.json"
    try:
        earlier = _earlier_files(folder, manifest)
        _refuse_overwriting(folder, files.keys(), earlier, inputs)
        _swap(folder, {**files, manifest: json.dumps(sorted(files)).encode()}, earlier)
    except OSError as error:
        message = f"cannot be written: {error.strerror}. Choose another folder with --out."
        raise InputError(Problem(str(folder), message)) from error


def _earlier_files(folder: Path, manifest: str) -> set[str]:
    try:
        names = json.loads((folder / manifest).read_bytes())
    except (FileNotFoundError, ValueError):
        return set()
    inside = folder.resolve()
    return {
        name
        for name in ([manifest, *names] if isinstance(names, list) else [])
        if isinstance(name, str) and (folder / name).is_file()
        if (folder / name).resolve().is_relative_to(inside)
    }


def _refuse_overwriting(
    folder: Path, names: Collection[str], earlier: set[str], inputs: Collection[Path]
) -> None:
    sources = {path.resolve() for path in inputs}
    for name in sorted({*names, *earlier}):
        path = folder / name
        # Results may lie in a folder inside the dataset's, but not the other way round.
        within = [(folder / part).resolve() for part in (Path(name), *Path(name).parents[:-1])]
        if not sources.isdisjoint(within):
            message = "is where results go, but it is also being analysed. Choose another --out."
            raise InputError(Problem(str(next(p for p in within if p in sources)), message))
        if name not in earlier and os.path.lexists(path):
            message = "would be replaced, and studyapp did not write it. Choose another --out."
            raise InputError(Problem(str(path), message))


def _swap(folder: Path, files: Mapping[str, bytes], earlier: set[str]) -> None:
    needed = {parent for name in files for parent in (folder / name).parents}
    new_folders = sorted(parent for parent in needed if not parent.exists())
    moves: list[tuple[Path, Path]] = []
    staging = None
    try:
        for parent in new_folders:
            parent.mkdir(exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
        drafts = {name: staging / f"new-{index}" for index, name in enumerate(files)}
        for name, draft in drafts.items():
            draft.write_bytes(files[name])
        old = [folder / name for name in sorted(earlier)]
        planned = [(path, staging / f"old-{index}") for index, path in enumerate(old)]
        for source, target in (*planned, *((drafts[name], folder / name) for name in files)):
            source.replace(target)
            moves.append((source, target))
    except BaseException:
        for source, target in reversed(moves):
            target.replace(source)
        raise
    finally:
        if staging:
            shutil.rmtree(staging, ignore_errors=True)
        emptied = {folder / part for name in earlier for part in Path(name).parents[:-1]}
        for parent in sorted({*new_folders, *emptied}, reverse=True):
            with suppress(OSError):  # it still holds something
                parent.rmdir()
