"""The pages that change a study's settings."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotation.api.presenting import practice_url
from annotation.config import StudyConfig, parse_config
from annotation.config.read import changed_config
from annotation.config.write import config_toml
from annotation.domain.configuring import configure_study, needs_rebuilding
from annotation.domain.importing import require_editable
from annotation.domain.plan import digest
from annotation.errors import InputError
from annotation.importers.materials import STUDY_FILE
from annotation.models import Study
from studyapp.console.access import ConsoleRequest, study_view
from studyapp.console.jobs import start_job
from studyapp.console.models import Role
from studyapp.console.setup import uploads
from studyapp.console.setup.forms import SettingsForm, is_frozen
from studyapp.console.setup.preview import PREVIEWS
from studyapp.console.setup.rows import PracticeRows, ProfileRows, filled
from studyapp.console.setup.sections import SECTIONS, headings_of


@study_view(get=Role.VIEWER, post=Role.EDITOR)
def settings(request: ConsoleRequest, study: Study, section: str = "wording") -> HttpResponse:
    form = _form(request, study, section)
    if form.is_valid():
        if late := form.too_late:
            news = f"The plan froze while this page was open. Not saved: {'; '.join(late)}."
            messages.warning(request, news)
            if form.config == study.config:
                return redirect(request.path)
        return _save(request, form.config)
    context = {"form": form, "section": section, "frozen": is_frozen(study)}
    return render(request, "console/setup/settings.html", context | _preview(study, section, form))


@study_view(post=Role.EDITOR)
def preview(request: ConsoleRequest, study: Study, section: str) -> HttpResponse:
    """What the form would give if it were saved."""
    form = _form(request, study, section)
    form.is_valid()
    return render(request, "console/setup/preview.html", _preview(study, section, form))


@study_view(get=Role.VIEWER, post=Role.EDITOR)
def warm_up(request: ConsoleRequest, study: Study) -> HttpResponse:
    """Profile questions and practice trials."""
    config, context = study.config, dict[str, Any]()
    data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    questions = [q.model_dump() | {"options": "\n".join(q.options)} for q in config.profile]
    profile = ProfileRows(data, files, prefix="profile", initial=questions)
    trials = [trial.model_dump() for trial in config.practice]
    rated = not config.benchmark  # as practice trials are
    practice = PracticeRows(data, files, prefix="practice", initial=trials) if rated else None
    if profile.is_valid() and (practice is None or practice.is_valid()):
        rows = {"profile": filled(profile), "practice": filled(practice) if practice else []}
        try:
            _require_current(request)
            changes = {key: [form.row() for form in forms] for key, forms in rows.items()}
            config = changed_config(config, changes, "")
            given = (form.cleaned_data for form in rows["practice"])
            images = {row["image"]: uploads.keep(row["upload"]) for row in given if row["upload"]}
            return _save(request, config, images)
        except InputError as error:
            context["problems"] = error.problems
    pictures = [practice_url(study, trial.image) for trial in study.config.practice]
    context |= {"profile": profile, "practice": practice, **_page(request)}
    context["trials"] = list(zip(practice or (), [*pictures, ""], strict=False))
    return render(request, "console/setup/warm_up.html", context)


@study_view(get=Role.VIEWER, post=Role.EDITOR)
def study_file(request: ConsoleRequest, study: Study) -> HttpResponse:
    context = {"text": config_toml(study.config), **_page(request)}
    if "download" in request.GET:
        attached = {"Content-Disposition": f'attachment; filename="{STUDY_FILE}"'}
        return HttpResponse(context["text"], "application/toml; charset=utf-8", headers=attached)
    if request.method == "POST":
        context["text"] = request.POST.get("text", "")
        try:
            _require_current(request)
            return _save(request, parse_config(context["text"].encode(), STUDY_FILE))
        except InputError as error:
            context["problems"] = error.problems
    return render(request, "console/setup/study_file.html", context)


def _form(request: ConsoleRequest, study: Study, section: str) -> SettingsForm:
    if section not in SECTIONS:
        raise Http404
    posted = request.POST if request.method == "POST" else None
    return SettingsForm(
        study, headings_of(section, study.config.benchmark), posted, request.can_edit
    )


def _preview(study: Study, section: str, form: SettingsForm) -> dict[str, Any]:
    faults = [*form.non_field_errors(), *(f"{f.label}: {e}" for f in form for e in f.errors)]
    return {
        "faults": faults,
        "preview": f"console/setup/previews/{section}.html",
        "config": form.config,
        **PREVIEWS[section](study, form.config),
    }


def _page(request: ConsoleRequest) -> dict[str, Any]:
    return {"frozen": is_frozen(request.study), "seen": digest(request.study.settings)}


def _require_current(request: ConsoleRequest) -> None:
    if request.POST.get("seen") != digest(request.study.settings):
        raise InputError(
            "Someone changed the settings while this page was open. "
            "Saving again replaces their changes with what is here."
        )


def _save(
    request: ConsoleRequest, config: StudyConfig, images: dict[str, str] | None = None
) -> HttpResponse:
    study = request.study
    if needs_rebuilding(study, config):
        require_editable(study, "its lists, practice trials and images cannot change")
        arguments = {"settings": config.model_dump_json(), "seen": digest(study.settings)}
        job = start_job("rebuild", request.user, study, images=images or {}, **arguments)
        return redirect("job", job.pk)
    changed, _ = configure_study(study, config)
    messages.success(request, "Saved." if changed else "Nothing had changed.")
    return redirect(request.path)
