"""What the Panel tab's views share: whose token they use, and how they report back."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages

from annotation.domain.prolific.tokens import prolific_for
from annotation.errors import MAX_SHOWN, InputError
from annotation.panels.prolific_api import Prolific
from studyapp.console.access import ConsoleRequest
from studyapp.console.templatetags.console import without_flags


def prolific_of(request: ConsoleRequest) -> Prolific:
    return prolific_for(request.study, request.user.is_superuser)


@contextmanager
def told_on_next_page(request: ConsoleRequest) -> Iterator[None]:
    """For a redirect: a page that answered the POST itself would offer to send it again."""
    try:
        yield
    except InputError as error:
        messages.error(request, without_flags(error))


@contextmanager
def told_in(form: forms.Form, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in error.problems[:MAX_SHOWN]:
            form.add_error(field, without_flags(problem))
