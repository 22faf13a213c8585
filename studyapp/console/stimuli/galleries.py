"""The paged and filtered galleries of stimuli, pairs and groups."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Study
from studyapp.console.access import ConsoleRequest, study_view
from studyapp.console.live.forms import SearchForm
from studyapp.console.models import Role
from studyapp.console.stimuli.cards import group_cards, pair_cards, stimulus_cards
from studyapp.console.stimuli.catalogue import Shelf, catalogue_of, questions_of
from studyapp.console.stimuli.questions import step_cards

STIMULI_A_PAGE = 30
SETS_A_PAGE = 12
SHOWN = {
    "checks": ("Attention checks", Q(attention_check=True)),
    "skipped": ("Failed to load", Q(trials__answer__skipped=True)),
    "retired": ("Retired", ~Q(retired_reason="")),
}


class GalleryForm(SearchForm):
    label = forms.CharField(required=False, strip=False)  # as in "relation=mismatch"


@study_view(get=Role.VIEWER)
def stimuli(request: ConsoleRequest, study: Study) -> HttpResponse:
    if study.config.benchmark:
        context = _gallery(request, questions_of(study), None, STIMULI_A_PAGE)
        shown = study.stimuli.filter(name__in=[entry.name for entry in context["page"]], step=1)
        context["cards"] = step_cards(study, shown)
        return render(request, "console/stimuli/questions.html", context)
    context = _gallery(request, catalogue_of(study).stimuli, "rating", STIMULI_A_PAGE)
    context["cards"] = list(stimulus_cards(study, context["page"]).values())
    return render(request, "console/stimuli/stimuli.html", context)


@study_view(get=Role.VIEWER)
def pairs(request: ConsoleRequest, study: Study) -> HttpResponse:
    if study.config.benchmark:
        return redirect("stimuli", study.slug)
    context = _gallery(request, catalogue_of(study).pairs, "rating", SETS_A_PAGE)
    context["cards"] = pair_cards(study, context["page"])
    return render(request, "console/stimuli/pairs.html", context)


@study_view(get=Role.VIEWER)
def groups(request: ConsoleRequest, study: Study) -> HttpResponse:
    if study.config.benchmark:
        return redirect("stimuli", study.slug)
    context = _gallery(request, catalogue_of(study).groups, "ranking", SETS_A_PAGE)
    context["cards"] = group_cards(study, context["page"])
    return render(request, "console/stimuli/groups.html", context)


def _gallery(request: ConsoleRequest, shelf: Shelf, kind: str | None, size: int) -> dict[str, Any]:
    """Without a kind, the shelf holds a benchmark's questions."""
    form = GalleryForm(request.GET)
    form.is_valid()
    wanted, entries = form.cleaned_data, shelf.entries
    stored = SHOWN[wanted["show"]][1] if wanted.get("show") in SHOWN else Q()
    if wanted.get("list") is not None:
        stored &= Q(lists__number=wanted["list"])
    if stored:
        matches = request.study.stimuli.filter(stored, Q(kind=kind) if kind else Q())
        names = set(matches.values_list("name", flat=True))
        entries = [entry for entry in entries if not names.isdisjoint(entry.stimuli)]
    for word in wanted.get("q", "").casefold().split():
        entries = [entry for entry in entries if word in entry.text]
    if label := wanted.get("label"):
        entries = [x for x in entries if any(f"{k}={v}" == label for k, v in x.labels.items())]
    return {
        "page": Paginator(entries, size).get_page(request.GET.get("page")),
        "wanted": wanted,
        "choices": [
            ("", "All"),
            *((k, title) for k, (title, _) in SHOWN.items() if kind != "ranking" or k != "checks"),
        ],
        "shelf": shelf,
        "levels": [(k, [(f"{k}={v}", v) for v in own]) for k, own in shelf.levels.items()],
        "has_masks": bool(kind and catalogue_of(request.study).dataset.segmentations),
    }
