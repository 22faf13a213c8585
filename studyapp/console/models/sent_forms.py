from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """A form that arrived lately, so that a repeat of it gets the same reply and does nothing."""

    key = models.CharField(max_length=64, primary_key=True)  # a hash of all that was sent
    page = models.CharField(max_length=64)  # a hash of the token of the page that it was on
    reply = models.TextField(blank=True)  # encrypted; empty while the view runs
    sent_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"form sent at {self.sent_at}"
