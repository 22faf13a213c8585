"""Keeping a study's report, and knowing whether it still describes the study."""

from studyapp.console.reports.publish import UNFINISHED, publishing, require_answers, sweep_reports
from studyapp.console.reports.status import ReportStatus, draft_report, live_folders, report_status
from studyapp.console.reports.stored import FOLDER, PAGE, files_of, page_path, remove_files

__all__ = [
    "FOLDER",
    "PAGE",
    "UNFINISHED",
    "ReportStatus",
    "draft_report",
    "files_of",
    "live_folders",
    "page_path",
    "publishing",
    "remove_files",
    "report_status",
    "require_answers",
    "sweep_reports",
]
