"""A short way for the annotators' API, which needs no cookie, account, form or static file."""

from collections.abc import Callable

from csp.utils import build_policy
from django.http import HttpRequest, HttpResponseBase
from django.middleware.security import SecurityMiddleware
from django.urls import resolve

from studyapp.turns import ANSWER, ENTRY_OR_EXIT


class ShortcutMiddleware:
    """The other middleware would be a tenth of an answer's cost."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.long_way, self.short_way = get_response, SecurityMiddleware(_call_view)
        self.policy = build_policy()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        path = request.path_info
        is_busiest = ANSWER.fullmatch(path) or ENTRY_OR_EXIT.fullmatch(path)
        if not is_busiest or not request.META.get("CONTENT_LENGTH"):
            return self.long_way(request)
        request.get_host()  # refuses a host that is not ours
        response = self.short_way(request)
        assert isinstance(response, HttpResponseBase)
        response["Content-Security-Policy"] = self.policy
        return response


def _call_view(request: HttpRequest) -> HttpResponseBase:
    view, arguments, named = resolve(request.path_info)
    response: HttpResponseBase = view(request, *arguments, **named).render()
    return response
