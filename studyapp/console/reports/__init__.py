"""Keeping a study's report, and knowing whether it still describes the study."""

from studyapp.console.reports.publish import UNFINISHED, publishing, require_answers, sweep_reports
from studyapp.console.reports.standing import Standing, draft_report, live_folders, report_standing
from studyapp.console.reports.stored import FOLDER, PAGE, files_of, page_path, remove_files

__all__ = [
    "FOLDER",
    "PAGE",
    "UNFINISHED",
    "Standing",
    "draft_report",
    "files_of",
    "live_folders",
    "page_path",
    "publishing",
    "remove_files",
    "report_standing",
    "require_answers",
    "sweep_reports",
]
