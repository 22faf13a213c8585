from django.conf import settings
from django.db import models

from annotation.models import Study

UNFINISHED = models.Q(state__in=["queued", "running"])


class Job(models.Model):
    """What a researcher sees of a background task."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=40)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="jobs")
    arguments = models.JSONField(default=dict)
    request_key = models.CharField(max_length=64)  # a hash of what was asked for
    task_id = models.UUIDField(null=True, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    step = models.CharField(max_length=100, blank=True)
    steps_done = models.PositiveIntegerField(default=0)
    steps_total = models.PositiveIntegerField(null=True)
    result = models.JSONField(default=dict)
    problems = models.JSONField(default=list)
    # By the database's clock, the only one that several machines share.
    queued_at = models.DateTimeField()
    alive_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "request_key", condition=UNFINISHED, name="a_job_is_queued_once"
            )
        ]

    def __str__(self) -> str:
        return f"job {self.pk} ({self.kind})"

    @property
    def ended(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)
