"""Datasets from the text of their table, with an image of its own for each name in it."""

import io

from PIL import Image

from annotation.files.fileset import FileSet


def noise(name):
    out = io.BytesIO()
    Image.frombytes("RGB", (8, 8), (name.encode() * 192)[:192]).save(out, "PNG")
    return out.getvalue()


def dataset(metadata, toml="", without=(), salt="", **more):
    """`more` holds further files, as q_csv="…". Another `salt` gives other images."""
    cells = {cell for line in metadata.splitlines() for cell in line.split(",")}
    images = {name: noise(salt + name) for name in cells - set(without) if name.endswith(".png")}
    texts = {"metadata.csv": metadata, "study.toml": toml}
    texts |= {name.replace("_", "."): text for name, text in more.items()}
    made = {n: noise(n) if n.endswith(".png") else text.encode() for n, text in texts.items()}
    return FileSet("set", {}).with_contents(images | made)
