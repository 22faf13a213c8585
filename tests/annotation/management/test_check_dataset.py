import io
import shutil

import pytest
from django.core.management import CommandError, call_command

from annotation.files.fileset import open_files
from annotation.importers.read import read_dataset
from tests.published_shape import write_published_shape
from tests.small_dataset import SmallDataset, png, write_files

PARQUET = "data/train-00000-of-00001.parquet"


def check(*args, out=None):
    out = out or io.StringIO()
    call_command("check_dataset", *map(str, args), stdout=out)
    return out.getvalue()


@pytest.mark.parametrize("supplied_lists", [True, False])
def test_the_published_shape_is_clean(tmp_path, supplied_lists):
    folder = write_published_shape(tmp_path, seed=3, supplied_lists=supplied_lists)
    assert check(folder) == (
        f"{folder} (partial-prompting): 179 stimuli, 103 images, 103 masks, 97 pairs, 12 groups. "
        "0 errors, 0 warnings.\n"
    )


def test_errors_come_apart_from_warnings_and_stop_the_parquet(tmp_path):
    data, out = SmallDataset(), io.StringIO()
    data.rows[0]["role"] = data.rows[1]["relation"] = "?"
    data.rows[4]["hypothetical_score"] = 4.5
    with pytest.raises(CommandError, match=r"2 errors, 1 warning\. No Parquet") as caught:
        check(data.write(tmp_path), "--parquet", out=out)
    assert caught.value.returncode == 1
    assert [line.split()[0] for line in out.getvalue().splitlines()] == [
        "Warning:",
        "Error:",
        "Error:",
    ]
    assert not (tmp_path / PARQUET).exists()


def test_a_plain_folders_own_labels_are_not_held_to_the_card(tmp_path):
    metadata = "file_name,prompt,category,role,relation\na.png,a cat,animals,hero,left of\n"
    said = check(write_files(tmp_path, {"metadata.csv": metadata, "a.png": png()}))
    assert said.endswith("0 errors, 1 warning.\n")


def test_the_published_shape_as_parquet_alone(tmp_path):
    pytest.importorskip("pyarrow")
    folder = write_published_shape(tmp_path)
    original = read_dataset(open_files(folder))
    assert check(folder, "--parquet").endswith(f"Wrote {folder / PARQUET}.\n")
    (folder / "data/metadata.jsonl").unlink()
    for stimulus in original.stimuli:
        (folder / original.images[stimulus.image_id]).unlink(missing_ok=True)
    assert read_dataset(open_files(folder), images="decode").rows == original.rows

    call_command("assign_lists", str(folder), stdout=io.StringIO())
    assert "differs from data/metadata.jsonl" in check(folder)
    assert "0 errors, 0 warnings" in check(folder, "--parquet")
    assert "0 errors, 0 warnings" in check(folder)


def test_a_zip_needs_to_be_told_where_the_parquet_goes(tmp_path):
    pytest.importorskip("pyarrow")
    folder = SmallDataset().write(tmp_path / "set")
    archive = shutil.make_archive(folder, "zip", folder)
    with pytest.raises(CommandError, match="Say where to write"):
        check(archive, "--parquet")
    with pytest.raises(CommandError, match=r"must end in \.parquet"):
        check(archive, "--parquet", archive)
    check(archive, "--parquet", tmp_path / "out.parquet")
    assert (tmp_path / "out.parquet").read_bytes().startswith(b"PAR1")
