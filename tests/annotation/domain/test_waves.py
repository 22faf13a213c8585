import hashlib
import json
from pathlib import Path

import pytest
from django.conf import settings

from analysis.inputs.bundle import load_bundle
from annotation.bundle import read_description, read_design
from annotation.domain.copying import copy_study
from annotation.domain.importing import import_study
from annotation.domain.life_cycle import close_study, open_study, retire_stimulus
from annotation.domain.plan import planned_lists
from annotation.domain.waves import extend_study
from annotation.errors import InputError
from annotation.exports.bundle import bundle_files
from annotation.importers.materials import gather_materials
from annotation.storage import stored_design
from tests.studies import command, exported
from tests.visitors import Visitor
from tests.written_datasets import dataset

pytestmark = pytest.mark.django_db

HEAD = "file_name,prompt,system,attention_check\n"
CHECK = "decoy.png,decoy 0,,true\n"
RULES = "annotators_per_list = 1\n[lists]\nsize = 4\nchecks = 1\n"


def rows(system, count=4):
    return "".join(f"{system}/{system}{n}.png,item {n},{system},\n" for n in range(count))


def opened(table="", toml=RULES, **more):
    table = table or HEAD + rows("sd") + CHECK
    study = import_study("pilot", gather_materials(dataset(table, toml, **more))).study
    open_study(study)
    return study


def on_disk(files, folder):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files.read(name))
    return folder


def everything(study):
    files = {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}
    return files, [own.count() for own in (study.waves, study.stimuli, study.lists, study.files)]


def test_a_wave_has_its_own_lists_and_plan_and_earlier_places_go_on(tmp_path, client):
    study = opened()
    first, midway = study.fingerprint, Visitor().arrive()
    folder = on_disk(dataset(HEAD + rows("flux", 6)), tmp_path / "flux")
    said, warned = command("study", "extend", "pilot", folder, "--anchors", 2)
    assert "attention check" not in warned
    assert said.startswith("Wave 2 adds 6 items and 2 anchors in 2 lists.")
    before = everything(study)
    assert "nothing changed" in command("study", "extend", folder, "--anchors", 2)[0]
    assert everything(study) == before

    one, two = study.waves.all()
    canonical = json.dumps(two.plan, sort_keys=True, separators=(",", ":")).encode()
    assert two.fingerprint == hashlib.sha256(canonical).hexdigest()
    assert two.plan["previous"] == one.fingerprint == first
    assert study.stimuli.count() == 4 + 1 + 6
    for own in planned_lists(study)[1:]:
        assert sorted(name[:2] for name in own.sample_ids) == ["de", "fl", "fl", "fl", "sd"]

    midway.finish()
    for _ in range(2):
        visitor = Visitor().arrive()
        assert {client.get(t["images"][0]).status_code for t in visitor.trials} == {200}
        visitor.finish()
    answers = exported("ratings")
    assert {(row["list"], row["wave"]) for row in answers} == {("0", "1"), ("1", "2"), ("2", "2")}
    waves_of = {
        name: {r["wave"] for r in answers if r["sample_id"] == name} for name in two.plan["anchors"]
    }
    assert list(waves_of.values()) == [{"1", "2"}] * 2
    assert "Wave 2      2 lists, 2 of 2 places filled, 2 anchors" in command("study", "show")[0]

    bundle = bundle_files(study)
    description = read_description(bundle)
    assert [wave.lists for wave in description.waves] == [[0], [1, 2]]
    design = read_design(bundle, description)
    assert design.image_bytes("flux3") == (folder / "flux/flux3.png").read_bytes()
    assert len(load_bundle(bundle).finished_ratings) == len(answers) == 15


def test_a_grown_folder_adds_only_its_new_rows_though_default_ids_have_changed():
    study = opened("file_name,prompt\nsd/1.png,a cat\nsd/2.png,a dog\n", 'rank_by = "prompt"')
    close_study(study)
    grown = "file_name,prompt\nsd/1.png,a cat\nsd/2.png,a dog\nflux/1.png,a cat\n"
    assert (
        extend_study(study, dataset(grown)).summary == "Wave 2 adds 1 item and 1 group in 1 list."
    )
    design = stored_design(study)
    assert [(s.sample_id, s.wave) for s in design.stimuli] == [("1", 1), ("2", 1), ("flux_1", 2)]
    assert [member.sample_id for member in design.groups[0].members] == ["1", "flux_1"]
    assert design.rows[-1].record["file_name"] == "wave-2/flux/1.png"
    assert not any("sd/" in name for name in design.files if name.startswith("wave-2/"))
    assert (study.state, extend_study(study, dataset(grown)).outcome) == ("closed", "unchanged")


