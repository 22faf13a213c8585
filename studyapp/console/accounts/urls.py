from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from studyapp.console.accounts import resets, views

urlpatterns = [
    path("", views.studies, name="studies"),
    path("login/", LoginView.as_view(template_name="console/accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<slug:token>/", views.join, name="join"),
    path("account/password/", views.password, name="password"),
    path("accounts/", resets.accounts, name="accounts"),
    path("reset/<int:account>/<slug:token>/", resets.reset_password, name="reset_password"),
    path("studies/<slug:slug>/team/", views.team, name="team"),
    path("studies/<slug:slug>/team/<int:pk>/", views.member, name="member"),
    path("studies/<slug:slug>/invitations/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("studies/<slug:slug>/log/", views.log, name="log"),
]
