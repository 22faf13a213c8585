import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.domain.answers import SKIP
from studyapp.console.api.tokens import make_token
from studyapp.console.models import Role
from tests.researchers import researcher, text_of
from tests.studies import command, exported, make_study
from tests.visitors import Visitor, careful_answer

pytestmark = pytest.mark.django_db

PILOT = "/studies/pilot/"


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, lists=1, toml="annotators_per_list = 9\n[panel]\nreward = 0.5")


@pytest.fixture
def editor(study):
    return researcher(study, Role.EDITOR)


def rating(value, decoy=1):
    return lambda t: {"value": decoy if t["prompt"].startswith("decoy") else value, "rt_ms": 3000}


def leaver(study, answers):
    visitor = Visitor().arrive()
    visitor.answer(visitor.trials[:answers])
    gone = F("last_seen_at") - timedelta(hours=1)
    study.annotators.filter(pseudonym=visitor.name).update(last_seen_at=gone)


def totals_on(page):
    return {name: int(n) for name, n in re.findall(r'data-total="(\w+)">(\d+)', page.text)}


def test_dashboard_api_and_csv_agree_when_someone_consents_and_leaves(study, editor):
    leaver(study, 0)
    Visitor().arrive()
    Visitor().arrive().finish()
    Visitor().arrive().finish(rating(4, decoy=5))
    people = {"started": 4, "included": 1, "excluded": 1, "active": 1, "left": 1}
    assert totals_on(editor.get(PILOT)) == people | {"filled": 1, "answers": 12, "withdrawals": 0}
    headers = {"Authorization": f"Bearer {make_token(editor.user, 'script')}"}
    progress = Client().get(f"/api/v1{PILOT}progress", headers=headers).json()
    assert (progress["annotators"], progress["answers"]) == (people, 12)
    rows = sorted((row["status"], row["excluded"]) for row in exported("annotators"))
    assert rows == [("finished", "false"), ("finished", "true"), *[("unfinished", "false")] * 2]
    assert len(exported("answers")) == 12


def test_the_funnel_says_how_far_people_got_and_where_they_left(study, editor):
    for answers in (0, 2, 2, 3, 6):
        leaver(study, answers)
    Visitor().arrive().finish()
    text = text_of(editor.get(f"{PILOT}figures/"))
    assert "Consented 6 Began to answer 5 Got halfway 3 Finished 1 Included 1" in text
    assert "Before answering 1 At item 2 0 At item 3 2 At item 4 1" in text
    assert "After the last item 1" in text


def test_the_median_time_gives_the_hourly_pay_and_exclusions_the_shortfall(study, editor):
    for minutes, how in ((2, careful_answer), (6, rating(4, decoy=5)), (40, careful_answer)):
        person = study.annotators.filter(pseudonym=Visitor().arrive().finish(how).name)
        person.update(started_at=F("finished_at") - timedelta(minutes=minutes))
    text = text_of(editor.get(PILOT))
    assert "Median time 6 min 0 s Reward £0.50 Per hour £5.00" in text
    assert "minimum of £6.00 an hour. It takes £0.60 a person" in text
    assert "Exclusions have left 1 place open." in text
    assert "Failed a check 1" in text


def test_an_image_that_fails_for_many_is_pointed_out(editor):
    for _ in range(2):
        Visitor().arrive().finish(
            lambda t: SKIP if t["prompt"] == "item 0.1" else careful_answer(t)
        )
    assert "S01 failed to load for 2 of 2 people" in text_of(editor.get(PILOT))


def test_more_people_cost_the_overview_no_more_queries(study, editor):
    def queries():
        leaver(study, 2)
        Visitor().arrive().finish()
        with CaptureQueriesContext(connection) as made:
            editor.get(f"{PILOT}figures/")
        return len(made)

    assert queries() == queries() == queries()


def test_one_persons_answers_stand_beside_the_other_included(editor):
    for how in (rating(2), rating(5), rating(1, decoy=5)):
        Visitor().arrive().finish(how)
    leaver_name = Visitor().arrive().answer(how=rating(1)).name
    person = Visitor().arrive().finish(rating(4))
    text = text_of(editor.get(f"{PILOT}annotators/{person.name}/"))
    assert text.count("4 others 3.5 (n = 2)") == 4
    assert text.count("Check passed") == 2
    assert "once it is finished" in editor.get(f"{PILOT}annotators/{leaver_name}/").text


def test_an_exclusion_is_overruled_with_a_reason_and_logged(study, editor):
    url = f"{PILOT}annotators/{Visitor().arrive().finish(rating(4, decoy=5)).name}/"
    assert "Give a reason" in editor.post(url, {"decision": "include", "reason": " "}).text
    assert exported("annotators")[0]["excluded"] == "true"
    editor.post(url, {"decision": "include", "reason": "<b>Colour-blind</b>"})
    assert exported("annotators")[0]["excluded"] == "false"
    assert "&lt;b&gt;Colour-blind" in editor.get(url).text
    assert study.events.get(action="included").actor == "editor"


def test_annotators_are_found_by_filter_and_only_owners_by_panel_id(study, editor):
    good = Visitor().arrive(PROLIFIC_PID="abc123", STUDY_ID="s", SESSION_ID="x").finish()
    bad = Visitor().arrive()
    bad.call("PUT", "session/comment", {"comment": "Too <i>dark</i>"})
    bad.finish(rating(4, decoy=5))

    def found(client, query):
        page = client.get(f"{PILOT}annotators/?{query}").context["page"]
        return [person.pseudonym for person in page]

    assert found(editor, "show=flagged") == found(editor, "q=DARK") == [bad.name]
    assert found(editor, "list=x&show=nonsense") == [bad.name, good.name]
    assert found(editor, "q=abc1") == found(editor, "list=7") == []
    assert found(researcher(study, Role.OWNER), "q=abc1") == [good.name]
    assert "Too &lt;i&gt;dark" in editor.get(f"{PILOT}annotators/comments/").text


def test_an_overruling_is_taken_back_once_and_the_rules_decide_again(study, editor):
    name = Visitor().arrive().finish(rating(4, decoy=5)).name
    url = f"{PILOT}annotators/{name}/"
    editor.post(url, {"decision": "include", "reason": "A slip"})
    assert "Take the overruling back" in editor.get(url).text
    for _ in range(2):
        editor.post(url, {"decision": "rules", "reason": "Wrong person"})
    person = study.annotators.get()
    assert (person.overrule, person.excluded, study.lists.get().included) == (None, True, 0)
    assert study.events.filter(departure=True).count() == 2
    command("study", "include", name, "--reason", "A slip")
    assert "is excluded" in command("study", "follow-rules", name, "--reason", "No")[0]
