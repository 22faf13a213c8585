"""Small sources folders for draw_stimuli, and reading back what it wrote."""

import io
import json

import numpy as np
from django.core.management import call_command
from PIL import Image


def svg(body, width=10, height=10, extra=""):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {extra}>\n'
        f"{body}\n</svg>"
    )


def rect(x, y, width, height, extra='fill="red"'):
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" {extra}/>'


SQUARES = {
    "drawings/box.svg": svg(rect(0, 0, 10, 10, 'fill="currentColor"'), extra='color="red"'),
    "drawings/sofa.svg": svg(rect(0, 0, 10, 10, 'fill="blue"')),
}


def write_sources(folder, toml, files=SQUARES):
    """The picture is 40 by 30, and `toml` starts on line 3."""
    for name, text in {"scenes.toml": f"[dataset]\nsize = [40, 30]\n{toml}", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def run(*arguments):
    """What the command printed, warnings included."""
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=out)
    return out.getvalue()


def lines(folder, name="data/metadata.jsonl"):
    return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]


def pixels(path):
    return np.array(Image.open(path)).astype(int)


def mask(folder, scene):
    return pixels(folder / f"segmentation/{scene}.png") @ [1, 256, 256**2]


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
