"""Setting up and watching a study of side-by-side votes."""

import pytest

from annotation.domain.importing import import_study
from annotation.files.fileset import open_files
from annotation.importers.materials import gather_materials
from annotation.models import Study
from studyapp.console.models import Role
from tests.researchers import Form, researcher, text_of
from tests.studies import VOTE, command, exported, write_systems

pytestmark = pytest.mark.django_db

PILOT = "/studies/pilot/"
PRACTICE = '[[practice]]\nimage = "builtin:kite"\nimage_b = "builtin:key"\nprompt = "a kite"\n'


@pytest.fixture
def editor(tmp_path):
    folder = write_systems(tmp_path, f"annotators_per_list = 3\n{VOTE}{PRACTICE}")
    study = import_study("pilot", gather_materials(open_files(folder))).study
    return researcher(study, Role.EDITOR)


def test_the_questions_page_changes_what_is_compared_and_practice_keeps_both_images(editor):
    Form(editor, f"{PILOT}setup/questions/").save({"questions-0-against": "ours"})
    Form(editor, f"{PILOT}setup/warm-up/").save({"practice-0-feedback": "The kite fits."})
    study = Study.objects.get()
    assert study.stimuli.filter(attention_check=False).count() == 8 * 2
    (practice,) = study.config.practice
    assert (practice.image_b, practice.feedback) == ("builtin:key", "The kite fits.")


def test_every_page_shows_votes_by_system(editor):
    command("simulate", "--study", "pilot", "--careless", 0, "--quitting", 0)
    for page in ("", "setup/rules/", "setup/lists/", "setup/launch/", "results/", "stimuli/pairs/"):
        assert editor.get(PILOT + page).status_code == 200, page
    assert "Stimuli 8" in text_of(editor.get(f"{PILOT}stimuli/?label=systems%3Dbase and ours"))
    own = [row for row in exported("comparisons") if row["comparison_id"] == "comparison-1"]
    winners = [row.get(row["winner"], row["winner"]) for row in own]
    shown = Study.objects.get().stimuli.get(name="comparison-1")
    counts = [winners.count(name) for name in ("base", "old", "tie", "both_bad")]
    expected = "base {} old {} Tie {} Both bad {}".format(*counts)
    assert expected in text_of(editor.get(f"{PILOT}stimuli/{shown.pk}/"))
    assert "ours over base" in text_of(editor.get(f"{PILOT}annotators/{own[0]['annotator']}/"))
