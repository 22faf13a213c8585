"""The OpenAPI schema. Descriptions are laid over the views here, so serving needs none of this."""

from functools import cache
from threading import Lock
from typing import Any

from django.conf import settings
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.settings import patched_settings
from drf_spectacular.utils import extend_schema_view

from annotation import VERSION
from studyapp.console.api.schema import annotators, researchers

Endpoint = tuple[str, str, str, Any]

DESCRIPTIONS = researchers.DESCRIPTIONS | annotators.DESCRIPTIONS
TOKENS = {
    "researcher": "A token from the API tokens page. It has its account’s roles.",
    "session": "The token that starting a session returned.",
}
_settings_lock = Lock()


@cache
def openapi_schema() -> dict[str, Any]:
    schemes = {
        name: {"type": "http", "scheme": "bearer", "description": description}
        for name, description in TOKENS.items()
    }
    options = {
        "TITLE": "studyapp API",
        "VERSION": VERSION,
        "DESCRIPTION": "Follow your studies, fetch their answers and upload metric scores.",
        "SERVERS": [{"url": settings.PUBLIC_URL or "/"}],
        "TAGS": [researchers.TAG, annotators.TAG],
        "APPEND_COMPONENTS": {"securitySchemes": schemes},
        "PREPROCESSING_HOOKS": [f"{__name__}.with_descriptions"],
        "POSTPROCESSING_HOOKS": [],
        "SORT_OPERATIONS": False,
        "COMPONENT_SPLIT_REQUEST": True,
    }
    with _settings_lock, patched_settings(options):
        schema: dict[str, Any] = SchemaGenerator().get_schema(public=True)
    return schema


def with_descriptions(endpoints: list[Endpoint]) -> list[Endpoint]:
    """In the order in which they are described."""
    return [
        (path, pattern, method, _described(view, methods))
        for view, methods in DESCRIPTIONS.items()
        for path, pattern, method, callback in endpoints
        if callback.cls is view
    ]


def _described(view: type, methods: dict[str, Any]) -> Any:
    twin: Any = type(view.__name__, (view,), {})
    return extend_schema_view(**methods)(twin).as_view()