def test_a_default_image_id_that_is_taken_gets_the_waves_name():
    study = opened("file_name,prompt\n1.png,a cat\n")
    extend_study(study, dataset("file_name,prompt,sample_id\n1.png,a cat,new\n", salt="other"))
    assert [s.images[0]["image_id"] for s in study.stimuli.all()] == ["1", "wave2_1"]
    assert len({s.images[0]["copy"] for s in study.stimuli.all()}) == 2


@pytest.mark.parametrize(
    ("files", "anchors", "said"),
    [
        (dataset(HEAD + rows("sd"), salt="x"), 0, "line 2, sample_id: 'sd0' stands for another im"),
        (dataset(HEAD + "sd/sd1.png,a fox,sd,\n"), 0, "'sd1' stands for another prompt in wave 1"),
        (dataset("file_name,prompt,image_id\nn.png,a,sd1\n"), 0, "line 2, image_id: 'sd1' stands"),
        (dataset(HEAD + rows("new"), "\n[lists]\nsize = 9"), 0, "toml, line 3, lists.size: diff"),
        (dataset(HEAD + rows("new"), without=["new/new1.png"]), 0, "line 3, file_name: there is"),
        (dataset(HEAD + "more.png,decoy 1,,true\n"), 0, "adds no item to the study"),
        (dataset(HEAD + rows("new")), 5, "has 4 earlier items to repeat"),
    ],
)
def test_a_clashing_wave_is_refused_with_its_place_and_stores_nothing(files, anchors, said):
    study = opened()
    before = everything(study)
    with pytest.raises(InputError, match=said):
        extend_study(study, files, anchors)
    assert everything(study) == before


def test_a_draft_is_not_extended():
    study = import_study("pilot", gather_materials(dataset(HEAD + rows("sd")))).study
    with pytest.raises(InputError, match="is a draft"):
        extend_study(study, dataset(HEAD + rows("new")))


def test_no_anchor_is_retired_or_meets_its_own_series():
    head = "file_name,prompt,series_id\n"
    study = opened(head + "a.png,a,S\nb.png,b,\nc.png,c,\n")
    retire_stimulus(study, "b", "broken")
    extended = extend_study(study, dataset(head + "d.png,d,S\n"), anchors=2)
    assert extended.wave.plan["anchors"] == ["c"]
    assert any("Only 1 of 2 anchors fit" in each.message for each in extended.warnings)


def test_a_wave_brings_its_context_and_questions_and_a_copy_holds_all_waves():
    head, table = "file_name,prompt,source_image\n", "prompt,question\n"
    toml = '[[questions]]\nname = "dsg"\ntype = "choice"\ntable = "q.csv"\n'
    study = opened(head + "1.png,a cat,in1.png\n", toml, q_csv=table + "a cat,A cat?\n")
    more = head + "2.png,a cat,in1.png\n3.png,a dog,in3.png\n"
    with pytest.raises(InputError, match="line 3: has nothing to ask"):
        extend_study(study, dataset(more))
    extend_study(study, dataset(more, q_csv=table + "a cat,Changed?\na dog,A dog?\n"))
    for each in (study, copy_study(study, "twin")[0]):
        stimuli = list(each.stimuli.all())
        assert [s.own_questions["dsg"][0]["text"] for s in stimuli] == ["A cat?"] * 2 + ["A dog?"]
        assert stimuli[0].context == stimuli[1].context != stimuli[2].context != []


def test_a_list_with_nothing_new_for_someone_does_not_stand_in_their_way():
    study = opened(toml=f"{RULES}per_annotator = 3")
    visitor = Visitor().arrive().finish()
    warnings = extend_study(study, dataset(HEAD + rows("flux", 2)), anchors=4).warnings
    assert any("Nobody is shown an anchor that they have rated" in w.message for w in warnings)
    retire_stimulus(study, "flux0", "Broken.")  # which leaves its list only anchors
    assert visitor.complete()[1]["lists_left"] == 1
    status, session = visitor.call("POST", "session/next")
    assert (status, [trial["prompt"] for trial in session["trials"]]) == (201, ["item 1"])


@pytest.mark.parametrize("lists", [1, 2])
def test_several_lists_for_one_person_are_said_to_undo_a_series(lists):
    table = "file_name,prompt,series_id\na.png,a,x\nb.png,b,x\n"
    materials = gather_materials(dataset(table, f"[lists]\nper_annotator = {lists}"))
    assert any("can see and compare" in w.message for w in materials.warnings) == (lists > 1)
