from django.db import models
from django.utils import timezone

from annotation.actor import current_actor
from annotation.models import Study


class Report(models.Model):
    """A study's latest analysis, and enough about what it read to tell when it is out of date."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    folder = models.CharField(max_length=100)
    made_at = models.DateTimeField(default=timezone.now)
    made_by = models.CharField(max_length=150, default=current_actor)
    simulated = models.BooleanField()
    answers = models.PositiveIntegerField()
    finished = models.PositiveIntegerField()
    annotators = models.PositiveIntegerField()
    last_annotator = models.PositiveBigIntegerField()
    digests = models.JSONField()  # of everything else that the results depend on

    def __str__(self) -> str:
        return f"report on {self.study}"
