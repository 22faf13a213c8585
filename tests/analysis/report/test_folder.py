import json
import os
from itertools import count
from pathlib import Path

import pytest

from analysis.report.folder import write_folder
from annotation.errors import InputError

FIRST = {"report.html": b"one", "figures/a.png": b"a", "dataset/data/metadata.jsonl": b"{}"}
SECOND = {"report.html": b"two", "tables/b.csv": b"b"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_a_rerun_removes_its_own_stale_files_and_no_others(tmp_path):
    write_folder(tmp_path, FIRST, "analyze")
    write_folder(tmp_path, {"power.csv": b"p"}, "power")
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    write_folder(tmp_path, SECOND, "analyze")
    shown = {name: content for name, content in contents(tmp_path).items() if name[0] != "."}
    kept = {"figures": False, "figures/mine.png": b"mine", "power.csv": b"p"}
    assert shown == SECOND | kept | {"tables": False}


def test_a_file_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"report\.html: would be replaced"):
        write_folder(tmp_path, FIRST, "analyze")
    assert contents(tmp_path) == {"report.html": b"mine"}


@pytest.mark.parametrize("source", ["dataset", "figures/a.png"])
def test_what_is_being_analysed_is_never_replaced(tmp_path, source):
    write_folder(tmp_path, FIRST, "analyze")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="also being analysed"):
        write_folder(tmp_path, SECOND, "analyze", inputs=[tmp_path / source])
    assert contents(tmp_path) == before


def test_results_may_lie_inside_the_dataset(tmp_path):
    write_folder(tmp_path / "results", SECOND, "analyze", inputs=[tmp_path])
    assert (tmp_path / "results/report.html").read_bytes() == b"two"


def test_a_list_of_files_that_was_tampered_with_removes_nothing_outside(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    write_folder(tmp_path / "out", {}, "analyze")
    names = ["../thesis.tex", str(tmp_path / "thesis.tex"), 7]
    (tmp_path / "out/.studyapp-analyze.json").write_text(json.dumps(names))
    write_folder(tmp_path / "out", SECOND, "analyze")
    assert (tmp_path / "thesis.tex").read_text() == "mine"


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_a_full_disk_leaves_everything_as_it_was(tmp_path, monkeypatch, earlier, step):
    if earlier:
        write_folder(tmp_path / "out", FIRST, "analyze")
    before, real = contents(tmp_path), getattr(Path, step)

    def failing(path, argument):
        if path.name == "new-1":
            raise OSError(28, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(InputError, match="cannot be written: No space left"):
        write_folder(tmp_path / "out", SECOND, "analyze")
    assert contents(tmp_path) == before


def test_a_file_in_the_folders_place(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="out: cannot be written"):
        write_folder(tmp_path / "out", FIRST, "analyze")


def test_a_kill_at_any_step_leaves_a_report_and_a_folder_that_the_rerun_accepts(tmp_path):
    def killed_at(step, folder):
        real, calls = Path.replace, count(1)
        Path.replace = lambda *paths: os._exit(9) if next(calls) == step else real(*paths)
        write_folder(folder, SECOND, "analyze")
        os._exit(0)

    write_folder(tmp_path / "clean", SECOND, "analyze")
    clean = {name: content for name, content in contents(tmp_path / "clean").items() if content}
    for step in range(1, 5):
        write_folder(folder := tmp_path / str(step), FIRST, "analyze")
        if not (child := os.fork()):
            killed_at(step, folder)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        assert (folder / "report.html").read_bytes() in (b"one", b"two")
        write_folder(folder, SECOND, "analyze")
        assert {n: c for n, c in contents(folder).items() if c} == clean
