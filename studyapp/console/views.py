from tempfile import TemporaryFile

from django.conf import settings
from django.contrib.auth.decorators import user_passes_test
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from annotation.domain.locks import snapshot
from annotation.domain.totals import count_totals
from annotation.exports.tables import TABLES, export_table
from annotation.links import preview_link, study_link
from annotation.models import Study
from annotation.tables import write_csv
from studyapp.console.reports import report_page
from studyapp.overview import contents_in_words

# The report is one file, with its style and figures inside and no script.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

researchers_only = user_passes_test(lambda user: getattr(user, "is_superuser", False))


@never_cache
@researchers_only
def studies(request: HttpRequest) -> HttpResponse:
    site = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    cards = [
        {
            "study": study,
            "contents": contents_in_words(study),
            "totals": count_totals(study),
            "link": study_link(study, site),
            "preview": preview_link(study, site),
            "has_report": report_page(study).exists(),
        }
        for study in Study.objects.order_by("slug")
    ]
    return render(request, "console/studies.html", {"cards": cards, "tables": list(TABLES)})


@never_cache
@researchers_only
def table(request: HttpRequest, slug: str, name: str) -> FileResponse:
    study = get_object_or_404(Study, slug=slug)
    if name not in TABLES:
        raise Http404
    # Through a file, so that a slow download holds no transaction open.
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with snapshot():
        write_csv(file, *export_table(study, name))
    file.seek(0)
    return FileResponse(
        file, as_attachment=True, filename=f"{slug}-{name}.csv", content_type="text/csv"
    )


@never_cache
@researchers_only
def report(request: HttpRequest, slug: str) -> HttpResponse:
    page = report_page(get_object_or_404(Study, slug=slug))
    if not page.exists():
        raise Http404
    return HttpResponse(page.read_bytes(), headers={"Content-Security-Policy": REPORT_POLICY})
