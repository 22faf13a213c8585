"""The researcher's endpoints, described."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.serializers import ChoiceField

from annotation.exports.tables import TABLES
from annotation.models import Study
from studyapp.console.api import parameters, views
from studyapp.console.api.schema.parts import (
    Problem,
    flag,
    many,
    mapping,
    moment,
    number,
    operation,
    shape,
    text,
)
from studyapp.console.models import Role
from studyapp.console.results.downloads import CONTENT_TYPES

TAG = {
    "name": "Researchers",
    "description": "These need a token from the API tokens page, and obey its account’s roles.",
}

STATE = {
    "state": ChoiceField(Study.State.values),
    "simulated": flag("Whether the answers are simulated."),
}
SUMMARY = {
    "slug": text("The study’s name in addresses."),
    "title": text("As annotators see it."),
    **STATE,
    "role": ChoiceField(Role.labels, help_text="Yours."),
    "created_at": moment(),
    "opened_at": moment(allow_null=True),
}
PEOPLE = {
    "started": number("Consented and did not withdraw: the sum of the other four."),
    "included": number("Finished, and not excluded."),
    "excluded": number(),
    "active": number("Unfinished, and still holding a place."),
    "left": number("Unfinished, with a lapsed hold."),
}
Report = shape(
    "Report",
    made_at=moment(),
    simulated=flag(),
    answers=number("How many it read."),
    up_to_date=flag("False once answers, exclusions, metrics or settings have changed."),
)
Detail = shape(
    "Study",
    **SUMMARY,
    link=text("For annotators."),
    panel_link=text("The link with the panel’s placeholders."),
    fingerprint=text("Of the plan that opening froze.", allow_null=True),
    annotators_per_list=number(),
    report=Report(allow_null=True, help_text="The last analysis run in the console."),
)
Progress = shape(
    "Progress",
    **STATE,
    places=number("How many annotators are wanted in all."),
    answers=number(),
    withdrawals=number(),
    annotators=shape("People", **PEOPLE)(),
    waves=shape(
        "WaveProgress",
        number=number(),
        lists=many(number(), "Their numbers."),
        places=number(),
        filled=number(),
    )(many=True),
    lists=shape("ListProgress", number=number(), **PEOPLE)(many=True),
)
Exports = shape(
    "Exports",
    rows=mapping("The address of each table’s pages, by name.", child=text()),
    files=mapping("The address of each file, by name.", child=text()),
)
Metric = shape("Metric", name=text(), higher_is_better=flag(), scores=number("How many it has."))
Uploaded = shape(
    "UploadedMetrics",
    metrics=Metric(many=True),
    warnings=Problem(many=True, help_text="Unknown ids, gaps and columns that were left out."),
)


def _page(name: str, results: Any) -> Any:
    return shape(
        f"{name}Page",
        count=number("On all pages together."),
        next=text("The next page’s address.", allow_null=True),
        previous=text(allow_null=True),
        results=results,
    )


def _call(name: str, summary: str, body: Any, errors: dict[int, str], **more: Any) -> Any:
    replies = more.pop("replies", {200: (body, "")})
    return operation(
        name, summary, tag=TAG["name"], token="researcher", replies=replies, errors=errors, **more
    )


def _in_path(name: str, meaning: str, **options: Any) -> OpenApiParameter:
    return OpenApiParameter(name, str, OpenApiParameter.PATH, description=meaning, **options)


NO_STUDY = {404: "not_found: no such thing, or the study is not yours"}
BAD_QUERY = {400: "invalid: a parameter is out of range", **NO_STUDY}
NOT_OWNER = {403: "forbidden: panel ids are for owners", **BAD_QUERY}

DESCRIPTIONS: dict[type, dict[str, Any]] = {
    views.StudiesView: {
        "get": _call(
            "list_studies",
            "List your studies",
            _page("Study", shape("StudySummary", **SUMMARY)(many=True)),
            BAD_QUERY,
            parameters=[parameters.Paging],
        )
    },
    views.StudyView: {"get": _call("get_study", "Describe a study", Detail, NO_STUDY)},
    views.ProgressView: {
        "get": _call("get_progress", "See how far a study has come", Progress, NO_STUDY)
    },
    views.ExportsView: {"get": _call("list_exports", "List the exports", Exports, NO_STUDY)},
    views.FileView: {
        "get": _call(
            "download_export",
            "Download an export",
            None,
            NOT_OWNER,
            description="A table as of one moment, as csv, tsv, jsonl, xlsx or parquet; or "
            "bundle.zip; or, once there is a report, report.html, results.json, results.zip or "
            "dataset.zip.",
            parameters=[
                _in_path("name", "Such as ratings."),
                _in_path("extension", "Such as csv.", enum=list(CONTENT_TYPES)),
                parameters.PanelIds,
            ],
            replies={(200, "*/*"): (OpenApiTypes.BINARY, "The file")},
        )
    },
    views.RowsView: {
        "get": _call(
            "list_rows",
            "Read a table page by page",
            _page("Row", many(mapping(), "Each has the columns of the table’s CSV.")),
            NOT_OWNER,
            description="Rows can move between pages while people are answering. "
            "For a whole table as of one moment, download it.",
            parameters=[_in_path("table", "", enum=list(TABLES)), parameters.RowPaging],
        )
    },
    views.MetricsView: {
        "get": _call(
            "list_metrics",
            "List the metrics",
            _page("Metric", Metric(many=True)),
            BAD_QUERY,
            parameters=[parameters.Paging],
        ),
        "post": _call(
            "upload_metrics",
            "Upload metric scores",
            None,
            {
                400: "invalid: nothing was stored, and problems lists each fault",
                403: "forbidden: this is for editors and owners",
                413: "too_large",
                415: "unsupported_media_type: send multipart/form-data",
                **NO_STUDY,
            },
            description="Adds to each metric’s scores, and overwrites those that are repeated.",
            request=parameters.MetricUpload,
            replies={201: (Uploaded, "Stored")},
        ),
    },
}
