"""The console on studies of a benchmark."""

import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotation.models import Study
from studyapp.console.models import Role
from tests.benchmark_studies import (
    OKDCL,
    import_benchmark,
    right_answer,
    take,
    write_perception,
)
from tests.researchers import Form, researcher, run_jobs, text_of

pytestmark = pytest.mark.django_db

STEPS = ("", "questions/", "warm-up/", "test/", "rules/", "recruiting/", "lists/", "launch/")
PAGES = [*(f"setup/{step}" for step in STEPS), "stimuli/", "annotators/", "results/"]


def upload(path):
    return SimpleUploadedFile(path.name, path.read_bytes())


def test_an_uploaded_perceptionbench_file_is_set_up_without_a_word_of_ratings(tmp_path):
    client = researcher()
    client.post(
        "/new/", {"slug": "see", "content": upload(write_perception(tmp_path)), "lists": "use"}
    )
    [job] = run_jobs()
    assert job.result["message"] == "Imported 6 questions and 8 attention checks in 1 list."
    assert Study.objects.get().config.quality.strict
    saved = Form(client, "/studies/see/setup/rules/").save(
        {"lists.sample": 3, "lists.gold": "0\n1", "quality.strict": ""}  # a script will take it
    )
    assert "3 questions and 2 attention checks" in saved.text

    client.post("/studies/see/setup/state/", {"state": "open"})
    name, first = take("see").name, Study.objects.get().stimuli.first()
    pages = ["", *PAGES, f"annotators/{name}/", f"stimuli/{first.pk}/"]
    shown = {page: text_of(client.get(f"/studies/see/{page}")) for page in pages}
    words = ("rating", "rated", "ranking", "Pairs", "Power", "Practice trials", "Metrics")
    assert [(page, word) for page in pages for word in words if word in shown[page]] == []
    assert "known to about ±50 points" in shown["setup/launch/"]
    assert "The judge has not seen 3 typed answers" in shown["results/"]
    assert f"{first.right_answer['text']} Not graded 1" in shown[f"stimuli/{first.pk}/"]
    assert shown[f"annotators/{name}/"].count("Check passed") == 2


def test_what_people_painted_is_shown_and_a_model_is_added_and_removed(tmp_path):
    study = import_benchmark(OKDCL, "look", "[lists]\nsample = 6", tmp_path)
    corner = {"points": [{"x": 0.05, "y": 0.05}]}

    def in_the_corner(trial):
        stimulus = trial.stimulus
        return (
            corner
            if stimulus.kind == "region" and not stimulus.attention_check
            else right_answer(trial)
        )

    careful, _ = take("look"), take("look", in_the_corner)
    client, step = researcher(study, Role.EDITOR), study.stimuli.filter(kind="region").first()

    def corner_alpha(query=""):
        picture = client.get(f"/studies/look/stimuli/{step.pk}/masks/0/{query}").content
        alpha = np.asarray(Image.open(io.BytesIO(picture)))[..., 3]
        return alpha[alpha.shape[0] // 20, alpha.shape[1] // 20]

    assert (corner_alpha(), corner_alpha(f"?by={careful.name}")) == (75, 0)
    assert client.get(f"/studies/look/stimuli/{step.pk}/masks/1/").status_code == 404
    assert text_of(client.get("/studies/look/stimuli/?q=test_")).count("2 of 2 right") > 0

    client.post(
        "/studies/look/results/models/", {"files": upload(OKDCL / "labels.csv"), "name": "net"}
    )
    assert "is not a zip file" in str(run_jobs()[0].problems)
    submission = upload(OKDCL / "made-up" / "distracted.zip")
    client.post("/studies/look/results/models/", {"files": submission, "name": "<b>net</b>"})
    client.post("/studies/look/results/analyse/")
    assert [job.state for job in run_jobs()] == ["done", "done"]
    assert "&lt;b&gt;net&lt;/b&gt;" in client.get("/studies/look/results/report/").text
    client.post(f"/studies/look/results/models/{study.predictions.get().pk}/remove/")
    assert "the models have changed" in text_of(client.get("/studies/look/results/"))
