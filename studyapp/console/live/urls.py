from django.urls import path

from studyapp.console.live import annotators, overview

STUDY = "studies/<slug:slug>/"

urlpatterns = [
    path(STUDY, overview.overview, name="overview"),
    path(f"{STUDY}figures/", overview.figures, name="figures"),
    path(f"{STUDY}free-places/", overview.free_places, name="free_places"),
    path(f"{STUDY}lists/", overview.lists, name="list_places"),
    path(f"{STUDY}annotators/", annotators.annotators, name="annotators"),
    path(f"{STUDY}annotators/comments/", annotators.comments, name="comments"),
    path(f"{STUDY}annotators/<slug:pseudonym>/", annotators.annotator, name="annotator"),
]
