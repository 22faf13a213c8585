from django.urls import path

from studyapp.console.stimuli import details, galleries

TAB = "studies/<slug:slug>/stimuli/"

# By number, since an id may hold any character and a proxy may rewrite a path's slashes and dots.
urlpatterns = [
    path(TAB, galleries.stimuli, name="stimuli"),
    path(f"{TAB}pairs/", galleries.pairs, name="pairs"),
    path(f"{TAB}series/", galleries.series, name="series"),
    path(f"{TAB}groups/", galleries.groups, name="groups"),
    path(f"{TAB}pairs/<int:number>/", details.pair, name="pair"),
    path(f"{TAB}<int:pk>/", details.stimulus, name="stimulus"),
    path(f"{TAB}<int:pk>/masks/<int:member>/", details.mask, name="mask"),
    path(f"{TAB}<int:pk>/retire/", details.retire, name="retire"),
]
