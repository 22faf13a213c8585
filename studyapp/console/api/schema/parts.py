"""Shorthand for describing requests and replies."""

from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.fields import Field

AnyField = Field[Any, Any, Any, Any]


def text(meaning: str = "", **options: Any) -> AnyField:
    return serializers.CharField(help_text=meaning, **options)


def number(meaning: str = "", **options: Any) -> AnyField:
    return serializers.IntegerField(help_text=meaning, **options)


def flag(meaning: str = "", **options: Any) -> AnyField:
    return serializers.BooleanField(help_text=meaning, **options)


def moment(meaning: str = "", **options: Any) -> AnyField:
    return serializers.DateTimeField(help_text=meaning, **options)


def mapping(meaning: str = "", **options: Any) -> AnyField:
    return serializers.DictField(help_text=meaning, **options)


def many(child: AnyField, meaning: str = "", **options: Any) -> AnyField:
    return serializers.ListField(child=child, help_text=meaning, **options)


def shape(name: str, /, **fields: AnyField) -> Any:
    return type(inline_serializer(name, dict(fields)))


Problem = shape(
    "Problem",
    place=text("The file, line and column; empty when no file is at fault."),
    message=text("The cause, and the way out."),
)
Error = shape(
    "Error",
    code=text("For programs, such as not_found."),
    detail=text("For people."),
    problems=Problem(many=True, required=False, help_text="When uploaded files are at fault."),
    missing=many(number(), "With the code incomplete: the unanswered positions.", required=False),
    retry_after=number("With the code too_many: the seconds to wait.", required=False),
)


def operation(
    name: str,
    summary: str,
    *,
    tag: str,
    token: str | None,
    replies: dict[Any, tuple[Any, str]],
    errors: dict[int, str],
    **more: Any,
) -> Any:
    """`replies` maps a status to its body and meaning, and `errors` one to its codes."""
    if token:
        errors = {401: "unauthorized: the token is missing or no longer good", **errors}
    responses = {status: OpenApiResponse(*reply) for status, reply in replies.items()}
    responses |= {status: OpenApiResponse(Error, errors[status]) for status in sorted(errors)}
    auth: Any = [{token: []}] if token else []
    options = {"request": None, "description": "", **more}
    return extend_schema(
        operation_id=name, summary=summary, tags=[tag], auth=auth, responses=responses, **options
    )
