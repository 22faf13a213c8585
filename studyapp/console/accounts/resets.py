"""Links with which someone sets a forgotten password. Setting it ends all such links."""

from django.contrib import messages
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator as tokens
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from studyapp.console.access import ConsoleRequest, signed_in, site_of


@signed_in
@require_http_methods(["GET", "HEAD", "POST"])
def accounts(request: ConsoleRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    people = User.objects.filter(is_active=True).order_by("username")
    context: dict[str, object] = {"people": people}
    if request.method == "POST":
        user = get_object_or_404(people, username=request.POST.get("username", ""))
        link = f"{site_of(request)}/reset/{user.pk}/{tokens.make_token(user)}/"
        context |= {"link": link, "forgetful": user}
    return render(request, "console/accounts/accounts.html", context)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def reset_password(request: HttpRequest, account: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=account, is_active=True).first()
    if user is None or not tokens.check_token(user, token):
        return render(request, "console/accounts/spent.html", {"reset": True}, status=404)
    form = SetPasswordForm(user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "console/accounts/reset.html", {"form": form, "forgetful": user})
    form.save()
    messages.success(request, "Your password is changed. Sign in with it.")
    return redirect("login")
