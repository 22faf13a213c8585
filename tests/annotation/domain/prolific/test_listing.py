from dataclasses import replace

import pytest

from annotation.config.read import changed_config
from annotation.domain.configuring import configure_study
from annotation.domain.life_cycle import pause_study
from annotation.domain.prolific import drafts, listing
from annotation.domain.prolific.tokens import has_own_token, store_token
from annotation.errors import InputError
from annotation.models import Study
from annotation.panels import decline_url
from annotation.panels.prolific_api import Prolific
from tests.prolific_stand_in import PROJECTS, TOKEN
from tests.recruiting import SITE, api, drafted_study, finisher, log_of, published_study, synced
from tests.studies import make_study
from tests.traces import tables_holding
from tests.visitors import Visitor

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("prolific")]


def test_the_draft_has_the_link_three_codes_and_a_reward_in_cents(tmp_path, prolific):
    study = make_study(tmp_path, toml="annotators_per_list = 3\n[panel]\nminutes = 7")
    store_token(study, TOKEN)
    draft = replace(drafts.suggested_draft(study), description="Is 1 < 2?\r\nSay.\n\nThanks.")
    drafts.create_draft(study, api(study), draft, SITE)
    sent = prolific.study
    assert sent["external_study_url"] == (
        f"{SITE}/s/pilot/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (sent["total_available_places"], sent["reward"]) == (6, 105)  # 7 minutes at £9 an hour
    assert sent["description"] == "<p>Is 1 &lt; 2?</p><p>Say.</p><p>Thanks.</p>"
    codes = {each["code_type"]: each["code"] for each in sent["completion_codes"]}
    assert len(set(codes.values())) == 3
    study = Study.objects.get()
    assert study.completion_code == codes["COMPLETED"]
    assert decline_url(study).endswith(f"complete?cc={codes['NO_CONSENT']}")
    assert study.panel_settings.failed_check_code == codes["FAILED_ATTENTION_CHECK"]
    with pytest.raises(InputError, match="already linked"):
        drafts.create_draft(study, api(study), draft, SITE)


def test_a_bad_draft_is_not_sent(tmp_path, prolific):
    study, client = make_study(tmp_path), Prolific(prolific.url, TOKEN)
    fair = drafts.Draft("Pilot", "Look.", 5, 10, 100)
    for change, cause in [
        ({"reward_cents": 99}, r"£5.94 an hour, under .* minimum of £6.00. A reward of £1.00"),
        ({"places": 0}, "places"),
        ({"minutes": 0}, "minutes"),
        ({"name": ""}, "name"),
    ]:
        with pytest.raises(InputError, match=cause):
            drafts.create_draft(study, client, replace(fair, **change), SITE)
    assert prolific.calls == []


def test_a_draft_whose_reply_was_lost_can_be_linked(tmp_path, prolific):
    prolific.fail("POST studies/", "drop", done=True)
    with pytest.raises(InputError, match="link it by its id"):
        drafted_study(tmp_path)
    study = Study.objects.get()
    assert drafts.link_existing(study, api(study), prolific.study["id"]).reward_cents == 150
    assert prolific.count("POST studies/") == 1


def test_an_existing_study_must_lead_here_and_brings_its_own_code(tmp_path, prolific):
    study = drafted_study(tmp_path)
    drafts.unlink(study)
    remote_id, good = prolific.study["id"], dict(prolific.study)
    link = good["external_study_url"]
    for change, cause in [
        ({"external_study_url": link.replace("pilot", "pilot-2")}, "does not send people"),
        ({"external_study_url": link.partition("&")[0]}, "lacks STUDY_ID, SESSION_ID"),
        ({"completion_codes": []}, "no completion code"),
    ]:
        prolific.study = good | change
        with pytest.raises(InputError, match=cause):
            drafts.link_existing(study, api(study), remote_id)
    with pytest.raises(InputError, match="not a study’s id"):
        drafts.link_existing(study, api(study), "../users/me")
    theirs = [{"code": "THEIRS", "code_type": "COMPLETED"}]
    prolific.study = good | {"completion_codes": theirs, "status": "ACTIVE"}
    drafts.link_existing(study, api(study), remote_id)
    assert finisher(prolific).code_type == "COMPLETED"
    assert Visitor().knock(PROLIFIC_PID="p", STUDY_ID="other", SESSION_ID="s")[1] == "bad_link"
    with pytest.raises(InputError, match="not over"):
        drafts.unlink(study)


def test_publishing_spends_only_what_was_agreed(tmp_path, prolific):
    study = drafted_study(tmp_path)
    agreed = listing.publishing_bill(listing.linked(study))
    assert str(agreed) == "10 × £1.50, which is £21.00 with the fee"  # Prolific's own total
    prolific.study["total_available_places"] = 100
    with pytest.raises(InputError, match="nothing was spent"):
        listing.publish(study, api(study), agreed)
    assert prolific.study["status"] == "UNPUBLISHED"
    agreed = listing.publishing_bill(listing.linked(study))
    listing.publish(study, api(study), agreed)
    with pytest.raises(InputError, match="already published"):
        listing.publish(study, api(study), agreed)
    assert log_of(study, "panel_state") == [
        "The study was published on Prolific: 100 × £1.50, which is £210.00 with the fee."
    ]


def test_nobody_is_recruited_for_a_study_that_would_fail_them(tmp_path):
    study = drafted_study(tmp_path)
    pause_study(study)
    with pytest.raises(InputError, match="not open"):
        listing.publishing_bill(listing.linked(study))
    configure_study(study, changed_config(study.config, {"panel": {"name": "open"}}, "test"))
    with pytest.raises(InputError, match="does not recruit on Prolific"):
        listing.publishing_bill(listing.linked(study))


def test_pausing_resuming_and_stopping(tmp_path, prolific):
    study = published_study(tmp_path)
    for action, status in [("pause", "PAUSED"), ("resume", "ACTIVE"), ("stop", "COMPLETED")]:
        listing.move(study, api(study), action)
        assert prolific.study["status"] == listing.linked(study).status == status
    with pytest.raises(InputError, match="cannot be resumed"):
        listing.move(study, api(study), "resume")


def test_a_lost_reply_to_publishing_is_logged_as_unconfirmed(tmp_path, prolific):
    prolific.fail("transition", 502, done=True)
    with pytest.raises(InputError, match="may have gone through"):
        published_study(tmp_path)
    study = Study.objects.get()
    assert log_of(study, "panel_state")[0].startswith("Asked for, but not confirmed")
    assert synced(study).status == "ACTIVE"


def test_places_are_added_once_however_often_it_is_sent(tmp_path, prolific):
    study = published_study(tmp_path)
    agreed = listing.places_bill(listing.linked(study), 4)
    prolific.fail("PATCH", "drop", done=True)
    listing.add_places(study, api(study), agreed)
    with pytest.raises(InputError, match="14 places on Prolific by now"):
        listing.add_places(study, api(study), agreed)
    assert prolific.study["total_available_places"] == 14
    assert log_of(study, "panel_places") == [
        "The places on Prolific went from 10 to 14: 4 × £1.50, which is £8.40 with the fee."
    ]


def test_a_draft_goes_into_the_project_that_is_named(tmp_path, prolific):
    study, client = make_study(tmp_path), Prolific(prolific.url, TOKEN)
    draft = drafts.Draft("Pilot", "Look.", 5, 10, 100, project="Images")
    with pytest.raises(InputError, match="It has: Lab / First project"):
        drafts.create_draft(study, client, draft, SITE)
    drafts.create_draft(study, client, replace(draft, project="Image study"), SITE)
    assert PROJECTS[prolific.study["project"]] == "Image study"


def test_minutes_can_be_fractional(tmp_path, prolific):
    study = published_study(tmp_path)
    prolific.study["estimated_completion_time"] = 2.5
    assert str(listing.hourly_pay(synced(study))) == "£36.00 an hour"
    assert finisher(prolific).code_type == "COMPLETED"


def test_a_token_is_encrypted_and_is_asked_for_again_under_another_key(tmp_path, settings):
    study = drafted_study(tmp_path)
    assert (tables_holding(TOKEN), api(study).token) == (set(), TOKEN)
    assert settings.TOKEN_KEY() != settings.SECRET_KEY  # which a backup holds
    settings.TOKEN_KEY = lambda: "that of another machine"
    assert not has_own_token(study)
    with pytest.raises(InputError, match="needs a Prolific API token"):
        api(study)
