"""The real client against a local stand-in. Nothing here reaches the Hub."""

import io
import json
import os
import socket
import subprocess
import sys

import pytest
from PIL import Image

from annotation.errors import InputError
from annotation.importers.hub import fetch_dataset
from tests.conftest import ROOT
from tests.hub_stand_in import COMMIT, hub_serving

FILES = {"metadata.csv": b"file_name,prompt\n", "images/a cat.png": b"pixels"}
FETCH = """
import json, pathlib, sys
from annotation.importers.hub import InputError, fetch_dataset
said = {}
for number, source in enumerate(sys.argv[2:]):
    name, _, split = source.partition(" ")
    try:
        said[source] = fetch_dataset(name, pathlib.Path(sys.argv[1], str(number)), split)
    except InputError as error:
        said[source] = str(error)
print(json.dumps(said))
"""


def fetch(environment, folder, *sources):
    command = [sys.executable, "-c", FETCH, folder, *sources]
    done = subprocess.run(
        command, env=os.environ | environment, cwd=ROOT, capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    names = ("study", "study@v1", "study@v2", "other", "gated")
    with hub_serving(FILES, folder / "home") as environment:
        return folder, fetch(environment, folder, *(f"hf:lab/{name}" for name in names))


def test_only_the_chosen_split_is_downloaded(tmp_path):
    wanted = ["README.md", "data/test-00000-of-00001.parquet"]
    others = ["data/train-00000-of-00001.parquet", "dev/metadata.csv", "dev/a.png"]
    with hub_serving(dict.fromkeys(wanted + others, b"x"), tmp_path / "home") as environment:
        said = fetch(environment, tmp_path, "hf:lab/study test", "hf:lab/study tset")
    assert [name for name in wanted + others if (tmp_path / "0" / name).exists()] == wanted
    assert "Its splits are dev, test, train" in said["hf:lab/study tset"]


def test_real_files_arrive_and_the_commit_is_returned(fetched):
    folder, said = fetched
    assert said["hf:lab/study"] == said["hf:lab/study@v1"] == f"hf:lab/study@{COMMIT}"
    assert {name: (folder / "0" / name).read_bytes() for name in FILES} == FILES
    assert not any(path.is_symlink() for path in (folder / "0").rglob("*"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("hf:lab/study@v2", "has no branch, tag or commit 'v2'"),
        ("hf:lab/other", "there is no such dataset"),
        ("hf:lab/gated", "is gated. Accept its terms"),
    ],
)
def test_a_refusal_names_its_cause(fetched, source, message):
    assert fetched[1][source].startswith(f"{source}: {message}")


def test_a_hub_that_does_not_answer(tmp_path):
    with socket.socket() as closed, hub_serving({}, tmp_path) as environment:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        said = fetch(environment | {"HF_ENDPOINT": endpoint}, tmp_path, "hf:lab/study")
    assert f"could not be downloaded from {endpoint}" in said["hf:lab/study"]


@pytest.mark.parametrize("source", ["hf:study", "hf:../study", "hf:a/b/c", "hf:lab/study@"])
def test_a_malformed_source(source, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="must read hf:OWNER/NAME"):
        fetch_dataset(source, tmp_path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="pip install huggingface-hub"):
        fetch_dataset("hf:lab/study", tmp_path)


def test_import_dataset_records_the_commit(installation, tmp_path):
    image = io.BytesIO()
    Image.new("RGB", (8, 8)).save(image, "PNG")
    files = {"metadata.csv": b"file_name,prompt\ncat.png,a cat\n", "cat.png": image.getvalue()}
    with hub_serving(files, tmp_path / "hub") as environment:
        installation.env |= environment
        installation.run("import_dataset", "hf:lab/study@v1", "--study", "cats")
    assert f"hf:lab/study@{COMMIT}" in installation.run("study", "show", "--study", "cats").stdout
