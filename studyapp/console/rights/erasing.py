"""Erasure, carried on to the report that the console keeps."""

from annotation.domain import panel_ids, withdrawal
from annotation.models import Study
from studyapp.console.models import Report
from studyapp.console.reports import remove_files


def erase_annotator(study: Study, pseudonym: str) -> None:
    withdrawal.erase_annotator(study, pseudonym)
    # Its row stays, from which the Results tab can tell why the report is gone.
    for report in Report.objects.filter(study=study):
        remove_files(report)


def erase_panel_ids(study: Study) -> int:
    """The report goes too, since it quotes the researchers' reasons, which may hold an id."""
    count = panel_ids.erase_panel_ids(study)
    for report in Report.objects.filter(study=study):
        remove_files(report)
        report.delete()
    return count
