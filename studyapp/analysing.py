"""The console's analysis. It lies outside the console, which must not load these libraries."""

from typing import Any

from django.urls import reverse

from analysis.inputs import load_bundle
from analysis.pipeline import run_analysis
from annotation.domain.locks import snapshot
from annotation.exports.bundle import bundle_files
from annotation.models import Study
from annotation.progress import with_progress
from studyapp.console import reports
from studyapp.console.models import Job


def make_report(study: Study) -> list[str]:
    """Returns warnings."""
    for _ in with_progress([study], "Reading the answers"):
        with snapshot():
            reports.require_answers(study)
            files, report = bundle_files(study, for_analysis=True), reports.draft_report(study)
        data = load_bundle(files)
    with reports.publishing(report) as folder:
        run_analysis(data, folder)
    return [str(warning) for warning in data.provenance.warnings]


def run(job: Job) -> dict[str, Any]:
    assert job.study
    return {
        "warnings": make_report(job.study),
        "url": reverse("results", args=[job.study.slug]),
        "message": "The report is ready.",
    }
