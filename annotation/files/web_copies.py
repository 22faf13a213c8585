"""Checking many images on every core, and keeping annotators' copies so each is decoded once."""

import io
import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from annotation.errors import InputError
from annotation.files.fileset import FileSet, Spool
from annotation.files.images import WebCopy, web_copy
from annotation.progress import with_progress


class WebCopies:
    """The copies wait in a temporary file. Without a size, images are only checked."""

    def __init__(self, longest_side: int | None = None, lossless: bool = False) -> None:
        self.longest_side, self.lossless = longest_side, lossless
        self._kept: dict[str, Callable[[], bytes]] = {}
        self._spool = Spool()

    def make(
        self, files: FileSet, names: Collection[str]
    ) -> Iterator[tuple[str, WebCopy | InputError]]:
        """Each name, in order, with its copy or with why it has none."""

        def attempt(name: str) -> WebCopy | InputError:
            try:
                return web_copy(files.read(name), name, self.longest_side, self.lossless)
            except InputError as error:
                return InputError(*error.problems)  # without the frames, which hold the pixels

        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            made = zip(names, pool.map(attempt, names), strict=True)
            for name, copy in with_progress(made, "Preparing images", len(names)):
                if isinstance(copy, WebCopy):
                    self._kept[name] = self._spool.keep(io.BytesIO(copy.content), name)
                yield name, copy
        finally:
            pool.shutdown(cancel_futures=True)

    def move_to(self, folder: str) -> None:
        """For files that are stored under a folder, which ends in a slash."""
        self._kept = {folder + name: load for name, load in self._kept.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._kept

    def read(self, name: str) -> bytes:
        return self._kept[name]()
