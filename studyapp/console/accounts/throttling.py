"""Hooks for django-axes, which locks an account after too many wrong passwords."""

from axes.utils import reset
from django.contrib.auth.models import User
from django.http import HttpRequest


def no_address(request: HttpRequest) -> None:
    """django-axes stores whatever this returns beside each failed sign-in."""


class UnlockOnChange:
    """Lifts the lock on an account whose password is changed, by whatever way.

    It is listed among the password validators, since those are whom Django tells of a change.
    """

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return "Changing it lifts any pause on signing in."

    def password_changed(self, password: str, user: User) -> None:
        reset(username=user.username)
