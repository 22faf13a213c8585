from django.urls import path

from studyapp.console.rights import views

TAB = "studies/<slug:slug>/annotators/"

urlpatterns = [
    path(f"{TAB}<slug:pseudonym>/erase/", views.erase_annotator, name="erase_annotator"),
    path(f"{TAB}panel/erase-ids/", views.erase_panel_ids, name="erase_panel_ids"),
]
