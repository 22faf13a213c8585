from django.db import models
from django.db.models import Q

from annotation.models.study import Study, Wave


class StoredFile(models.Model):
    """An original of the import, under its name in the bundle: dataset/… or practice/…."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="files")
    name = models.TextField()
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint("study", "name", name="one_file_a_name")]

    def __str__(self) -> str:
        return self.name


class Stimulus(models.Model):
    """What one screen shows. Its kind decides which of the study's questions are asked."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=200)  # its sample_id or group_id
    # A benchmark's question is stored as a stimulus for each step, which share its id.
    item = models.CharField(max_length=200, blank=True)
    step = models.PositiveSmallIntegerField(default=1)
    prompt = models.TextField(blank=True)
    question = models.TextField(blank=True)  # the study's wording for its kind when empty
    # [{"image_id", "copy"}], where `copy` names the WebP that annotators get.
    images = models.JSONField(default=list)
    # [{"name", "copy"} or {"name", "text"}], in the dataset's order.
    options = models.JSONField(default=list)
    # [{"name", "copy"}]: the images shown beside it, each named after its column of the dataset.
    context = models.JSONField(default=list)
    # By listed question, its rows about this stimulus: [{"id", "text", "options", "answer"}].
    own_questions = models.JSONField(default=dict)
    right_answer = models.JSONField(null=True)
    attention_check = models.BooleanField(default=False)
    hypothetical_score = models.FloatField(null=True)
    labels = models.JSONField(default=dict)
    retired_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint("study", "kind", "name", name="one_stimulus_a_name"),
            models.CheckConstraint(name="stimulus_has_a_name", condition=~Q(name="")),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def retired(self) -> bool:
        return bool(self.retired_reason)


class ListManager(models.Manager["StudyList"]):
    dealt = False

    def get_queryset(self) -> models.QuerySet["StudyList"]:
        return super().get_queryset().filter(stage__isnull=not self.dealt)


class DealtListManager(ListManager):
    dealt = True


class StudyList(models.Model):
    """The stimuli that one annotator is shown."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="lists")
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="lists")
    number = models.PositiveIntegerField()
    stimuli = models.ManyToManyField(Stimulus, related_name="lists")
    retired = models.BooleanField(default=False)  # nothing but checks is left in it
    # Its finished annotators who are not excluded, so that an arrival need not count them. Only
    # the choice of list reads this. Whatever changes that number calls `sql.recount_included`.
    included = models.PositiveIntegerField(default=0)
    # Of a personal list, which is dealt while the study runs. See `assignment/stages.py`.
    stage = models.PositiveIntegerField(null=True)

    objects = ListManager()  # the planned lists, which are all that `study.lists` has
    dealt = DealtListManager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("study", "number", name="one_list_a_number")]

    def __str__(self) -> str:
        return f"list {self.number}"
