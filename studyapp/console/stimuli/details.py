"""One stimulus, pair or group; its masks; and retiring it."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.domain.life_cycle import retire_stimulus
from annotation.domain.locks import snapshot
from annotation.errors import InputError, counted
from annotation.models import Answer, Stimulus, Study
from studyapp.console.access import ConsoleRequest, study_view
from studyapp.console.live.forms import ReasonForm
from studyapp.console.models import Role
from studyapp.console.stimuli.cards import group_cards, pair_cards, stimulus_cards
from studyapp.console.stimuli.catalogue import catalogue_of
from studyapp.console.stimuli.questions import parts_of, step_cards
from studyapp.console.stimuli.tallies import check_failures, counted_answers, marks_on

BROWSED = ("rating", "ranking", "region")
SMALL_MASK, LARGE_MASK = 448, 1024
MARKS_DRAWN = 2000
NAMES_LISTED = 10


@study_view(get=Role.VIEWER)
def stimulus(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    """A group is a stimulus too, so that any trial can link here."""
    shown = get_object_or_404(study.stimuli, pk=pk)
    with snapshot():
        context = {
            "stimulus": shown,
            "lists": list(shown.lists.values_list("number", flat=True)),
            "skips": shown.trials.filter(answer__skipped=True).count(),
        }
    if shown.item:
        cards = step_cards(study, study.stimuli.filter(item=shown.item))
        labels = sorted((name, value) for name, value in shown.labels.items() if name != "step")
        return render(
            request, "console/stimuli/question.html", context | {"cards": cards, "labels": labels}
        )
    if shown.kind == "rating":
        return render(request, "console/stimuli/stimulus.html", context | _rated(study, shown))
    if shown.kind == "ranking":
        return render(request, "console/stimuli/group.html", context | _ranked(study, shown))
    return render(request, "console/stimuli/detail.html", context)


def _rated(study: Study, shown: Stimulus) -> dict[str, Any]:
    catalogue = catalogue_of(study)
    entry = catalogue.stimuli.by_name[shown.name]
    with snapshot():
        card, marks = stimulus_cards(study, [entry])[shown.name], marks_on(shown)
        failures = check_failures(study, shown) if shown.attention_check else None
    context = {
        "card": card,
        "labels": sorted(entry.labels.items()),
        "marks": marks,
        "points": marks.points[:MARKS_DRAWN],
        "failures": failures,
        "pairs": [pair for pair in catalogue.pairs.entries if shown.name in pair.stimuli],
        "groups": study.stimuli.filter(
            kind="ranking",
            name__in=[
                group.group_id
                for group in catalogue.dataset.groups
                if any(member.sample_id == shown.name for member in group.members)
            ],
        ),
    }
    if card.has_mask:
        from studyapp.console.stimuli.masks import objects_in

        try:
            context["objects"] = objects_in(study, shown)
        except InputError as error:  # the answers can be shown all the same
            context["problems"] = error.problems
    return context


def _ranked(study: Study, shown: Stimulus) -> dict[str, Any]:
    entry = catalogue_of(study).groups.by_name[shown.name]
    card = group_cards(study, [entry])[0]
    has_masks = any(member.has_mask for member in card.members)
    return {"card": card, "labels": sorted(entry.labels.items()), "has_masks": has_masks}


@study_view(get=Role.VIEWER)
def pair(request: ConsoleRequest, study: Study, number: int) -> HttpResponse:
    entries = catalogue_of(study).pairs.entries
    if not 1 <= number <= len(entries):
        raise Http404
    with snapshot():
        card = pair_cards(study, [entries[number - 1]])[0]
    context = {
        "card": card,
        "labels": sorted(card.entry.labels.items()),
        "has_masks": any(side.card.has_mask for side in card.sides),
    }
    return render(request, "console/stimuli/pair.html", context)


@study_view(get=Role.VIEWER)
def mask(request: ConsoleRequest, study: Study, pk: int, member: int) -> HttpResponse:
    """Unlike the images, which annotators may fetch, a mask gives the hypothesis away."""
    from studyapp.console.stimuli.masks import mask_picture

    shown = get_object_or_404(study.stimuli, pk=pk, kind__in=BROWSED)
    side = LARGE_MASK if "large" in request.GET else SMALL_MASK
    if shown.kind == "region":
        return _region(shown, member, request.GET.get("by"), side)
    exists = member < max(len(shown.options), 1)
    if not exists or not (picture := mask_picture(study, shown, member, side)):
        raise Http404
    return HttpResponse(picture, content_type="image/png")


def _region(shown: Stimulus, part: int, pseudonym: str | None, side: int) -> HttpResponse:
    """What one person painted, or else all who are included."""
    from studyapp.console.stimuli.regions import region_picture

    if part >= len(parts := parts_of(shown)) or not (pseudonym or "x").isalnum():
        raise Http404
    answers = counted_answers([shown.pk])
    if pseudonym:
        answers = Answer.objects.filter(
            trial__stimulus=shown, trial__annotator__pseudonym=pseudonym
        )
    picture = region_picture(shown, parts[part], answers.select_related("trial"), side)
    return HttpResponse(picture, content_type="image/png")


@study_view(get=Role.EDITOR, post=Role.EDITOR)
def retire(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    shown = get_object_or_404(study.stimuli, pk=pk)
    if shown.retired:
        messages.info(request, f"{shown} is retired already.")
        return redirect("stimulus", study.slug, pk)
    form = ReasonForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        namesake = study.stimuli.filter(name=shown.name).exclude(pk=pk).exists()
        context = {"stimulus": shown, "form": form, "namesake": namesake}
        return render(request, "console/stimuli/retire.html", context)
    sharing = retire_stimulus(study, shown.name, form.cleaned_data["reason"])
    messages.success(request, f"{shown.item or shown} is retired.")
    if sharing:
        names = ", ".join(each.name for each in sharing[:NAMES_LISTED])
        more = ", …" if len(sharing) > NAMES_LISTED else ""
        others = counted(len(sharing), "other stimulus or group", "other stimuli or groups")
        messages.warning(request, f"Its image is still shown in {others}: {names}{more}.")
    return redirect("stimulus", study.slug, pk)
