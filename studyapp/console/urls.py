from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from studyapp.console import views

urlpatterns = [
    path("", views.studies, name="console"),
    path("login/", LoginView.as_view(template_name="console/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("studies/<slug:slug>/<slug:name>.csv", views.table, name="table"),
    path("studies/<slug:slug>/report", views.report, name="report"),
]
