from django.urls import path

from studyapp.console.analyses import views

ONE = "analyses/<int:pk>/"

urlpatterns = [
    path("analyses/", views.analyses, name="analyses"),
    path(ONE, views.analysis_page, name="analysis"),
    path(f"{ONE}columns/", views.columns, name="analysis_columns"),
    path(f"{ONE}report/", views.report, name="analysis_report"),
    path(f"{ONE}files/<str:name>", views.download, name="analysis_download"),
    path(f"{ONE}delete/", views.delete, name="delete_analysis"),
]
