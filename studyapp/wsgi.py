"""The WSGI application."""

import os
from collections.abc import Iterable
from functools import partial
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from studyapp.body_limit import receive_small_body

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyapp.settings")
_django = get_wsgi_application()

# These read the settings as they load.
from studyapp.shortcut import busy_route, respond_directly  # noqa: E402
from studyapp.turns import other_requests, written  # noqa: E402


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Some proxies strip the path prefix and some pass it on; either works."""
    path = environ.get("PATH_INFO", "")
    if f"{path}/".startswith(f"{settings.PATH_PREFIX}/"):
        environ["PATH_INFO"] = path.removeprefix(settings.PATH_PREFIX) or "/"
    # TLS ends at the proxy, which need not say so. It is believed only when it says otherwise.
    if settings.SECURE_SSL_REDIRECT and environ.get("HTTP_X_FORWARDED_PROTO") != "http":
        environ["wsgi.url_scheme"] = "https"
    # Django crashes on a parameter such as a*=UNKNOWN''x, before any of our code can refuse it.
    if "*" in environ.get("CONTENT_TYPE", ""):
        environ["CONTENT_TYPE"] = environ["CONTENT_TYPE"].partition(";")[0]
    if not receive_small_body(environ):
        return _django(environ, start_response)  # a long upload would keep others from their turn
    route = busy_route(environ["PATH_INFO"])
    if route is None:
        with other_requests:
            return _django(environ, start_response)
    if route.url_name == "image":
        with other_requests:
            response = respond_directly(environ, route)
    else:
        response = written(partial(respond_directly, environ, route), route.url_name == "answer")
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    return [response.content]
