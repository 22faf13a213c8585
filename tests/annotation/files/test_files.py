import zipfile

import pytest

from annotation.errors import InputError
from annotation.files.fileset import atomic_write, open_files


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_link_cannot_lead_out_of_a_folder(tmp_path):
    folder = tmp_path / "dataset"
    folder.mkdir()
    (tmp_path / "private.png").write_text("private")
    (folder / "own.png").write_text("own")
    (folder / "inner.png").symlink_to(folder / "own.png")
    (folder / "outer.png").symlink_to(tmp_path / "private.png")
    (folder / "up").symlink_to(tmp_path)
    files = open_files(folder)
    assert list(files) == ["inner.png", "own.png"]
    with pytest.raises(InputError, match="no such file"):
        files.read("../private.png")


def test_a_zip_from_finder_or_explorer_reads_like_its_folder(tmp_path):
    members = {
        "set/cafe\u0301.png": "",
        "set\\data\\a.png": "",
        "__MACOSX/set/._a": "",
        "set/.DS_Store": "",
    }
    assert list(open_files(zipped(tmp_path / "a.zip", members))) == ["café.png", "data/a.png"]


@pytest.mark.parametrize("name", ["../evil.png", "/etc/evil.png", "a\\..\\..\\evil.png"])
def test_a_zip_cannot_lead_outside(tmp_path, name):
    with pytest.raises(InputError, match="leads outside"):
        open_files(zipped(tmp_path / "a.zip", {name: ""}))


def test_a_bomb_and_a_cut_zip_are_refused(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.csv", "x")
        archive.filelist[0].file_size = 2**31 - 1
    with pytest.raises(InputError, match="200 times its size"):
        open_files(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="whole zip"):
        open_files(path)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def write_half():
        with atomic_write(tmp_path / "a.csv") as out:
            out.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("encoding", "noted"), [("utf-8", False), ("cp850", True)])
def test_a_zips_names_without_the_unicode_flag(tmp_path, encoding, noted):
    name = "São.png".encode(encoding)
    path = zipped(tmp_path / "a.zip", {"#" * len(name): ""})
    path.write_bytes(path.read_bytes().replace(b"#" * len(name), name))
    files = open_files(path)
    assert (list(files), "not Unicode" in files.names_note) == (["São.png"], noted)


def test_a_folder_named_data_is_the_dataset_if_it_holds_the_study_file(tmp_path):
    members = {"data/metadata.csv": ""}
    assert list(open_files(zipped(tmp_path / "a.zip", members))) == ["data/metadata.csv"]
    whole = zipped(tmp_path / "b.zip", members | {"data/study.toml": ""})
    assert list(open_files(whole)) == ["metadata.csv", "study.toml"]
