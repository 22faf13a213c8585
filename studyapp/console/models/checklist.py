from django.db import models

from annotation.models import Study


class Checklist(models.Model):
    """The simulated power that the launch checklist shows. It is no part of the plan."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    power = models.JSONField()
    design = models.CharField(max_length=64)  # a hash of what it rests on

    def __str__(self) -> str:
        return f"checklist of {self.study}"
