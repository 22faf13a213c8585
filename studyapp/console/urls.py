from django.urls import include, path

PARTS = (
    "accounts",
    "setup",
    "live",
    "stimuli",
    "results",
    "panel",
    "rights",
    "api",
    "jobs",
    "analyses",
)

urlpatterns = [path("", include(f"studyapp.console.{part}.urls")) for part in PARTS]
