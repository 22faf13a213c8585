import hashlib
import json

import pytest
from django.core.management import CommandError

from annotation.bundle import read_description
from annotation.domain.prolific.drafts import suggested_draft
from annotation.exports.bundle import bundle_files
from annotation.models import Annotator, Study
from tests.studies import command, exported, make_study
from tests.visitors import Visitor, careful_answer

pytestmark = pytest.mark.django_db


def departures(study):
    return [each.text for each in read_description(bundle_files(study)).departures]


def configure(tmp_path, toml):
    (tmp_path / "change.toml").write_text(toml)
    return command("study", "configure", "--config", tmp_path / "change.toml")[0]


def test_opening_freezes_a_plan_that_anyone_can_verify(tmp_path):
    study = make_study(tmp_path, opened=False)
    assert Visitor().knock() == (409, "study_closed")
    printed = command("study", "open")[0]
    described = json.loads(bundle_files(study).read("study.json"))
    canonical = json.dumps(described["plan"], sort_keys=True, separators=(",", ":"))
    assert described["fingerprint"] == hashlib.sha256(canonical.encode()).hexdigest()
    assert described["fingerprint"] in printed
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID=" in printed
    opened_at = study.opened_at
    for action in ("pause", "open"):
        command("study", action)
    study.refresh_from_db()
    assert (study.opened_at, study.fingerprint) == (opened_at, described["fingerprint"])
    assert departures(study) == []


def test_the_fingerprint_follows_the_plan_and_not_the_recruitment(tmp_path):
    plain = make_study(tmp_path, "plain")
    assert (
        make_study(tmp_path, "more", toml="annotators_per_list = 9").fingerprint
        == plain.fingerprint
    )
    others = [
        make_study(tmp_path, "margin", toml="[analysis]\nmargin = 1"),
        make_study(tmp_path, "wording", toml='[questions]\nrating = "Good?"'),
        make_study(tmp_path, "stimuli", items=5),
    ]
    assert len({study.fingerprint for study in [plain, *others]}) == 4


@pytest.mark.parametrize(
    ("toml", "key"),
    [
        ('contact = "a@lab.example"\n[analysis]\nmargin = 1', "analysis.margin"),
        ("[quality]\nfast_ms = 1", "quality.fast_ms"),
        ("[lists]\nchecks = 1", "lists.checks"),
        ('consent = "Sure?"', "consent"),
    ],
)
def test_frozen_settings_are_refused_whole(tmp_path, toml, key):
    study = make_study(tmp_path)
    with pytest.raises(CommandError, match=f"frozen when it opened, so {key} cannot change"):
        configure(tmp_path, toml)
    assert Study.objects.get().settings == study.settings


def test_recruitment_may_change_and_a_new_target_is_a_departure(tmp_path):
    study = make_study(tmp_path, toml='title = "Mine"')
    configure(tmp_path, 'contact = "a@lab.example"\n[panel]\ncompletion_code = "C1"')
    command("study", "configure", "--annotators-per-list", 80)
    command("study", "close")
    command("study", "open")
    assert departures(study) == [
        "The target went from 60 to 80 annotators a list.",
        "The study was opened again after it had been closed.",
    ]
    assert (study.config.title, study.config.contact, study.completion_code) == (
        "Mine",
        "a@lab.example",
        "C1",
    )


def test_a_draft_is_rebuilt_from_its_stored_files(tmp_path, client):
    make_study(tmp_path, opened=False)
    (tmp_path / "pilot").rename(tmp_path / "moved")
    assert configure(tmp_path, "[lists]\nchecks = 1") == "Changed lists.checks.\n"
    command("study", "open")
    trials = Visitor().arrive().trials
    assert len(trials) == 5
    assert client.get(trials[0]["images"][0]).status_code == 200


def test_a_retired_stimulus_keeps_its_answers_and_is_shown_no_more(tmp_path):
    study = make_study(tmp_path, lists=1)
    Visitor().arrive().finish()
    midway = Visitor().arrive()
    command("study", "retire", "S01", "--reason", "wrong image")
    assert "item 0.1" not in [trial["prompt"] for trial in Visitor().arrive().trials]
    to_do = [t for t in midway.call("GET", "session")[1]["trials"] if not t["answered"]]
    assert len(to_do) == 5
    assert midway.answer(to_do).complete()[0] == 200
    assert [r["sample_id"] for r in exported("ratings") if r["retired"] == "true"] == ["S01"]
    assert departures(study) == ["S01 was retired: wrong image"]


