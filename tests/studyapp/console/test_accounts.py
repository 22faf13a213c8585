import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.domain.life_cycle import delete_draft
from annotation.domain.links import preview_link
from studyapp.console.accounts.invitations import invite, invite_first_account
from studyapp.console.models import Invitation, Role
from tests.researchers import PASSWORD, researcher
from tests.studies import command, make_study
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db

NEWCOMER = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def invitation_from(owner, role):
    page = owner.post("/studies/pilot/team/", {"role": role.value, "note": "Ada"})
    return re.search(r"/join/[\w-]+/", page.text)[0]


def roles(study):
    return dict(study.memberships.values_list("user__username", "role"))


def test_the_first_account_comes_from_a_link_that_works_once(client):
    stale, token = invite_first_account(), invite_first_account()
    assert client.get(f"/join/{stale}/").status_code == 404
    weak = client.post(f"/join/{token}/", NEWCOMER | {"password1": "short", "password2": "short"})
    assert "too short" in weak.text
    assert client.post(f"/join/{token}/", NEWCOMER, follow=True).request["PATH_INFO"] == "/"
    assert User.objects.get().is_superuser
    assert Client().post(f"/join/{token}/", NEWCOMER | {"username": "eve"}).status_code == 404
    assert invite_first_account() is None


def test_that_link_dies_when_a_command_makes_an_account(client):
    token = invite_first_account()
    researcher()
    assert client.post(f"/join/{token}/", NEWCOMER).status_code == 404


def test_wrong_passwords_pause_an_account_and_store_no_address(client):
    researcher(name="ada")

    def sign_in(password):
        form = {"username": "ada", "password": password}
        return client.post("/login/", form, REMOTE_ADDR="203.0.113.9").status_code

    assert [sign_in(f"guess-{n}") for n in range(5)] == [200, 200, 200, 200, 429]
    assert sign_in(PASSWORD) == 429
    stored = str(list(AccessAttempt.objects.values()))
    assert ("ada" in stored, "203.0.113.9" in stored, "guess-" in stored) == (True, False, False)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=11))
    assert sign_in(PASSWORD) == 302


def test_an_invitation_gives_its_role_once(tmp_path, client):
    study = make_study(tmp_path)
    make_study(tmp_path, "private")
    link = invitation_from(researcher(study, Role.OWNER), Role.EDITOR)
    assert client.get(link).status_code == 200  # a mail scanner's visit does not use it up
    studies = client.post(link, NEWCOMER, follow=True).text
    assert ("pilot" in studies, "private" in studies) == (True, False)
    assert researcher().post(link).status_code == 404
    assert roles(study) == {"owner": Role.OWNER, "ada": Role.EDITOR}
    assert not User.objects.filter(is_superuser=True).exists()


def test_an_invitation_never_lowers_a_role_and_can_lapse_or_be_revoked(tmp_path):
    study = make_study(tmp_path)
    owner, stranger = researcher(study, Role.OWNER), researcher()
    owner.post(invitation_from(owner, Role.VIEWER))
    revoked = invitation_from(owner, Role.OWNER)
    owner.post(f"/studies/pilot/invitations/{Invitation.objects.get().pk}/revoke/")
    lapsed = invitation_from(owner, Role.OWNER)
    Invitation.objects.update(expires_at=timezone.now())
    assert [stranger.post(link).status_code for link in (revoked, lapsed)] == [404, 404]
    assert roles(study) == {"owner": Role.OWNER}


def test_a_study_keeps_an_owner_and_a_removed_one_keeps_no_way_back(tmp_path):
    study = make_study(tmp_path)
    first = researcher(study, Role.OWNER, "first")
    change_first = f"/studies/pilot/team/{study.memberships.get().pk}/"
    assert "only owner" in first.post(change_first, {"role": Role.VIEWER.value}).text
    spare_key = invitation_from(first, Role.OWNER)
    researcher(study, Role.OWNER, "second").post(change_first, {"remove": "1"})
    assert first.post(spare_key).status_code == first.get("/studies/pilot/log/").status_code == 404
    assert roles(study) == {"second": Role.OWNER}


def test_the_log_says_who_did_what(tmp_path):
    study = make_study(tmp_path)
    owner = researcher(study, Role.OWNER, "grace")
    invitation_from(owner, Role.VIEWER)
    command("export", "ratings", "--panel-ids")
    assert list(study.events.values_list("actor", "text"))[-2:] == [
        ("grace", "Invited Ada as viewer."),
        ("command line", "Exported: ratings, with panel ids."),
    ]
    assert "Invited Ada as viewer." in owner.get("/studies/pilot/log/").text


def test_an_administrator_makes_a_link_that_resets_a_password_once_and_lifts_the_lock(client):
    forgetful, admin = researcher(name="forgetful"), researcher(name="admin")
    assert forgetful.post("/accounts/", {"username": "admin"}).status_code == 403
    User.objects.filter(username="admin").update(is_superuser=True)
    for _ in range(5):
        locked = client.post("/login/", {"username": "forgetful", "password": "a guess"})
    assert locked.status_code == 429
    link = admin.post("/accounts/", {"username": "forgetful"}).context["link"]
    new = dict.fromkeys(("new_password1", "new_password2"), "another long phrase")
    assert "Your password is changed" in client.post(link, new, follow=True).text
    assert client.post(link, new).status_code == 404
    assert forgetful.get("/").status_code == 302  # signed out
    signing_in = {"username": "forgetful", "password": "another long phrase"}
    assert client.post("/login/", signing_in).status_code == 302


def test_a_preview_link_does_not_open_a_later_study_of_its_name(tmp_path):
    draft = make_study(tmp_path, opened=False)
    preview = preview_link(draft, "").partition("=")[2]
    assert Visitor().knock(preview=preview)[0] == 201
    delete_draft(draft)
    make_study(tmp_path, opened=False)
    assert Visitor().knock(preview=preview)[1] == "bad_link"


def test_no_link_gives_back_what_a_member_has_lost(tmp_path):
    study = make_study(tmp_path)
    owner, editor = researcher(study, Role.OWNER), researcher(study, Role.EDITOR)
    spare = {role: f"/join/{invite(study, role, owner.user, '')}/" for role in Role}
    preview = preview_link(study, "").partition("=")[2]
    member = f"/studies/pilot/team/{editor.user.memberships.get().pk}/"
    owner.post(member, {"role": Role.VIEWER})
    assert [editor.get(link).status_code for link in spare.values()] == [200, 404, 404]
    previewing = Visitor()
    previewing.knock(preview=preview)
    assert previewing.call("GET", "session")[0] == 200
    owner.post(member, {"remove": 1})
    assert previewing.call("GET", "session")[0] == 401
    assert editor.get(spare[Role.VIEWER]).status_code == 404
    assert Visitor().knock(preview=preview)[1] == "bad_link"
