from django.db import models

from annotation.models.study import Study


class Predictions(models.Model):
    """One model's answers to a benchmark's questions."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="predictions")
    name = models.CharField(max_length=200)
    answers = models.JSONField()  # by the question's id; their shape belongs to the benchmark

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("study", "name", name="one_model_a_name")]

    def __str__(self) -> str:
        return self.name
