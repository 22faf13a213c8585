from decimal import Decimal

from django.db import models

from annotation.models import Study


class Checklist(models.Model):
    """What the launch checklist remembers. None of it is part of the plan."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    hourly_pay = models.DecimalField(max_digits=10, decimal_places=2, default=Decimal(12))
    power = models.JSONField(null=True)
    power_design = models.CharField(max_length=64, blank=True)  # a hash of what it rests on

    def __str__(self) -> str:
        return f"checklist of {self.study}"
