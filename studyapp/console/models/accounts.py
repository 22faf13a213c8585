from django.conf import settings
from django.db import models

from annotation.models import Study


class Role(models.IntegerChoices):
    """Each may do all that the one before it may."""

    VIEWER = 1, "viewer"
    EDITOR = 2, "editor"
    OWNER = 3, "owner"


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("study", "user", name="one_role_a_study")]

    def __str__(self) -> str:
        return f"{self.user}, {self.get_role_display()} of {self.study}"


class Invitation(models.Model):
    """A link that works once. Without a study, it makes the server's first account."""

    token_hash = models.CharField(max_length=64, unique=True)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    note = models.CharField(max_length=100, blank=True)  # who it is meant for
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation {self.pk}"
