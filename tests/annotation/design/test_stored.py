"""The stored design: it reads back whole, outlives its originals, and is recovered for format 1."""

import json

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from annotation import storage
from annotation.config.read import changed_config
from annotation.design.stored import dump_design, load_design
from annotation.domain import plan
from annotation.domain.configuring import configure_study
from annotation.domain.copying import copy_study
from annotation.domain.importing import import_study, replace_draft
from annotation.domain.life_cycle import open_study, retire_stimulus
from annotation.domain.links import preview_link
from annotation.domain.plan import planned_lists
from annotation.errors import InputError
from annotation.files.fileset import FileSet
from annotation.importers import materials
from annotation.importers.materials import gather_materials
from annotation.importers.read import read_dataset
from annotation.models import Study
from annotation.questions.rating import check_of
from annotation.workshop.checks import check_dataset
from studyapp.console.jobs import start_job
from tests.small_dataset import SmallDataset
from tests.studies import command, exported, write_folder
from tests.visitors import Visitor
from tests.written_datasets import dataset

pytestmark = pytest.mark.django_db

PLAIN = "file_name,prompt\n1.png,a cat\n2.png,a dog\n"
LATER = (
    "file_name,prompt,series_id,category,level,hypothetical_score\n"
    "a.png,a,S,interference,fg_simple,5\nb.png,b,S,interference,fg_complex,4\n"
    "gone.png,c,,attention_check,missing_object,2\nred.png,d,,attention_check,wrong_color,3\n"
)


def stored(files):
    return import_study("pilot", gather_materials(files)).study


def remove_table(study):
    sha256 = study.files.get(name__contains="metadata").sha256
    default_storage.delete(storage.original_path(study, sha256))


def test_a_design_reads_back_equal_and_names_no_folder_of_its_owner():
    design = read_dataset(SmallDataset().files(), rank_by="prompt")
    document = dump_design(design)
    again = load_design(document, design.files, "design.json")
    assert all((design.pairs, design.groups, design.segmentations))
    for part in ("stimuli", "rows", "pairs", "groups", "images", "segmentations", "table"):
        assert getattr(again, part) == getattr(design, part)
    assert again.stimuli[0].place == "data/metadata.jsonl, line 1"
    with pytest.raises(InputError, match="newer studyapp"):
        load_design(json.dumps(json.loads(document) | {"version": 2}), design.files, "design.json")


def test_the_design_is_read_without_the_originals():
    study = stored(SmallDataset().files())
    remove_table(study)
    assert storage.stored_design(study).pairs == read_dataset(SmallDataset().files()).pairs


def test_a_recovered_design_follows_the_rows_and_gains_no_later_rule():
    study = stored(dataset(LATER))
    study.waves.update(design="")
    study.stimuli.filter(name="a").update(name="old-a", prompt="as shown", labels={"level": "1"})
    study.stimuli.filter(name="b").update(hypothetical_score=3)
    design = storage.stored_design(study)
    old, second = design.stimuli[:2]
    assert (old.sample_id, old.prompt, old.labels) == ("old-a", "as shown", {"level": "1"})
    assert (design.images[old.image_id], second.hypothetical_score) == ("a.png", 3)
    assert (design.series, [check.fails_from for check in design.checks]) == ({}, [None, None])


def test_missing_originals_stop_neither_an_upgrade_nor_an_export_of_answers():
    study = stored(dataset(PLAIN))
    study.waves.update(design="")
    remove_table(study)
    storage.recover_designs()
    assert exported("ratings") == []
    with pytest.raises(InputError, match="is not among the stored files"):
        storage.stored_design(study)


def test_other_defaults_leave_an_import_unchanged_and_another_statement_does_not(monkeypatch):
    stored(dataset(PLAIN, "hold_minutes = 5"))
    usual = materials.default_config
    later = lambda kind: changed_config(usual(kind), {"consent": "Other words."}, "")  # noqa: E731
    monkeypatch.setattr(materials, "default_config", later)
    for toml, outcome in (
        ("hold_minutes = 5 # same", "unchanged"),
        ("hold_minutes = 6", "replaced"),
    ):
        assert import_study("pilot", gather_materials(dataset(PLAIN, toml))).outcome == outcome


def test_a_rebuild_keeps_retirements_and_stored_practice_images():
    toml = '[[practice]]\nimage = "p.png"\nprompt = "x"'
    study = stored(dataset(PLAIN, toml, p_png=""))
    retire_stimulus(study, "1", "blurred")
    config = changed_config(study.config, {"image_size": 512}, "")
    assert configure_study(study, config, dataset(PLAIN).read)[0] == ["image_size"]
    assert [each.retired_reason for each in study.stimuli.all()] == ["blurred", ""]
    assert [each.text for each in study.events.filter(departure=True)] == ["1 was retired: blurred"]
    replaced = replace_draft(study, gather_materials(dataset(PLAIN, salt="redrawn")))
    assert "1 is no longer retired, since it has changed." in map(str, replaced.warnings)


