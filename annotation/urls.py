from django.urls import path, re_path
from django.views.decorators.gzip import gzip_page

from annotation import views
from annotation.api import views as api

urlpatterns = [
    re_path(
        r"^api/v1/session/answers/(?P<position>[0-9]{1,9})$",
        api.AnswerView.as_view(),
        name="answer",
    ),
    re_path(r"^images/(?P<name>[0-9a-f]{32})\.webp$", views.image, name="image"),
    path("api/v1/session", gzip_page(api.SessionView.as_view()), name="session"),
    path("api/v1/session/profile", api.ProfileView.as_view()),
    path("api/v1/session/comment", api.CommentView.as_view()),
    path("api/v1/session/complete", api.CompleteView.as_view(), name="complete"),
    path("api/v1/session/next", gzip_page(api.NextListView.as_view())),
    path("api/v1/session/comparison", api.ComparisonView.as_view()),
    path("api/v1/studies/<slug:slug>/intro", api.IntroView.as_view(), name="intro"),
    path(
        "api/v1/studies/<slug:slug>/sessions", gzip_page(api.ArrivalView.as_view()), name="sessions"
    ),
    path("s/<slug:slug>/", views.study_page, name="study"),
    path("s/<slug:slug>/withdraw/", views.withdrawal_page, name="withdraw"),
    path("healthz", views.health),
]
