"""Folders of systems beside their prompts, as generation scripts write them."""

import io
import zlib

from PIL import Image

from annotation.files.fileset import FileSet

PROMPTS = ["a red kite", "two owls", "soup in bowls", "un café noir", "the old lighthouse"]
PROMPTS += ["snow on rooftops", "green bicycles", "one small elephant"]


def picture(name, size=(12, 9)):
    """In a colour that only this name has."""
    out = io.BytesIO()
    Image.new("RGB", size, tuple(zlib.crc32(name.encode()).to_bytes(4)[:3])).save(out, "PNG")
    return out.getvalue()


def numbered(*systems, numbers=range(8)):
    return [f"{system}/{number}.png" for system in systems for number in numbers]


def contents(images, prompts=PROMPTS, **texts):
    """`prompts_csv="…"` is the file prompts.csv."""
    texts = ({"prompts_txt": "\n".join(prompts) + "\n"} if prompts else {}) | texts
    own = {name.replace("_", "."): text.encode() for name, text in texts.items()}
    return {name: picture(name) for name in images} | own


def system_files(images, prompts=PROMPTS, **texts):
    return FileSet("out", {}).with_contents(contents(images, prompts, **texts))


def write_folders(folder, images, prompts=PROMPTS, **texts):
    for name, content in contents(images, prompts, **texts).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
