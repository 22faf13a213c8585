import io
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image

from annotation.models import Annotator
from tests.studies import command, exported, make_study, write_folder
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db

TRIAL_FIELDS = {"position", "kind", "question", "prompt", "images", "options", "answered"}


def preview_key(*flags):
    link = command("study", "preview", *flags)[0].strip()
    return parse_qs(urlsplit(link).query)["preview"][0]


def test_nothing_tells_a_check_from_an_item_or_names_a_label(tmp_path, client):
    study = make_study(tmp_path, toml='rank_by = "prompt"')
    visitor = Visitor().arrive()
    without_token = {**visitor.session, "token": ""}
    sent = json.dumps([without_token, visitor.call("GET", "studies/pilot/intro")])
    sent += client.get("/s/pilot/").text
    secrets = ["secret-label", ".png", "hypothetical", "attention", study.generated_code]
    secrets += [stimulus.name for stimulus in study.stimuli.all()]
    secrets += [file.sha256[:16] for file in study.files.all()]
    assert [secret for secret in secrets if secret in sent] == []
    ratings = [trial for trial in visitor.trials if trial["kind"] == "rating"]
    assert all(trial.keys() == TRIAL_FIELDS for trial in visitor.trials)
    assert len({(t["question"], len(t["images"][0]), str(t["options"])) for t in ratings}) == 1


def test_images_are_webp_copies_and_originals_are_out_of_reach(tmp_path, client):
    study = make_study(tmp_path)
    reply = client.get(Visitor().arrive().trials[0]["images"][0])
    assert (reply["Content-Type"], Image.open(io.BytesIO(reply.content)).format) == (
        "image/webp",
        "WEBP",
    )
    assert "immutable" in reply["Cache-Control"]
    assert not reply.cookies
    original = study.files.get(name="dataset/S00.png").sha256
    assert client.get(f"/images/{original[:32]}.webp").status_code == 404


def test_markdown_is_rendered_safely(tmp_path):
    consent = "**Yes** <script>x()</script> [a](javascript:x()) ![b](https://a.example/b.png)"
    make_study(tmp_path, toml=f"consent = '{consent}'")
    html = Visitor().call("GET", "studies/pilot/intro")[1]["consent_html"]
    assert "<strong>Yes</strong> &lt;script&gt;" in html
    assert "<img" not in html
    assert 'href="javascript' not in html


def test_the_defaults_ask_for_no_profile_and_no_marks(tmp_path, client):
    make_study(tmp_path)
    intro = Visitor().call("GET", "studies/pilot/intro")[1]
    assert (intro["profile"], intro["marks"], intro["open"]) == ([], None, True)
    assert [point["value"] for point in intro["scale"]] == [1, 2, 3, 4, 5]
    assert [client.get(t["images"][0]).status_code for t in intro["practice"]] == [200, 200]


def test_a_study_brings_its_own_practice_images(tmp_path, client):
    folder = write_folder(tmp_path / "pilot")
    Image.new("RGB", (5, 9), "teal").save(folder / "try.png")
    make_study(tmp_path, toml='[[practice]]\nimage = "./try.png"\nprompt = "teal"')
    (practice,) = Visitor().call("GET", "studies/pilot/intro")[1]["practice"]
    assert Image.open(io.BytesIO(client.get(practice["images"][0]).content)).size == (5, 9)


def test_preview_three_times_open_and_admit_ten(tmp_path):
    make_study(tmp_path, lists=10, opened=False)
    for _ in range(3):
        previewer = Visitor().arrive(preview=preview_key()).finish()
        assert previewer.complete()[1] == {"completion_code": "PREVIEW", "redirect_url": None}
    command("study", "open")
    for _ in range(10):
        Visitor().arrive()
    assert sorted(int(row["list"]) for row in exported("annotators")) == list(range(10))
    assert exported("answers") == []


def test_a_preview_shows_the_chosen_list_and_checks_answers(tmp_path):
    make_study(tmp_path, opened=False)
    previewer = Visitor().arrive(preview=preview_key("--list", 1))
    assert {t["prompt"][:6] for t in previewer.trials} == {"item 1", "decoy "}
    assert previewer.call("GET", "session")[1] == previewer.session
    assert previewer.put(1, {"value": 9})[0] == 400


def test_a_preview_needs_this_studys_own_link(tmp_path):
    make_study(tmp_path)
    make_study(tmp_path, "other")
    for key in ("1", "any.forged", preview_key("--study", "other")):
        assert Visitor().knock(preview=key) == (400, "bad_link")
    assert not Annotator.objects.exists()
