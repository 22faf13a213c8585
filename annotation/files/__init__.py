"""Tables, images, masks, archives and safe writing. Nothing here knows of studies."""

from annotation.files.fileset import FileSet, open_files

__all__ = ["FileSet", "open_files"]
