"""Sessions that should not count, and places that should not be held."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import F

from annotation.config import QualityRules
from annotation.domain.totals import count_totals
from annotation.models import Annotator, Assignment, Study
from annotation.quality import Response, screen_responses
from annotation.scale import Scale
from studyapp.console.models import Role
from tests.researchers import researcher
from tests.studies import command, exported, make_study, write_folder
from tests.visitors import Visitor, careful_answer

pytestmark = pytest.mark.django_db

SKIP = {"skipped": "image_failed"}
STRICT = "[quality]\nstrict = true\n[lists]\ninstructed = 0\n"
LIKED = [5, 4, 5, 4, 5, 2, 5, 4, 5, 4, 1, 5]


def started_earlier(**span):
    for model in (Annotator, Assignment):
        model.objects.filter(finished_at=None).update(
            started_at=F("started_at") - timedelta(**span)
        )


def take(ratings, minutes=5):
    visitor = Visitor().arrive()
    started_earlier(minutes=minutes)

    def how(trial):
        if trial["prompt"].startswith("decoy"):
            return {"value": 1}
        return {"value": ratings[int(trial["prompt"].rpartition(".")[2])], "rt_ms": 3000}

    return visitor.finish(how).name


def reasons():
    return {row["annotator"]: row["exclusion_reason"] for row in exported("annotators")}


def test_someone_who_saw_no_image_is_paid_and_frees_the_place(tmp_path):
    study = make_study(tmp_path, lists=1, toml="annotators_per_list = 1")
    blind = Visitor().arrive().answer(how=lambda trial: SKIP)
    assert blind.complete()[1]["completion_code"] == study.completion_code
    assert reasons() == {blind.name: "6 of 6 images did not load"}
    assert "Images are failing" in researcher(study, Role.VIEWER).get("/studies/pilot/").text
    Visitor().arrive()


@pytest.mark.parametrize(
    ("released", "skips", "excluded"), [(0, 3, 0), (0, 4, 1), (1, 5, 0), (1, 6, 1)]
)
def test_how_many_skips_exclude(tmp_path, released, skips, excluded):
    make_study(tmp_path)
    if released:
        Study.objects.update(plan={})
    Visitor().arrive().finish(lambda t: SKIP if t["position"] <= skips else careful_answer(t))
    assert Annotator.objects.get().excluded == excluded


@pytest.mark.parametrize(
    ("toml", "plan", "column"), [(STRICT, None, "flags"), ("", None, "warnings"), ("", {}, None)]
)
def test_the_servers_clock_tells_a_script_that_fakes_its_timings(tmp_path, toml, plan, column):
    study = make_study(
        tmp_path,
        lists=1,
        items=12,
        toml="[quality]\nfast_ms = 2500\n" + toml.removeprefix("[quality]\n"),
    )
    if plan is not None:
        Study.objects.update(plan=plan)
    name = take(LIKED, minutes=0)
    (row,) = exported("annotators")
    assert [key for key in ("flags", "warnings") if "14 trials in" in row[key]] == [column] * bool(
        column
    )
    assert row["excluded"] == str(bool(toml)).lower()
    page = researcher(study, Role.VIEWER).get(f"/studies/pilot/annotators/{name}/")
    assert "14 trials in" in page.text


def test_whoever_came_first_is_held_against_the_later_crowd(tmp_path):
    study = make_study(tmp_path, lists=1, items=12, toml=STRICT)
    guesser, low = take([1, 1, 2, 5, 1, 5, 3, 1, 2, 1, 5, 2]), take([1, 2] * 6)
    assert set(reasons().values()) == {""}
    severe = take([max(1, rating - 1) for rating in LIKED])
    for _ in range(12):
        take(LIKED)
    excluded = {name for name, reason in reasons().items() if reason}
    assert (excluded, severe in reasons()) == ({guesser, low}, True)
    assert count_totals(study).filled == study.lists.get().included == 13


def test_low_ratings_are_honest_where_everyone_gives_them():
    responses = [
        Response(str(person), str(item), (("", 1 + (person + item) % 2),))
        for person in range(10)
        for item in range(30)
    ]
    verdicts = screen_responses(responses, QualityRules(strict=True), {"": Scale()})
    assert [verdict.flags for verdict in verdicts.values()] == [()] * 10


def test_strict_lists_have_checks_that_a_low_rating_fails(tmp_path):
    folder = write_folder(tmp_path / "set", lists=3, checks=8, toml="[quality]\nstrict = true")
    metadata = folder / "metadata.csv"
    metadata.write_text(metadata.read_text().replace("decoy 7,true,1", "decoy 7,true,5"))
    command("import_dataset", folder, "--study", "pilot")
    for study_list in Study.objects.get().lists.all():
        checks = study_list.stimuli.filter(attention_check=True)
        expected = [each.hypothetical_score or each.right_answer["value"] for each in checks]
        assert sorted(expected) == [1, 1, 2, 4, 5]


def test_someone_who_answers_nothing_holds_a_place_only_briefly(tmp_path):
    make_study(tmp_path, lists=1, toml="annotators_per_list = 2")
    Visitor().arrive("idle")
    worker = Visitor().arrive()
    worker.answer(worker.trials[:1])
    started_earlier(minutes=4)
    assert Visitor().knock() == (409, "study_full")
    started_earlier(minutes=2)
    assert Visitor().knock("idle") == (200, None)  # which must not renew the hold
    Visitor().arrive()
    assert Visitor().knock() == (409, "study_full")


def test_a_rush_of_idle_sessions_is_shown_and_freed_in_one_step(tmp_path):
    study = make_study(tmp_path, lists=1, toml="annotators_per_list = 6")
    worker, *idle = (Visitor().arrive() for _ in range(6))
    worker.answer(worker.trials[:1])
    editor = researcher(study, Role.EDITOR)
    assert "5 people hold a place and have answered nothing" in editor.get("/studies/pilot/").text
    page = editor.post("/studies/pilot/free-places/", follow=True).text
    assert ("Freed 5 places." in page, "hold a place" in page) == (True, False)
    assert count_totals(study).people.active == 1
    idle[0].answer(idle[0].trials[:1])
    assert count_totals(study).people.active == 2


def test_the_upgrade_frees_the_places_of_those_who_saw_no_image(tmp_path):
    study = make_study(tmp_path, lists=1)
    blind = Visitor().arrive().finish(lambda trial: SKIP)
    partly = Visitor().arrive().finish(lambda t: SKIP if t["position"] > 1 else careful_answer(t))
    Annotator.objects.update(flags=[], excluded_by_rules=False)  # as format 1 left them
    study.lists.update(included=2)
    import_module("annotation.migrations.0006_idle_places").exclude_those_who_saw_no_image(apps)
    assert reasons() == {blind.name: "6 of 6 images did not load", partly.name: ""}
    assert study.lists.get().included == 1
