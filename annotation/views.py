"""What is served beside the API: the annotator's page, the images and the health check."""

from django.core.files.storage import default_storage
from django.db import Error as DatabaseFailure
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_safe

from annotation.models import Study
from annotation.storage import copy_path

A_YEAR = 365 * 24 * 3600


@require_safe
@cache_control(no_cache=True)
def study_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    context = {
        "title": study.config.title,
        "intro_url": reverse("intro", args=[slug]),
        "sessions_url": reverse("sessions", args=[slug]),
        "session_url": reverse("session"),
    }
    return render(request, "annotator/page.html", context)


@require_safe
@cache_control(private=True, max_age=A_YEAR, immutable=True)
def image(request: HttpRequest, name: str) -> HttpResponse:
    """The name cannot be guessed, which is all the permission that is needed."""
    try:
        with default_storage.open(copy_path(name)) as file:
            return HttpResponse(file.read(), content_type="image/webp")
    except FileNotFoundError as error:
        raise Http404 from error


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        Study.objects.exists()
    except DatabaseFailure:
        detail = "The database does not answer."
        return JsonResponse({"code": "unavailable", "detail": detail}, status=503)
    return JsonResponse({"status": "ok"})
