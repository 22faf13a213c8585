from pathlib import Path

from django.conf import settings

from annotation.models import Study


def report_page(study: Study) -> Path:
    """Where the researcher's pages look for a study's report."""
    return settings.HOME / "reports" / study.slug / "report.html"