def test_a_new_dataset_keeps_the_settings_that_it_does_not_state_and_logs_the_others():
    study = stored(dataset(PLAIN, 'title = "First"'))
    configure_study(study, changed_config(study.config, {"title": "B", "contact": "me"}, ""))
    given = gather_materials(dataset(PLAIN, 'title = "First"', salt="x"), base=study.config)
    replaced = replace_draft(study, given)
    assert (replaced.study.config.title, replaced.study.config.contact) == ("First", "me")
    assert [str(each) for each in replaced.warnings] == ["The import changed title."]
    assert study.events.last().text == "Changed: title."


def test_the_later_layout_keeps_a_series_apart_and_fails_its_checks_early():
    study = stored(dataset(LATER))
    assert sorted(own.sample_ids[0] for own in planned_lists(study)) == ["a", "b"]
    scale, rules = study.config.rating_scale, study.config.quality
    failing = {
        each.name: [n for n in range(1, 6) if check_of(each).fails(n, scale, rules)]
        for each in study.stimuli.filter(attention_check=True)
    }
    assert failing == {"gone": [3, 4, 5], "red": [4, 5]}
    with pytest.raises(InputError, match="in list 0, a and b are members of the series S"):
        gather_materials(dataset("file_name,prompt,series_id,list\na.png,a,S,0\nb.png,b,S,0\n"))


def test_a_group_is_ranked_in_exactly_its_lists_or_left_out():
    def grouped(*lines):
        members = [{"sample_id": "a"}, {"sample_id": "b"}]
        groups = (json.dumps({"prompt": "p", "members": members} | line) for line in lines)
        files = dataset("file_name,prompt,list\na.png,p,0\nb.png,p,1\nc.png,q,2\n")
        return files.with_contents({"groups/groups.jsonl": "\n".join(groups).encode()})

    out = {"group_id": "H", "lists": [1], "human_study": False}
    study = stored(grouped({"group_id": "G", "lists": [0, 2]}, out))
    assert [own.group_ids for own in planned_lists(study)] == [("G",), (), ("G",)]
    assert not study.stimuli.filter(name="H").exists()
    with pytest.raises(InputError, match="jsonl, line 1, lists: no row is in list 7"):
        gather_materials(grouped({"group_id": "G", "lists": [0, 7]}))


def test_check_dataset_takes_the_later_layouts_own_categories():
    given = dataset(LATER)
    moved = {f"data/{name}": given.read(name) for name in given if name != "study.toml"}
    members = [{"sample_id": "a"}, {"file_name": "unpublished.png"}]
    group = {"group_id": "GR-1", "axis": "image", "prompt": "a", "human_study": False}
    moved["groups/groups.jsonl"] = json.dumps(group | {"members": members}).encode()
    report = check_dataset(FileSet("set", {}).with_contents(moved))
    assert report.errors == ()
    assert [each for each in report.warnings if "metadata" in each.place] == []


def test_a_draft_is_not_opened_while_a_change_is_being_stored(django_user_model):
    study = stored(dataset(PLAIN))
    job = start_job("rebuild", django_user_model.objects.create(username="ada"), study)
    with pytest.raises(CommandError, match="is still being stored"):
        command("study", "open")
    job.delete()
    assert "/s/pilot/" in command("study", "open")[0]


def test_making_a_draft_strict_gives_its_lists_the_checks_of_a_strict_import():
    table = "file_name,prompt,attention_check,hypothetical_score\n1.png,a cat,,\n"
    table += "low.png,b,true,1\nhigh.png,c,true,5\n"
    study = stored(dataset(table, "[lists]\nchecks = 1\ninstructed = 1"))
    assert len(planned_lists(study)[0].sample_ids) == 2
    configure_study(study, changed_config(study.config, {"quality": {"strict": True}}, ""))
    assert {*planned_lists(study)[0].sample_ids} == {"1", "low", "high"}


def test_a_preview_link_outlasts_a_rebuild():
    study = stored(dataset(PLAIN))
    link = preview_link(study, "")
    configure_study(study, changed_config(study.config, {"lists": {"size": 1}}, ""))
    assert Visitor().knock(preview=link.partition("=")[2])[1] is None


def test_a_plan_that_was_frozen_with_a_typo_is_still_reimported_reported_and_copied(tmp_path):
    folder = write_folder(tmp_path / "set", toml='[analysis]\nmodel = "makr + (1|annotator)"')
    with pytest.MonkeyPatch.context() as release:  # which did not check
        for module in (materials, plan):
            release.setattr(module, "column_faults", lambda *_: ())
        command("import_dataset", folder, "--study", "pilot", "--open")
    assert "nothing changed" in command("import_dataset", folder, "--study", "pilot")[0]
    for _ in range(4):
        Visitor().arrive().finish()
    command("analyze", "--study", "pilot", "--out", tmp_path / "out", "--no-figures")
    assert "makr" in (tmp_path / "out/report.html").read_text()
    copy, (warning,) = copy_study(Study.objects.get(), "mended")
    assert "no column 'makr'" in warning.message
    with pytest.raises(InputError, match="no column 'makr'"):
        open_study(copy)
