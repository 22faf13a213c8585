import json
import os
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
from django.core.management import CommandError
from PIL import Image
from statsmodels.stats.proportion import proportion_confint

from analysis.benchmarks.perception import scores as scoring
from analysis.benchmarks.perception.judge import read_verdict
from tests.endpoint_stand_in import KEY, endpoint_serving, fails, says
from tests.installation import MANAGE
from tests.perception_files import (
    asked_index,
    data_url,
    fair_verdict,
    knowing_even_ones,
    png,
    question,
    write_questions,
)
from tests.studies import command

MODEL, JUDGE = "lab/eye-1.5", "gpt-oss-120b"
ITEMS = Path("results/PerceptionBench_lab_eye-1.5.jsonl")
SCORES = Path("results/PerceptionBench_lab_eye-1.5_scores.json")
NO_FAILURES = {"call_failed": 0, "empty_reply": 0, "judge_failed": 0, "missing_marker": 0}
WRITE_CHART = scoring.write_chart


@pytest.fixture
def lab(endpoint, tmp_path, monkeypatch):
    """Ten questions, of which the model knows the five even ones."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODEL", MODEL)
    monkeypatch.setattr(scoring, "write_chart", lambda *args: None)  # one test draws it
    write_questions(Path("PerceptionBench.jsonl"), map(question, range(10)))
    endpoint.respond = knowing_even_ones
    return endpoint


def run(*flags):
    command("benchmark", "perception", *flags)
    return json.loads(SCORES.read_text())


def rows():
    return [json.loads(line) for line in ITEMS.read_text().splitlines()]


def asked(server, model):
    return sorted(map(asked_index, server.calls_to(model)))


@pytest.mark.parametrize(
    ("text", "correct", "failure"),
    [
        ("[reason] Same. [judge] True", True, None),
        ("[reason] It says [judge] True, wrongly.\n**[Judge]**: false. True story.", False, None),
        ("[judge] untrue, so False", False, None),
        ("[judge] __TRUE__", True, None),
        ("[judge] untrue", False, "missing_marker"),
        ("[judge] True, but wait: [judge]", False, "missing_marker"),
        ("True", False, "missing_marker"),
    ],
)
def test_a_verdict_is_the_first_whole_word_after_the_last_marker(text, correct, failure):
    verdict = read_verdict(text)
    assert (verdict.correct, verdict.failure) == (correct, failure)


def test_a_run_writes_the_original_files_with_intervals_and_a_figure(lab, monkeypatch):
    monkeypatch.setattr(scoring, "write_chart", WRITE_CHART)
    scores = run()
    # Counting has 0, 3, 6 and 9; OCR has 1, 4 and 7; hallucination has 2, 5 and 8.
    shares = {"visual_counting_error": 2 / 4, "ocr_error": 1 / 3, "hallucination": 2 / 3}
    assert (scores["overall"], scores["per_category"]) == (0.5, shares)
    ocr = scores["categories"]["ocr_error"]["accuracy"]
    assert (ocr["low"], ocr["high"]) == pytest.approx(proportion_confint(1, 3, method="wilson"))
    assert scores["run"]["asked_with"] == {"model": MODEL, "prompt_version": 1, "max_tokens": 65536}
    assert [row["judge_result"] for row in rows()] == [1, 0] * 5
    assert dict(list(rows()[4].items())[:6]) == {
        "index": 4,
        "error_category": "ocr_error",
        "source_bmk": "ours",
        "prediction": "answer 4",
        "judge_result": 1,
        "judge_reason": "Compared.",
    }
    assert Image.open(SCORES.with_suffix(".png")).width > 1000


def test_what_the_model_and_the_judge_are_sent(lab, monkeypatch):
    urls = [data_url(png(shade)) for shade in (1, 2)]
    one = question(0, problem="Is <|image_2|> question 0?", image=urls)
    write_questions(Path("PerceptionBench.jsonl"), [one])
    lab.respond = lambda call: says("<think>hmm</think>answer 0", reasoning_content="hmm")
    monkeypatch.setenv("TOP_K", "20")
    with endpoint_serving(fair_verdict, key="sk-judge") as judge:
        scores = run("--judge-base-url", judge.url, "--judge-api-key", "sk-judge", "--top-p", "0.9")
    (call,), (grading,) = lab.calls, judge.calls
    sent = [part.get("text") or part["image_url"]["url"] for part in call.parts]
    assert sent == ["Is ", urls[1], " question 0?", urls[0]]
    del call.body["messages"]
    assert call.body == {"model": MODEL, "max_tokens": 65536, "top_p": 0.9, "top_k": 20}
    assert (grading.model, grading.body["temperature"], grading.images) == (JUDGE, 0.3, [])
    assert "hmm" not in grading.text
    assert "secret" not in grading.text
    assert scores["overall"] == 1


def test_each_fault_is_counted_and_only_failed_calls_are_repeated(lab):
    faults = {
        (MODEL, 0): fails(500, f"Broken for {KEY}"),
        (MODEL, 1): says("too late", after_s=5),
        (MODEL, 2): says(None, reasoning_content="answer 2"),
        (JUDGE, 4): fails(503),
        (JUDGE, 6): "What a true delight, this question.",
    }
    busy = [fails(429)]

    def respond(call):
        if (who := (call.model, asked_index(call))) == (MODEL, 8) and busy:
            return busy.pop()
        return faults.get(who) or knowing_even_ones(call)

    lab.respond = respond
    scores = run("--max-retries", "1", "--timeout", "1.5")
    counts = {"call_failed": 2, "empty_reply": 1, "judge_failed": 1, "missing_marker": 1}
    assert (scores["overall"], scores["n"], scores["failures"]) == (0.1, 10, counts)
    assert asked(lab, MODEL) == sorted([*range(10), 0, 1, 8])
    assert KEY not in ITEMS.read_text() + SCORES.read_text()

    lab.respond, lab.calls = knowing_even_ones, []
    scores = run()
    assert (asked(lab, MODEL), asked(lab, JUDGE)) == ([0, 1], [0, 1, 4])
    assert scores["overall"] == 0.3
    assert scores["failures"] == counts | {"call_failed": 0, "judge_failed": 0}
    assert [row["index"] for row in rows()] == list(range(10))


def test_a_kill_half_way_loses_nothing_and_repeats_no_finished_call(lab):
    held = {(JUDGE, 5), (MODEL, 6)}
    both_held, killed = threading.Barrier(3), threading.Event()

    def respond(call):
        if (call.model, asked_index(call)) in held and not killed.is_set():
            both_held.wait(120)
            killed.wait(120)
        return knowing_even_ones(call)

    lab.respond = respond
    Path(".env").write_text(f"CONCURRENCY=2\nOPENAI_API_KEY={KEY}\nTOP_P=\n")
    env = {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"}
    with subprocess.Popen([sys.executable, MANAGE, "benchmark", "perception"], env=env) as process:
        try:
            both_held.wait(120)
        finally:
            process.kill()
            killed.set()
    scores = run()
    calls = Counter((call.model, asked_index(call)) for call in lab.calls)
    assert (len(calls), {call for call, times in calls.items() if times > 1}) == (20, held)
    assert (scores["overall"], scores["failures"], len(rows())) == (0.5, NO_FAILURES, 10)


def test_a_wrong_judge_stops_the_run_at_once_and_the_replies_are_kept(lab):
    lab.respond = lambda call: fails(404) if call.model == "typo" else knowing_even_ones(call)
    with pytest.raises(CommandError, match="does not serve the model 'typo'"):
        run("--judge-model", "typo", "--concurrency", "1")
    assert (len(lab.calls), SCORES.exists()) == (2, False)
    assert (run()["overall"], asked(lab, MODEL)) == (0.5, list(range(10)))


def test_rejudging_asks_only_the_judge_and_can_be_interrupted(lab):
    run()
    lab.respond = lambda call: fails(401) if asked_index(call) == 4 else "[judge] True"
    with pytest.raises(CommandError, match="refused the key"):
        run("--rejudge", "--concurrency", "1")
    assert [row["judge_result"] for row in rows()] == [1, 1, 1, 1, 1, 0, 1, 0, 1, 0]
    lab.respond, lab.calls = lambda call: "[judge] True", []
    assert (run("--rejudge")["overall"], asked(lab, JUDGE)) == (1, list(range(4, 10)))
    lab.respond, lab.calls = fair_verdict, []
    scores = run("--rejudge", "--judge-model", "stern")
    assert (scores["overall"], scores["run"]["judged_with"]["model"]) == (0.5, "stern")
    assert (len(lab.calls), asked(lab, "stern")) == (10, list(range(10)))


def test_a_failed_rejudging_loses_no_verdict_and_mixes_no_judges(lab):
    run()
    faults = {0: fails(500), 2: "Who can say?"}
    lab.respond = lambda call: faults.get(asked_index(call)) or fair_verdict(call)
    warned = command("benchmark", "perception", "--rejudge", "--max-retries", "0")[1]
    assert "failed for 1 question, where its earlier verdict stands" in warned
    assert [(row["judge_result"], row["failure"]) for row in rows()] == [(1, None), (0, None)] * 5
    lab.respond, lab.calls = fair_verdict, []
    assert (run("--rejudge")["overall"], asked(lab, JUDGE)) == (0.5, [0])

    lab.respond = lambda call: faults.get(asked_index(call)) or "[judge] True"
    scores = run("--rejudge", "--judge-model", "mild", "--max-retries", "0")
    assert (scores["overall"], scores["failures"]["judge_failed"]) == (0.8, 1)
    lab.calls = []
    scores = run("--rejudge")
    assert (scores["overall"], scores["failures"], lab.calls) == (0.5, NO_FAILURES, [])
    faults.clear()
    assert (run("--rejudge", "--judge-model", "mild")["overall"], asked(lab, "mild")) == (0.9, [0])


def test_the_original_harness_s_file_can_be_rejudged(lab):
    ITEMS.parent.mkdir()
    lines = [{"index": i, "prediction": f"answer {i}", "judge_result": False} for i in range(8)]
    write_questions(ITEMS, [*lines, {"index": 8, "prediction": None}])
    with pytest.raises(CommandError, match="Add --rejudge"):
        run()
    scores = run("--rejudge")
    assert (scores["overall"], scores["failures"]) == (0.8, NO_FAILURES | {"call_failed": 2})


def test_a_corrected_reference_is_judged_again(lab):
    run()
    questions = [*map(question, range(9)), question(9, answer="no idea")]
    write_questions(Path("PerceptionBench.jsonl"), questions)
    assert (run()["overall"], [call.model for call in lab.calls[20:]]) == (0.6, [JUDGE])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--temperature", "1"], r"begun with temperature unset \(now 1.0\)"),
        (["--judge-model", "other"], "judged with model gpt-oss-120b .* --rejudge"),
        (["--dataset", "other.jsonl"], "another question under index 0"),
        (["--dataset", "flawed.jsonl", "--out", "new"], "line 2, answer: is missing"),
    ],
)
def test_what_would_spoil_a_score_is_refused_before_any_call(lab, flags, message):
    write_questions(Path("other.jsonl"), [question(0, image=[data_url(png(99))])])
    write_questions(Path("flawed.jsonl"), [question(0), question(1, answer="")])
    run()
    before = ITEMS.read_bytes()
    with pytest.raises(CommandError, match=message):
        run(*flags)
    assert (len(lab.calls), ITEMS.read_bytes()) == (20, before)


def test_refused_settings_are_dropped_and_recorded(lab):
    def strict(call):
        if "temperature" in call.body:
            return fails(400, "Unsupported value: 'temperature' does not support 0.3.")
        if "max_tokens" in call.body:
            return fails(400, "max_tokens is too large: 65536.")
        return knowing_even_ones(call)

    lab.respond = strict
    for _ in range(2):  # the second run makes no call
        scores = run()
        assert scores["overall"] == 0.5
        refused = {"model": ["max_tokens"], "judge": ["temperature"]}
        assert scores["run"]["refused_settings"] == refused


@pytest.mark.parametrize("broken", [MODEL, JUDGE])
@pytest.mark.parametrize(
    ("questions", "paid_for", "cause"), [(10, 10, "no score"), (100, 32, "first 32 calls")]
)
def test_a_run_in_which_nothing_works_stops_without_a_score(
    lab, broken, questions, paid_for, cause
):
    write_questions(Path("PerceptionBench.jsonl"), map(question, range(questions)))
    lab.respond = lambda call: fails(400) if call.model == broken else knowing_even_ones(call)
    with pytest.raises(CommandError, match=cause):
        run("--concurrency", 1)
    assert (len(lab.calls_to(MODEL)), SCORES.exists()) == (paid_for, False)
