import shutil

import pytest
from django.conf import settings
from django.core.management import CommandError

from annotation.domain import importing
from annotation.models import Metric, Study
from annotation.storage import stored_files
from tests.studies import command, exported, write_folder
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "images")


def run_import(path, *flags):
    return command("import_dataset", path, "--study", "pilot", *flags)


def files_on_disk():
    return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}


def test_originals_are_kept_byte_for_byte(folder):
    assert "8 items, 2 attention checks and 0 groups in 2 lists" in run_import(folder)[0]
    stored = stored_files(Study.objects.get()).under("dataset")
    assert len(list(stored)) == 11
    assert all(stored.read(name) == (folder / name).read_bytes() for name in stored)


def test_the_same_thing_twice_changes_nothing_even_as_a_zip(folder, tmp_path):
    run_import(folder, "--open")
    command("study", "configure", "--annotators-per-list", 5)
    command("study", "close")
    before = list(Study.objects.values()), files_on_disk()
    archive = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "images")
    assert "nothing changed" in run_import(archive, "--open")[0]
    assert (list(Study.objects.values()), files_on_disk()) == before


def test_every_problem_is_reported_at_once_and_nothing_is_stored(folder):
    (folder / "S00.png").unlink()
    (folder / "S01.png").write_bytes(b"\x89PNG\r\n\x1a\nbroken")
    (folder / "study.toml").write_text('title = "x"\nanotators_per_list = 3')
    with pytest.raises(CommandError) as raised:
        run_import(folder)
    for part in (
        "3 problems",
        "S00.png",
        "S01.png",
        "line 2",
        "Did you mean 'annotators_per_list'",
    ):
        assert part in str(raised.value)
    assert (Study.objects.count(), files_on_disk()) == (0, set())


def test_a_failure_while_storing_leaves_nothing(folder, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "store_stimuli", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_import(folder)
    assert (Study.objects.count(), files_on_disk()) == (0, set())


def test_a_changed_dataset_replaces_a_draft_but_not_an_opened_study(folder, tmp_path):
    run_import(folder)
    (tmp_path / "scores.csv").write_text("sample_id,clip\nS00,0.5\n")
    command("import_metrics", tmp_path / "scores.csv")
    old_files = files_on_disk()
    out, err = run_import(write_folder(folder, items=3), "--open")
    assert "Replaced the draft of study 'pilot': 6 items" in out
    assert "scores of clip were dropped" in err
    assert not Metric.objects.exists()
    assert not old_files & files_on_disk()
    with pytest.raises(CommandError, match="was frozen when it opened"):
        run_import(write_folder(folder, items=2))
    assert Study.objects.get().stimuli.count() == 8


def test_supplied_lists_that_break_a_hard_rule(folder):
    metadata = folder / "metadata.csv"
    metadata.write_text(metadata.read_text().replace("S01.png", "S00.png"))
    with pytest.raises(CommandError, match="--keep-lists"):
        run_import(folder)
    run_import(folder, "--keep-lists")
    assert Study.objects.get().events.filter(departure=True).exists()
    run_import(folder, "--rebuild-lists")
    study = Study.objects.get()
    assert not study.events.filter(departure=True).exists()
    assert [each.stimuli.filter(name__in=["S00", "S01"]).count() for each in study.lists.all()] == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[[practice]]\nimage = "S00.png"\nprompt = "x"', "S00.png: is in the study"),
        ('[[practice]]\nimage = "none.png"\nprompt = "x"', "none.png: cannot be read"),
        ('[[practice]]\nimage = "../a.png"\nprompt = "x"', "outside this file's folder"),
        ('[analysis]\nmodel = "maker + (1|"', "maker"),
    ],
)
def test_a_study_file_is_checked_against_what_it_names(folder, toml, message):
    (folder / "other.toml").write_text(toml)
    with pytest.raises(CommandError, match=message):
        run_import(folder, "--config", folder / "other.toml")


def test_flags_and_names_are_checked(folder):
    with pytest.raises(CommandError, match="such as 'my-study'"):
        command("import_dataset", folder, "--study", "My Study")
    with pytest.raises(CommandError, match="annotators_per_list: must be greater"):
        run_import(folder, "--annotators-per-list", 0)


def test_a_check_of_an_absent_subject_fails_at_three_however_the_dataset_says_so(folder):
    (folder / "metadata.csv").write_text(
        "file_name,prompt,attention_check,control_type,category,level\n"
        "S00.png,item,,,,\n"
        "C0.png,decoy 0,true,Absent,,\n"
        "C1.png,decoy 1,,,attention_check,absent\n"
    )
    run_import(folder, "--open")
    Visitor().arrive().finish(lambda trial: {"value": 3 if "decoy" in trial["prompt"] else 5})
    assert exported("annotators")[0]["failed_checks"] == "2"
