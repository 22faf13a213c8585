from django.urls import include, path, re_path

from annotation.api.base import no_such_route

urlpatterns = [
    path("", include("annotation.urls")),
    path("", include("studyapp.console.urls")),
    re_path(r"^api/", no_such_route),
]
