from secrets import token_hex

from django.conf import settings
from django.db import models
from django.utils import timezone

from studyapp.console.models.jobs import Job


def new_folder() -> str:
    return token_hex(16)


class Analysis(models.Model):
    """An uploaded table of ratings or votes, how to read it, and its report."""

    class Kind(models.TextChoices):
        RATINGS = "ratings", "Ratings on a scale"
        VOTES = "votes", "Votes between two systems"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="analyses")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)  # the file's
    folder = models.CharField(max_length=32, unique=True, default=new_folder)
    uploaded_at = models.DateTimeField(default=timezone.now)
    preview = models.JSONField(default=dict)  # its first rows, its columns, and their likely roles
    choices = models.JSONField(default=dict)  # the form of columns, as it was last sent
    faults = models.JSONField(default=list)  # [field, message] for each problem with those
    report = models.JSONField(default=dict)  # its folder, findings, warnings, what was understood

    class Meta:
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return self.name

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(user=self.user_id, arguments__folder=self.folder).order_by("pk")
