import hashlib
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.management.base import CommandError
from django.db import connection

from annotation.domain.life_cycle import delete_draft
from annotation.errors import InputError
from annotation.models import Study
from annotation.storage import original_path
from studyapp.backups import archive, backup
from studyapp.console import reports
from tests.conftest import ROOT
from tests.installation import Installation
from tests.studies import command, make_study
from tests.visitors import Visitor

LATER = """
from django.db import migrations, models


def to_seconds(apps, editor):
    apps.get_model("annotation", "Answer").objects.update(seconds=models.F("took") / 1000)


class Migration(migrations.Migration):
    dependencies = [("annotation", {last!r})]
    operations = [
        migrations.RenameField("Answer", "rt_ms", "took"),
        migrations.AddField("Answer", "seconds", models.IntegerField(default=-1)),
        migrations.DeleteModel("Withdrawal"),
        migrations.RunPython(to_seconds),
    ]
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A specimen of this very version, with a row in nearly every table."""
    folder = tmp_path_factory.mktemp("specimen")
    subprocess.run([sys.executable, "-m", "tests.specimens.make", folder], cwd=ROOT, check=True)
    return folder


def members(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def rows(contents, label):
    columns = json.loads(contents["backup.json"])["tables"][label]["columns"]
    lines = contents[f"rows/{label}.jsonl"].splitlines()
    return [dict(zip(columns, json.loads(line), strict=True)) for line in lines]


def rewritten(source, target, change, checksums_too=True):
    contents = members(source)
    listed = contents.pop("SHA256SUMS")
    change(contents)
    if checksums_too:
        listed = "".join(f"{hashlib.sha256(v).hexdigest()}  {k}\n" for k, v in contents.items())
    with zipfile.ZipFile(target, "w") as zipped:
        for name, content in (contents | {"SHA256SUMS": listed}).items():
            zipped.writestr(name, content)
    return target


def in_manifest(change):
    def edit(contents):
        manifest = json.loads(contents["backup.json"])
        change(manifest)
        contents["backup.json"] = json.dumps(manifest).encode()

    return edit


def test_every_row_and_export_survives_the_way_there_and_back(made, installation, tmp_path):
    """From SQLite, in place, to the database under test; and from that to a new SQLite."""
    with zipfile.ZipFile(made / "home.zip") as home:
        files = [name for name in home.namelist() if not name.startswith("studyapp.sqlite3")]
        home.extractall(installation.home, files)
    cut_short = next((installation.home / "files/originals").glob("*/*"))
    cut_short.write_bytes(b"as a killed restore leaves it")
    (installation.home / "secret_key").write_text("its own")
    assert "Restored 2 studies" in installation.run("restore", made / "backup.zip").stdout
    assert (installation.home / "secret_key.before-restore").read_text() == "its own"
    installation.run("backup", again := tmp_path / "again.zip")
    assert stat.S_IMODE(again.stat().st_mode) == 0o600

    before, after = members(made / "backup.zip"), members(again)
    tables = json.loads(before["backup.json"])["tables"]
    assert json.loads(after["backup.json"])["tables"] == tables
    assert tables["annotation.annotator"]["last_id"] == tables["annotation.annotator"]["rows"] + 1
    assert {t: rows(after, t) for t in tables} == {t: rows(before, t) for t in tables}
    kept = [name for name in {*before, *after} if name.startswith(("files/", "secret_key"))]
    assert [after[name] for name in kept] == [before[name] for name in kept]

    back = Installation(tmp_path / "back", sqlite=True)
    back.env["STUDYAPP_SECRET_KEY"] = "another"
    assert "set STUDYAPP_SECRET_KEY to the contents" in back.run("restore", again).stderr
    for each in (installation, back):
        each.run("export", "bundle", "--study", "pilot", "--out", "bundle.zip")
    bundle = members(installation.folder / "bundle.zip")
    assert bundle == members(back.folder / "bundle.zip")
    for export in (made / "exports").iterdir():
        assert bundle[export.name] == export.read_bytes()


def test_a_later_version_restores_the_old_tables_and_migrates_them(made, tmp_path):
    later = Installation(tmp_path, (sys.executable, "-m", "django"), sqlite=True)
    migrations = shutil.copytree(ROOT / "annotation/migrations", tmp_path / "later_migrations")
    last = max(path.stem for path in migrations.glob("0*.py"))
    (migrations / "9999_later.py").write_text(LATER.format(last=last))
    (tmp_path / "later_settings.py").write_text(
        "from studyapp.settings import *\nMIGRATION_MODULES = {'annotation': 'later_migrations'}"
    )
    later.env["DJANGO_SETTINGS_MODULE"] = "later_settings"
    later.run("restore", made / "backup.zip")
    then = rows(members(made / "backup.zip"), "annotation.answer")
    with sqlite3.connect(later.home / "studyapp.sqlite3") as database:
        now = database.execute("SELECT trial_id, took, seconds FROM annotation_answer").fetchall()
    assert sorted(now) == [(row["trial_id"], row["rt_ms"], row["rt_ms"] // 1000) for row in then]
    assert len(now) > 20


@pytest.mark.django_db(transaction=True)
def test_a_restore_that_fails_leaves_nothing(made, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path
    (obstacle := tmp_path / "reports").touch()  # the last files to be restored
    with pytest.raises(CommandError, match="cannot be stored"):
        command("restore", made / "backup.zip")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [obstacle]
    with pytest.raises(CommandError, match="no study and no account"):
        command("backup", tmp_path / "b.zip")


@pytest.mark.parametrize(
    ("change", "checksums_too", "words"),
    [
        (lambda c: c.update({"rows/annotation.answer.jsonl": b""}), False, "match its checksum"),
        (lambda c: c.pop("secret_key"), False, "secret_key is missing"),
        (lambda c: c.update({"files/more": b""}), False, "files/more is not listed"),
        (lambda c: c.update({"files/../secret_key": b""}), True, "leads outside"),
        (lambda c: c.update({"backup.json": b"[]"}), True, "backup.json cannot be read"),
        (lambda c: c.pop("backup.json"), True, "not a whole backup"),
        (in_manifest(lambda m: m.update(format=2)), True, "newer studyapp, in format 2"),
        (in_manifest(lambda m: m["migrations"].append(["console", "9"])), True, "console.9"),
    ],
)
@pytest.mark.django_db
def test_an_unusable_backup_is_refused(made, tmp_path, change, checksums_too, words):
    path = rewritten(made / "backup.zip", tmp_path / "b.zip", change, checksums_too)
    with pytest.raises(CommandError, match=words):
        command("restore", path)


@pytest.mark.django_db(transaction=True)
def test_rows_that_do_not_fit_together_are_all_taken_back(made, tmp_path):
    def orphan_an_answer(contents):
        name = "rows/annotation.answer.jsonl"
        contents[name] = contents[name].replace(b"[1,", b"[999,", 1)

    with pytest.raises(CommandError, match="refers to one that is not there"):
        command("restore", rewritten(made / "backup.zip", tmp_path / "b.zip", orphan_an_answer))
    assert not Study.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_worker_leaves_the_reports_of_a_slow_restore_alone(made, tmp_path, settings):
    """It sees old files, and none of the rows that will name them."""
    settings.MEDIA_ROOT = tmp_path / "files"
    with zipfile.ZipFile(made / "backup.zip") as saved:
        names = [name for name in saved.namelist() if name.startswith("files/reports/")]
        for name in names:
            os.utime(saved.extract(name, tmp_path), (0, 0))
    reports.sweep_reports()
    assert names
    assert [name for name in names if (tmp_path / name).exists()] == names


@pytest.mark.django_db(transaction=True)
def test_nothing_is_restored_over_an_account(made):
    User.objects.create_user("grace")
    with pytest.raises(CommandError, match="never overwrites"):
        command("restore", made / "backup.zip")
    assert User.objects.get().username == "grace"


def test_no_changed_byte_changes_what_is_read(made, tmp_path):
    whole, path = (made / "backup.zip").read_bytes(), tmp_path / "b.zip"
    original, outcomes = members(made / "backup.zip"), Counter()
    for at in range(0, len(whole), len(whole) // 150):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x5A]) + whole[at + 1 :])
        try:
            with archive.reading(path):
                outcomes[members(path) == original] += 1  # such as in a member's date
        except InputError:
            outcomes["refused"] += 1
    assert outcomes[False] == 0
    assert outcomes["refused"] > 100


@pytest.mark.django_db(transaction=True)
def test_a_backup_is_of_one_moment_and_keeps_nobody_waiting(tmp_path, monkeypatch):
    make_study(tmp_path)
    Visitor().arrive().finish()
    dump, finished = backup.tables.dump, []

    def take_part():
        finished.append(Visitor().arrive().finish())
        connection.close()

    def dump_while_people_answer(model, writer):
        if model.__name__ in ("Annotator", "Trial", "Answer"):
            with ThreadPoolExecutor(1) as pool:
                pool.submit(take_part).result()
        return dump(model, writer)

    monkeypatch.setattr(backup.tables, "dump", dump_while_people_answer)
    command("backup", tmp_path / "b.zip")
    saved = members(tmp_path / "b.zip")
    counts = [len(rows(saved, f"annotation.{name}")) for name in ("annotator", "trial", "answer")]
    assert (len(finished), counts) == (3, [1, 6, 6])


@pytest.mark.django_db
def test_a_draft_that_goes_with_its_files_in_mid_backup_is_not_half_saved(tmp_path, monkeypatch):
    make_study(tmp_path)
    make_study(tmp_path, "draft", opened=False)
    add_files = backup._add_files

    def delete_first(*arguments):
        for draft in Study.objects.filter(slug="draft"):
            delete_draft(draft)
        add_files(*arguments)

    monkeypatch.setattr(backup, "_add_files", delete_first)
    assert command("backup", tmp_path / "b.zip")[1] == ""
    studies = rows(members(tmp_path / "b.zip"), "annotation.study")
    assert [study["slug"] for study in studies] == ["pilot"]


@pytest.mark.django_db
def test_what_is_left_out_and_what_is_not_overwritten(tmp_path, monkeypatch):
    study = make_study(tmp_path)
    visitor = Visitor().arrive().finish()
    with reports.publishing(report := reports.draft_report(study)) as folder:
        folder.mkdir(parents=True)
        (folder / reports.PAGE).write_text(visitor.name)
    visitor.call("DELETE", "session")
    default_storage.delete(original_path(study, study.files.get(name="dataset/S00.png").sha256))
    monkeypatch.setenv("STUDYAPP_SECRET_KEY", "not ours to keep")
    (path := tmp_path / "b.zip").write_text("someone's thesis")
    with pytest.raises(CommandError, match="exists and is not a backup"):
        command("backup", path)
    assert path.read_text() == "someone's thesis"
    path.unlink()
    for _ in range(2):  # an earlier backup is replaced
        assert "1 file missing or damaged, such as dataset/S00.png" in command("backup", path)[1]
    assert default_storage.exists(reports.page_path(report))
    assert "secret_key" not in members(path)
    assert visitor.name.encode() not in b"".join(members(path).values())
