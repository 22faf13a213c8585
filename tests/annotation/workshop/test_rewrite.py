import io
from pathlib import Path

import pytest
from openpyxl import Workbook

from annotation.errors import InputError
from annotation.files.tables.write import jsonl_bytes
from annotation.importers.read import read_dataset
from annotation.workshop.rewrite import changes_between, metadata_file, replace_files
from tests.small_dataset import files_of, write_files


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def test_jsonl_keeps_order_and_letters():
    assert jsonl_bytes([{"z": "é", "a": None}, {}]) == '{"z": "é", "a": null}\n{}\n'.encode()


def test_changes_name_the_line_the_field_and_both_values():
    before = [{"id": "a", "x": 1, "old": None}, {"id": "b"}, {"id": "same", "x": [1]}]
    after = [{"id": "same", "x": [1]}, {"id": "a", "x": "1", "new": None}, {"id": "c"}]
    assert [str(change) for change in changes_between("f", before, after, "id")] == [
        "f, b: removed",
        'f, a, x: 1 → "1"',
        "f, a, old: null → (absent)",
        "f, a, new: (absent) → null",
        "f, c: added",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFile_Name;prompt;note\r\na.png;a café, at night;007\r\n",
        'file_name,prompt,z\na.png,"- a list\nof ""two""",-0.3\nb.png,\'=kept guarded,+1\n',
        "file_name\tprompt\na.png\ta, b; c\n",
    ],
)
def test_a_csv_is_written_back_byte_for_byte(text):
    original = text.encode()
    dataset = read_dataset(files_of({"metadata.csv": original}))
    assert metadata_file(dataset, [row.record for row in dataset.rows]) == {
        "metadata.csv": original
    }


def test_a_workbook_is_left_alone_and_gets_a_csv_that_is_read_instead():
    book, out = Workbook(), io.BytesIO()
    book.active.append(["file_name", "prompt"])
    book.active.append(["a.png", "a cat"])
    book.save(out)
    original = {"metadata.xlsx": out.getvalue()}
    dataset = read_dataset(files_of(original))
    new = metadata_file(dataset, [{**dataset.rows[0].record, "list": 3}])
    assert list(new) == ["metadata.csv"]
    assert read_dataset(files_of(original | new)).stimuli[0].list_number == 3


def test_files_are_replaced_or_added_and_keep_their_mode(tmp_path):
    write_files(tmp_path, {"a": "old", "kept": "kept"})
    (tmp_path / "a").chmod(0o640)
    replace_files(tmp_path, {"a": b"new", "pairs/b": b"b"})
    assert contents(tmp_path) == {"a": b"new", "kept": b"kept", "pairs/b": b"b"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o640


def test_nothing_changes_if_one_file_cannot_be_written(tmp_path):
    write_files(tmp_path, {"a": "old", "pairs": "a file in the way"})
    with pytest.raises(InputError, match="pairs/b: cannot be written"):
        replace_files(tmp_path, {"a": b"new", "pairs/b": b"b"})
    assert contents(tmp_path) == {"a": b"old", "pairs": b"a file in the way"}


def test_old_files_come_back_if_the_last_is_locked(tmp_path, monkeypatch):
    def replace(source, target, real=Path.replace):
        if target.name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(source, target)

    write_files(tmp_path, {"a": "old", "locked": "old"})
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match="locked: cannot be written: Permission denied"):
        replace_files(tmp_path, {"a": b"new", "added": b"new", "locked": b"new"})
    assert contents(tmp_path) == {"a": b"old", "locked": b"old"}


@pytest.mark.parametrize("name", ["../outside", "link/outside"])
def test_nothing_is_written_outside_the_folder(tmp_path, name):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="leads outside the dataset"):
        replace_files(tmp_path / "set", {name: b"x"})
    assert not (tmp_path / "outside").exists()
