from django.urls import path

from studyapp.console.setup import editing, launching, new, studies, waves

TAB = "studies/<slug:slug>/setup/"

urlpatterns = [
    path("new/", new.new_study, name="new_study"),
    path(TAB, editing.settings, name="setup"),
    path(f"{TAB}file/", editing.study_file, name="study_file"),
    path(f"{TAB}lists/", launching.list_previews, name="list_previews"),
    path(f"{TAB}lists/any/", launching.try_list, name="try_list"),
    path(f"{TAB}lists/<int:number>/", launching.try_list, name="try_list"),
    path(f"{TAB}launch/", launching.launch, name="launch"),
    path(f"{TAB}state/", launching.change_state, name="change_state"),
    path(f"{TAB}waves/", waves.waves, name="waves"),
    path(f"{TAB}manage/", studies.manage, name="manage"),
    path(f"{TAB}manage/dataset/", studies.replace_dataset, name="replace_dataset"),
    path(f"{TAB}manage/copy/", studies.copy, name="copy_study"),
    path(f"{TAB}manage/delete/", studies.delete, name="delete_study"),
    path(f"{TAB}<slug:section>/", editing.settings, name="setup"),
    path(f"{TAB}<slug:section>/preview/", editing.preview, name="setup_preview"),
]
