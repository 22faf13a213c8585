from django.urls import path

from studyapp.console.results import models, views

TAB = "studies/<slug:slug>/results/"

urlpatterns = [
    path(TAB, views.results, name="results"),
    path(f"{TAB}analyse/", views.analyse, name="analyse"),
    path(f"{TAB}report/", views.report, name="report"),
    path(f"{TAB}files/<str:name>", views.download, name="download"),
    path(f"{TAB}with-panel-ids/", views.download_with_panel_ids, name="download_with_panel_ids"),
    path(f"{TAB}metrics/", views.upload_metrics, name="upload_metrics"),
    path(f"{TAB}metrics/<int:pk>/direction/", views.metric_direction, name="metric_direction"),
    path(f"{TAB}metrics/<int:pk>/remove/", views.remove_metric, name="remove_metric"),
    path(f"{TAB}models/", models.upload_predictions, name="upload_predictions"),
    path(f"{TAB}models/<int:pk>/remove/", models.remove_model, name="remove_model"),
]
