"""Static files, with script and style compressed as they are served: there is no build step."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.gzip import gzip_page
from whitenoise.middleware import WhiteNoiseMiddleware


class StaticFilesMiddleware(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponseBase:
        # Compressing weakens the ETag, and WhiteNoise compares it as text.
        if tag := request.META.get("HTTP_IF_NONE_MATCH"):
            request.META["HTTP_IF_NONE_MATCH"] = tag.removeprefix("W/")
        response = WhiteNoiseMiddleware.serve(static_file, request)
        if response.status_code != 200 or not response.file_to_stream:
            return response
        if not request.path.endswith((".js", ".css")):
            return response
        with response.file_to_stream as file:
            whole = HttpResponse(file.read(), headers=response.headers)
        return gzip_page(lambda request: whole)(request)
