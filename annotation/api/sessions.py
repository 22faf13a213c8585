"""The two things that a token can stand for: an annotator's session, or a preview of one."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from secrets import token_hex
from typing import Any

from django.core import signing
from django.db.models import QuerySet

from annotation.api.presenting import present_trial, present_trials
from annotation.assignment.order import draw_trials
from annotation.domain import sessions
from annotation.domain.answers import clean_answer, record_answer
from annotation.domain.comparison import Compared, compare_ratings
from annotation.domain.finishing import finish
from annotation.domain.language import language_of
from annotation.domain.links import previewed_list
from annotation.domain.places import Admission
from annotation.domain.receipts import receipt_for
from annotation.domain.withdrawal import withdraw
from annotation.languages import _
from annotation.models import Annotator, Answer, Study, StudyList, Trial, sql
from annotation.refusal import Refusal, withdrawn

TOKEN_SALT = "annotation.session"


def _signer() -> signing.Signer:
    return signing.Signer(salt=TOKEN_SALT)


def _no_such_trial(position: int) -> Refusal:
    return Refusal("not_found", _("This session has no trial at position {n}.", n=position))


@dataclass
class RealSession:
    study_id: int
    pseudonym: str
    can_withdraw: bool

    @classmethod
    def of(cls, admission: Admission) -> "RealSession":
        session = cls(
            admission.annotator.study_id, admission.annotator.pseudonym, admission.can_withdraw
        )
        session.annotator = admission.annotator
        return session

    def _mine(self) -> QuerySet[Annotator]:
        return Annotator.objects.filter(study_id=self.study_id, pseudonym=self.pseudonym)

    @cached_property
    def annotator(self) -> Annotator:
        for annotator in self._mine().select_related("study"):
            return annotator
        raise withdrawn()  # we signed this token, so its annotator did exist

    @property
    def language(self) -> str:
        return language_of(pk=self.study_id)

    def describe(self, just_drawn: list[Trial] | None = None) -> dict[str, Any]:
        annotator, trials, answered = self.annotator, just_drawn, set[int]()
        if trials is None:
            trials = list(annotator.trials.select_related("stimulus").order_by("position"))
            answers = Answer.objects.filter(trial__annotator=annotator)
            answered = set(answers.values_list("trial__position", flat=True))
        return {
            "token": _signer().sign_object(
                ["real", self.study_id, self.pseudonym, self.can_withdraw]
            ),
            "annotator": self.pseudonym,
            "trials": present_trials(annotator.study, trials, answered),
            "profile_done": annotator.profile is not None,
            "completed": annotator.finished_at is not None,
            "can_withdraw": self.can_withdraw,
            "receipt": receipt_for(annotator.study, self.pseudonym) if self.can_withdraw else None,
            "preview": False,
        }

    def answer(self, position: int, given: dict[str, Any]) -> bool:
        trial = sql.trial_to_answer(self.study_id, self.pseudonym, position)
        if trial is None:
            raise _no_such_trial(position) if self._mine().exists() else withdrawn()
        self.annotator = trial.annotator
        return record_answer(trial, given)

    def unlocked_by(self, position: int) -> list[dict[str, Any]]:
        annotator = self.annotator
        if not annotator.study.config.benchmark:
            return []
        following = annotator.trials.filter(position=position + 1, stimulus__step__gt=1)
        return [
            present_trial(annotator.study, trial, hasattr(trial, "answer"))
            for trial in following.select_related("stimulus", "answer")
        ]

    def save_profile(self, given: dict[str, Any]) -> None:
        sessions.save_profile(self.annotator, given)

    def save_comment(self, comment: Any) -> None:
        sessions.save_comment(self.annotator, comment)

    def complete(self) -> tuple[str, str]:
        finished = finish(self.annotator)
        return finished.completion_code, finished.redirect_url

    def compare(self) -> list[Compared]:
        if not self.can_withdraw:  # a guessed id must not reveal someone's answers
            raise Refusal("forbidden", _("To see this, use the browser that you started in."))
        return compare_ratings(self.annotator)

    def withdraw(self) -> None:
        if not self.can_withdraw:
            detail = _(
                "To withdraw, use the browser that you started in, or contact the researcher."
            )
            raise Refusal("forbidden", detail)
        withdraw(self.annotator)


@dataclass
class PreviewSession:
    """Checks answers as a real session does, and stores nothing at all."""

    list_id: int
    seed: str
    language: str

    @classmethod
    def start(cls, study: Study, preview: str, resume_key: str) -> "PreviewSession":
        seed = study.keyed_hash("preview", resume_key or token_hex())[:16]
        return cls(previewed_list(study, preview, Random(seed)).pk, seed, study.config.language)

    @cached_property
    def study_list(self) -> StudyList:
        if study_list := StudyList.objects.filter(pk=self.list_id).select_related("study").first():
            return study_list
        raise Refusal("unauthorized", _("The study has changed. Open the preview link again."))

    def _trials(self) -> list[Trial]:
        return draw_trials(self.study_list, Random(self.seed))

    def describe(self) -> dict[str, Any]:
        return {
            "token": _signer().sign_object(["preview", self.list_id, self.seed, self.language]),
            "annotator": "preview",
            "trials": present_trials(self.study_list.study, self._trials(), set()),
            "profile_done": False,
            "completed": False,
            "can_withdraw": True,
            "receipt": "PREVIEW",
            "preview": True,
        }

    def answer(self, position: int, given: dict[str, Any]) -> bool:
        trial = next((each for each in self._trials() if each.position == position), None)
        if trial is None:
            raise _no_such_trial(position)
        clean_answer(trial, given, self.study_list.study.config)
        return True

    def unlocked_by(self, position: int) -> list[dict[str, Any]]:
        following = self._trials()[position : position + 1]
        study = self.study_list.study
        return [present_trial(study, t, False) for t in following if t.stimulus.step > 1]

    def save_profile(self, given: dict[str, Any]) -> None:
        sessions.clean_profile(given, self.study_list.study.config)

    def save_comment(self, comment: Any) -> None:
        sessions.clean_comment(comment)

    def complete(self) -> tuple[str, str]:
        return "PREVIEW", ""

    def compare(self) -> list[Compared]:
        return []

    def withdraw(self) -> None:
        """There is nothing to erase."""


def session_for(authorization: str) -> RealSession | PreviewSession:
    scheme, _space, token = authorization.partition(" ")
    try:
        kind, *fields = _signer().unsign_object(token.strip() if scheme.lower() == "bearer" else "")
    except signing.BadSignature as error:
        raise Refusal("unauthorized", _("This request has no valid session token.")) from error
    return PreviewSession(*fields) if kind == "preview" else RealSession(*fields)