def test_a_list_with_nothing_left_takes_nobody(tmp_path):
    make_study(tmp_path, items=1)
    command("study", "retire", "S00", "--reason", "blank")
    assert {Visitor().arrive().trials[0]["prompt"] for _ in range(3)} == {"item 1.0"}


def fail_both_checks(trial):
    return careful_answer(trial) | ({"value": 3} if "decoy" in trial["prompt"] else {})


def test_retiring_a_broken_check_lets_its_victims_back_in(tmp_path):
    make_study(tmp_path)
    Visitor().arrive().finish(fail_both_checks)
    assert Annotator.objects.get().excluded
    command("study", "retire", "C0", "--reason", "ambiguous")
    (row,) = exported("annotators")
    assert (row["excluded"], row["flags"]) == ("false", "failed check C1 (rated 3)")


def test_a_researcher_overrules_either_way_with_a_logged_reason(tmp_path):
    study = make_study(tmp_path)
    careless, careful = Visitor().arrive().finish(fail_both_checks), Visitor().arrive().finish()
    command("study", "include", careless.name, "--reason", "colour-blind")
    command("study", "exclude", "pilot", careful.name, "--reason", "a lab member")
    assert [
        (r["excluded"], r["exclusion_reason"], r["failed_checks"]) for r in exported("annotators")
    ] == [
        ("false", "", "2"),
        ("true", "by a researcher: a lab member", "0"),
    ]
    assert len(departures(study)) == 2
    assert len(exported("ratings")) == 12
    with pytest.raises(CommandError, match="Give a reason"):
        command("study", "exclude", careless.name, "--reason", " ")


@pytest.mark.parametrize("counted", [False, True])
def test_disagreement_is_a_warning_unless_the_plan_counts_it(tmp_path, counted):
    rules = "[quality]\nfast_ms = 0\nflags_to_exclude = 1\n"
    rules += f"correlation_is_flag = {str(counted).lower()}"
    make_study(tmp_path, lists=1, items=5, checks=0, toml=rules)
    Visitor().arrive().finish(lambda trial: {"value": 5 - int(trial["prompt"][-1])})
    for _ in range(5):  # the dissenter finished before there was anyone to compare with
        Visitor().arrive().finish(lambda trial: {"value": 1 + int(trial["prompt"][-1])})
    dissenter, *others = exported("annotators")
    said = dissenter["flags" if counted else "warnings"]
    signs = "" if counted else "; ratings fit chance better than the crowd"
    assert said == f"correlation -1.00 with the others{signs}"
    assert dissenter["excluded"] == str(counted).lower()
    assert {row["excluded"] for row in others} == {"false"}


def test_which_study_a_command_means(tmp_path):
    with pytest.raises(CommandError, match="no study here yet"):
        exported("ratings")
    make_study(tmp_path, "first")
    assert command("export", "ratings")[1] == "Using the study 'first'.\n"
    make_study(tmp_path, "second")
    with pytest.raises(CommandError, match="--study: first, second"):
        exported("ratings")
    with pytest.raises(CommandError, match="Did you mean 'second'"):
        exported("ratings", "--study", "secnod")
    command("simulate", "--study", "second", "--annotators", 3)
    assert "'second' (simulated answers)" in command("export", "ratings")[1]
    Visitor("first").arrive().finish()
    assert "'first'" in command("export", "ratings")[1]


def test_places_on_a_retired_list_fill_no_other(tmp_path):
    study = make_study(tmp_path, items=1, toml="annotators_per_list = 2")
    Visitor().arrive().finish()
    command("study", "retire", f"S{Annotator.objects.get().study_list.number}0", "--reason", "bad")
    assert "0 of 2 filled" in command("study", "show")[0]
    assert suggested_draft(study).places == 2


def test_a_simulated_annotator_who_was_erased_is_no_withdrawal_after_a_reset(tmp_path):
    study = make_study(tmp_path)
    Visitor().arrive().call("DELETE", "session")
    command("simulate", "--annotators", 1)
    command("study", "erase", Annotator.objects.get().pseudonym, "--yes")
    command("study", "reset")
    assert read_description(bundle_files(study)).withdrawals == 1
