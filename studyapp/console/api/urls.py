from django.urls import path

from studyapp.console.api import pages, views

STUDY = "api/v1/studies/<slug:slug>"

urlpatterns = [
    path("account/tokens/", pages.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", pages.revoke_token, name="revoke_token"),
    path("api/v1/schema", pages.SchemaView.as_view(), name="api_schema"),
    path("api/v1/docs", pages.reference, name="api_docs"),
    path("api/v1/studies", views.StudiesView.as_view(), name="api_studies"),
    path(STUDY, views.StudyView.as_view(), name="api_study"),
    path(f"{STUDY}/progress", views.ProgressView.as_view(), name="api_progress"),
    path(f"{STUDY}/exports", views.ExportsView.as_view(), name="api_exports"),
    path(f"{STUDY}/exports/<slug:table>", views.RowsView.as_view(), name="api_rows"),
    path(
        f"{STUDY}/exports/<slug:name>.<slug:extension>", views.FileView.as_view(), name="api_file"
    ),
    path(f"{STUDY}/metrics", views.MetricsView.as_view(), name="api_metrics"),
]
