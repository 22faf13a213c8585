"""The table of annotators, one annotator's page, and the comments."""

from dataclasses import dataclass

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.assignment.demand import holds_a_place
from annotation.domain.locks import snapshot
from annotation.domain.review import overrule, peer_totals, screen
from annotation.models import Annotator, PanelIdentity, Study, Trial
from annotation.quality import Verdict
from studyapp.console.access import ConsoleRequest, study_view
from studyapp.console.live.answers import answers_beside_others
from studyapp.console.live.forms import SHOWN, OverruleForm, SearchForm
from studyapp.console.live.overview import commenters
from studyapp.console.live.pace import time_in_words
from studyapp.console.models import Role

ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Session:
    annotator: Annotator
    answers: int
    trials: int

    @property
    def time(self) -> str:
        end = self.annotator.finished_at
        return time_in_words(end - self.annotator.started_at) if end else ""


@study_view(get=Role.VIEWER)
def annotators(request: ConsoleRequest, study: Study) -> HttpResponse:
    form = SearchForm(request.GET)
    form.is_valid()
    wanted = form.cleaned_data
    found = _annotators(study).filter(SHOWN.get(wanted.get("show", ""), SHOWN[""])[1])
    if wanted.get("list") is not None:
        found = found.filter(study_list__number=wanted["list"])
    if words := wanted.get("q"):
        match = Q(pseudonym__icontains=words) | Q(comment__icontains=words)
        match |= Q(overrule_reason__icontains=words)
        if request.is_owner:  # anyone else could guess an id letter by letter
            match |= Q(panelidentity__participant_id__icontains=words)
            match |= Q(panelidentity__submission_id__icontains=words)
        found = found.filter(match)
    with snapshot():
        page = Paginator(found.order_by("-id"), ROWS_A_PAGE).get_page(request.GET.get("page"))
        context = {
            "page": page,
            "sessions": _sessions(list(page)),
            "wanted": wanted,
            "choices": [(value, label) for value, (label, _) in SHOWN.items()],
            "anyone": study.annotators.exists(),
        }
    return render(request, "console/live/annotators.html", context)


@study_view(get=Role.VIEWER, post=Role.EDITOR)
def annotator(request: ConsoleRequest, study: Study, pseudonym: str) -> HttpResponse:
    person = get_object_or_404(_annotators(study), pseudonym=pseudonym)
    posted = request.POST if request.method == "POST" else None
    form = OverruleForm(posted, initial={"decision": "include" if person.excluded else "exclude"})
    if form.is_valid():
        decision = form.cleaned_data["decision"]
        overrule(study, pseudonym, decision == "exclude", form.cleaned_data["reason"])
        messages.success(request, f"{pseudonym} is now {decision}d. Their pay is unchanged.")
        return redirect("annotator", study.slug, pseudonym)
    profile = person.profile or {}
    identities = PanelIdentity.objects.filter(annotator=person)
    with snapshot():
        alone = study.annotators.filter(pk=person.pk)
        verdicts = screen(study, alone, peer_totals(study, person.study_list_id))
        context = {
            "session": _sessions([person])[0],
            "person": person,
            "warnings": verdicts.get(pseudonym, Verdict()).warnings,
            "answers": answers_beside_others(study, person),
            "profile": [(q.question, profile[q.name]) for q in study.config.profile if profile],
            "identity": identities.first() if request.is_owner else None,
            "form": form,
        }
    return render(request, "console/live/annotator.html", context)


@study_view(get=Role.VIEWER)
def comments(request: ConsoleRequest, study: Study) -> HttpResponse:
    page = Paginator(commenters(study), ROWS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "console/live/comments.html", {"page": page})


def _annotators(study: Study) -> QuerySet[Annotator]:
    return study.annotators.select_related("study_list").annotate(holding=holds_a_place(study))


def _sessions(people: list[Annotator]) -> list[Session]:
    trials = Trial.objects.filter(annotator__in=people).values_list("annotator")
    counts = {pk: rest for pk, *rest in trials.annotate(Count("answer"), Count("pk"))}
    return [Session(person, *counts.get(person.pk, (0, 0))) for person in people]
