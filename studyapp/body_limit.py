"""Refusing a form that is too large before any of it is written to disk."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

STRANGERS_MB, RESEARCHERS_MB = 3, 64

V = TypeVar("V", bound=Callable[..., Any])


def takes_up_to(megabytes: int) -> Callable[[V], V]:
    """Raises a view's limit, for those who are signed in."""

    def mark(view: V) -> V:
        vars(view)["megabytes"] = megabytes
        return view

    return mark


class BodyLimitMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        length = request.headers.get("Content-Length", "")
        megabytes = int(length) / 2**20 if length.isdecimal() else 0
        # The APIs need no CSRF check, and apply their own limits.
        if megabytes <= STRANGERS_MB or getattr(view, "csrf_exempt", False):
            return None
        signed_in = request.user.is_authenticated
        limit = getattr(view, "megabytes", RESEARCHERS_MB) if signed_in else STRANGERS_MB
        if megabytes <= limit:
            return None
        return render(request, "413.html", {"limit": limit, "signed_in": signed_in}, status=413)
