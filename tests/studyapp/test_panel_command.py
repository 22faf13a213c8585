import io

import pytest
from django.core.management import CommandError

from tests.prolific_stand_in import TOKEN
from tests.recruiting import drafted_study, finisher
from tests.studies import command, make_study

pytestmark = pytest.mark.django_db


def panel(*args):
    return command("panel", *args)[0]


def test_from_a_draft_to_a_bonus(tmp_path, prolific, settings):
    study = make_study(tmp_path)
    with pytest.raises(CommandError, match="PROLIFIC_TOKEN"):
        panel("draft")
    settings.PROLIFIC_TOKEN = TOKEN
    with pytest.raises(CommandError, match="not an amount"):
        panel("draft", "--reward", "150p")
    assert "£1.20, or £9.00 an hour" in panel("draft", "--places", 4, "--minutes", 8)
    panel("unlink")
    panel("link", prolific.study["id"])
    assert "4 × £1.20, which is £6.72" in panel("publish", "--yes")
    person = finisher(prolific)
    assert panel("sync") == "Prolific has 1 submission: 1 awaiting review.\n"

    for spending in (["approve"], ["add-places", 2], ["bonus", "--amount", "1"]):
        with pytest.raises(CommandError, match="Add --yes"):
            panel(*spending)
    assert prolific.count("approve|PATCH|/pay/") == 0
    panel("add-places", 2, "--yes")
    panel("approve", "--yes")
    assert "Nobody" in panel("approve", "--yes")
    (tmp_path / "b.csv").write_text(f"annotator,amount\n{person.visitor.name},0.25\n")
    prolific.fail("/pay/", "drop", done=True)
    with pytest.raises(CommandError, match="may or may not"):
        panel("bonus", "--file", tmp_path / "b.csv", "--yes")
    panel("sync")
    assert "showed it for 1 of 1" in panel("show")
    panel("settle", "paid")
    panel("stop")
    assert (person.status, person.bonuses, study.bonuses.last().state) == ("APPROVED", [25], "paid")
    assert "completed, 6 places" in panel("show")

    (tmp_path / "d.csv").write_text(f"Participant id,Age\n{person.participant_id},31\n")
    assert "1 annotator" in panel("demographics", tmp_path / "d.csv")


def test_at_a_terminal_only_yes_goes_ahead(tmp_path, prolific, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    drafted_study(tmp_path)
    monkeypatch.setattr("sys.stdin", Terminal("\nYes\n"))
    with pytest.raises(CommandError, match="Nothing was spent"):
        panel("publish")
    assert prolific.study["status"] == "UNPUBLISHED"
    panel("publish")
    assert prolific.study["status"] == "ACTIVE"


def test_personal_links(tmp_path):
    make_study(tmp_path)
    (tmp_path / "names.txt").write_bytes("Zoë\r\n\r\nBo\r\n".encode("utf-16"))
    panel("links", "--names", tmp_path / "names.txt", "--count", 1, "--out", tmp_path / "l.csv")
    assert "1,Zoë,http://127.0.0.1:8000/s/pilot/?personal=" in (tmp_path / "l.csv").read_text(
        "utf-8"
    )
    panel("revoke", 2)
    assert panel("links").splitlines()[2] == "2,Bo,,revoked"
    with pytest.raises(CommandError, match="no personal link 9"):
        panel("revoke", 9)


def test_a_study_for_personal_links_shows_no_link_that_turns_people_away(tmp_path):
    make_study(tmp_path)
    assert "Link        http://127.0.0.1:8000/s/pilot/" in command("study", "show")[0]
    (tmp_path / "panel.toml").write_text('[panel]\nname = "personal"')
    command("study", "configure", "--config", tmp_path / "panel.toml")
    shown = command("study", "show")[0]
    assert "`panel links --study pilot --count N`" in shown
    assert "/s/pilot/" not in shown
