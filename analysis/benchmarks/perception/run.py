"""Asking and judging every question that the per-item file does not settle yet."""

from dataclasses import dataclass
from typing import Any

from analysis.benchmarks.perception import judge as judging
from analysis.benchmarks.perception.plan import Plan, check_questions, check_settings
from analysis.benchmarks.perception.results import Judgement, Result, latest_results
from analysis.endpoint import (
    CallFailed,
    CircuitBreaker,
    Endpoint,
    concurrently,
    image_part,
    text_part,
)
from analysis.endpoint.messages import without_thinking
from analysis.journal import Journal, digest, open_journal
from annotation.importers.benchmarks.perception import PerceptionItem, read_items
from annotation.progress import with_progress


@dataclass(frozen=True)
class Outcome:
    results: list[Result]  # one for each question, in the dataset's order
    worked_on: int
    others: int  # lines of the per-item file whose question is not in the dataset
    unrenewed: int  # verdicts that stand because the call to re-judge them failed


def run_benchmark(plan: Plan) -> Outcome:
    # A first pass finds every flaw in the file before a call is paid for.
    questions = {
        str(item.index): _unasked(item)
        for item in with_progress(read_items(plan.dataset), "Checking the questions")
    }
    with open_journal(plan.path) as (journal, entries):
        results = latest_results(entries, plan.path)
        check_questions(plan, questions, results)
        if plan.model:
            check_settings(plan, results.values())
        run = _Run(plan, journal, questions, results)
        open_ones = {key for key in questions if run.is_open(key)}
        items = (item for item in read_items(plan.dataset) if str(item.index) in open_ones)
        try:
            settled = concurrently(run.settle, items if open_ones else (), plan.concurrency)
            for _ in with_progress(settled, "Questions", len(open_ones)):
                pass
        finally:
            if results:
                journal.close_with(_entries(questions, results))
    final = [
        results.get(key, question).model_copy(update={"error_category": question.error_category})
        for key, question in questions.items()
    ]
    unrenewed = sum(result.judged and result.judging != run.judging for result in final)
    others = len(results.keys() - questions.keys())
    return Outcome(final, len(open_ones), others, unrenewed)


class _Run:
    def __init__(
        self, plan: Plan, journal: Journal, questions: dict[str, Result], results: dict[str, Result]
    ) -> None:
        self.plan, self.journal, self.questions, self.results = plan, journal, questions, results
        self.judging = max((result.judging for result in results.values()), default=0)
        if plan.model is None and self._starts_afresh():
            self.judging += 1
        asked = [results[key] for key in questions.keys() & results.keys()]
        if any(r.met_judge and r.judged_with != plan.judged_with for r in asked):
            self._take_up_own_verdicts()
        judged = any(r.judged and r.judged_with == plan.judged_with for r in results.values())
        self.model_calls = CircuitBreaker("calls to the model", any(r.replied for r in asked))
        self.judge_calls = CircuitBreaker("calls to the judge", judged)

    def is_open(self, key: str) -> bool:
        result = self.results.get(key)
        if result is None or not result.replied:
            return self.plan.model is not None
        if result.failure == "empty_reply":
            return False
        unchanged = result.reference == self.questions[key].reference
        same_judge = (result.judged_with, result.judging) == (self.plan.judged_with, self.judging)
        return not (result.judged and unchanged and same_judge)

    def settle(self, item: PerceptionItem) -> None:
        key = str(item.index)
        result = self.results.get(key)
        if self.plan.model and (result is None or not result.replied):
            result = self._keep(self._ask(self.plan.model, item))
            self.model_calls.note(None if result.replied else result.judge_reason)
        if result is None or not result.replied:
            return
        reply = without_thinking(result.prediction or "")
        verdict = judging.grade(self.plan.judge, item.problem, item.answer, reply)
        judgement = Judgement.model_validate(
            {
                "judge_result": int(verdict.correct),
                "judge_reason": verdict.reason,
                "failure": verdict.failure,
                "reference": item.answer,
                "judged_with": self.plan.judged_with,
                "judging": self.judging,
            }
        )
        labelled = result.model_copy(update={"error_category": item.error_category})
        self._keep(
            labelled.with_judgement(judgement).with_refusals("judge", self.plan.judge.refused)
        )
        if verdict.failure != "empty_reply":
            self.judge_calls.note(verdict.reason if verdict.failure == "judge_failed" else None)

    def _take_up_own_verdicts(self) -> None:
        """A change of judge does not pay again for what the new one has graded before."""
        for key in self.questions.keys() & self.results.keys():
            result, reference = self.results[key], self.questions[key].reference
            for verdict in result.verdicts:
                if verdict.is_by(self.plan.judged_with, reference):
                    current = verdict.model_copy(update={"judging": self.judging})
                    self._keep(result.with_judgement(current))

    def _starts_afresh(self) -> bool:
        """A re-judging that was interrupted is finished, and not begun again."""
        return not self.judging or not any(map(self.is_open, self.questions))

    def _ask(self, model: Endpoint, item: PerceptionItem) -> Result:
        urls = item.data_urls()
        parts = [text_part(p) if isinstance(p, str) else image_part(urls[p]) for p in item.pieces()]
        fields: dict[str, Any] = {"asked_with": self.plan.asked_with}
        try:
            reply = model.ask(parts, self.plan.sampling)
            fields |= {"prediction": reply.text, "finish_reason": reply.finish_reason}
            fields |= {"failure": "not_judged", "judge_reason": ""}
        except CallFailed as error:
            fields["judge_reason"] = str(error)
        asked = self.questions[str(item.index)].model_copy(update=fields)
        return asked.with_refusals("model", model.refused)

    def _keep(self, result: Result) -> Result:
        self.results[str(result.index)] = result
        self.journal.add(result.model_dump())
        return result


def _unasked(item: PerceptionItem) -> Result:
    return Result(
        index=item.index,
        error_category=item.error_category,
        source_bmk=item.source_bmk,
        prediction="",
        judge_reason="The model has not been asked.",
        failure="call_failed",
        reference=item.answer,
        question_hash=digest(item.problem, *map(str.encode, item.data_urls())),
    )


def _entries(questions: dict[str, Result], results: dict[str, Result]) -> list[dict[str, Any]]:
    keys = dict.fromkeys([*questions, *results])
    return [results[key].model_dump() for key in keys if key in results]
