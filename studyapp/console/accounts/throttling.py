from django.http import HttpRequest


def no_address(request: HttpRequest) -> None:
    """django-axes stores whatever this returns beside each failed sign-in."""
