from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotation.domain.totals import count_totals
from annotation.errors import InputError
from annotation.models import Study
from studyapp.console.access import (
    ConsoleRequest,
    role_in,
    signed_in,
    site_of,
    studies_of,
    study_view,
)
from studyapp.console.accounts import invitations
from studyapp.console.accounts.forms import InvitationForm, RoleForm
from studyapp.console.accounts.members import change_role
from studyapp.console.models import Role
from studyapp.overview import contents_in_words

EVENTS_A_PAGE = 100


@signed_in
def studies(request: ConsoleRequest) -> HttpResponse:
    cards = [
        {
            "study": study,
            "role": role_in(study, request.user).label,
            "contents": contents_in_words(study),
            "totals": count_totals(study),
        }
        for study in studies_of(request.user)
    ]
    return render(request, "console/accounts/studies.html", {"cards": cards})


@signed_in
def password(request: ConsoleRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed, and your other browsers signed out.")
        return redirect("studies")
    return render(request, "console/accounts/password.html", {"form": form})


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find_invitation(token)
    if invitation is None:
        return render(request, "console/accounts/spent.html", status=404)
    posted = request.method == "POST"
    form: UserCreationForm[User] = UserCreationForm(request.POST if posted else None)
    known = request.user if isinstance(request.user, User) else None
    if not (posted and (known or form.is_valid())):
        context = {"invitation": invitation, "form": form}
        return render(request, "console/accounts/join.html", context)
    user = known or form.save(commit=False)
    if not invitations.accept(invitation, user):
        return render(request, "console/accounts/spent.html", status=404)
    if not known:
        login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
    return redirect("studies")


@study_view(get=Role.VIEWER, post=Role.OWNER)
def team(request: ConsoleRequest, study: Study) -> HttpResponse:
    form = InvitationForm(request.POST if request.method == "POST" else None)
    link = None
    if form.is_valid():
        token = invitations.invite(study, by=request.user, **form.cleaned_data)
        form, link = InvitationForm(), invitations.join_link(token, site_of(request))
    context = {
        "members": study.memberships.select_related("user").order_by("-role", "user__username"),
        "invitations": invitations.pending().filter(study=study).order_by("id"),
        "roles": Role.choices,
        "form": form,
        "link": link,
    }
    return render(request, "console/accounts/team.html", context)


@study_view(post=Role.OWNER)
def member(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    membership, form = get_object_or_404(study.memberships, pk=pk), RoleForm(request.POST)
    if not form.is_valid() or not (form.cleaned_data["role"] or "remove" in request.POST):
        raise InputError("Choose one of the roles.")
    role = None if "remove" in request.POST else form.cleaned_data["role"]
    change_role(membership, role)
    ended = ""
    if role is None:
        ended = " Earlier preview links and unused invitations no longer work."
    elif role < membership.role:
        ended = " Unused invitations to a higher role no longer work."
    messages.success(request, f"The team is changed.{ended}")
    still_here = studies_of(request.user).contains(study)
    return redirect("team", study.slug) if still_here else redirect("studies")


@study_view(post=Role.OWNER)
def revoke(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    get_object_or_404(study.invitations, pk=pk).delete()
    messages.success(request, "That link no longer works.")
    return redirect("team", study.slug)


@study_view(get=Role.VIEWER)
def log(request: ConsoleRequest, study: Study) -> HttpResponse:
    page = Paginator(study.events.order_by("-id"), EVENTS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "console/accounts/log.html", {"page": page})
