from typing import Any

from django.db import migrations, models


def note_last_answers(apps: Any, editor: Any) -> None:
    Annotator, Answer = (apps.get_model("annotation", name) for name in ("Annotator", "Answer"))
    own = Answer.objects.filter(trial__annotator=models.OuterRef("pk")).order_by("-answered_at")
    Annotator.objects.update(last_answer_at=models.Subquery(own.values("answered_at")[:1]))
    exclude_those_who_saw_no_image(apps)
    editor.connection.check_constraints()  # or PostgreSQL could alter these tables no more


def exclude_those_who_saw_no_image(apps: Any) -> None:
    """Format 1 let them fill a place."""
    Annotator, Answer = (apps.get_model("annotation", name) for name in ("Annotator", "Answer"))
    shown = Answer.objects.filter(trial__stimulus__retired_reason="").exclude(
        trial__stimulus__kind="instructed"
    )
    skippers = shown.filter(skipped=True).values("trial__annotator")
    for person in Annotator.objects.filter(pk__in=skippers, finished_at__isnull=False):
        own = shown.filter(trial__annotator=person)
        if not own.filter(skipped=False).exists():
            flags = [*person.flags, f"{own.count()} of {own.count()} images did not load"]
            Annotator.objects.filter(pk=person.pk).update(flags=flags, excluded_by_rules=True)
            counted = person.study_list.annotators.filter(excluded=False, finished_at__isnull=False)
            person.study_list.included = counted.count()
            person.study_list.save(update_fields=["included"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_waves"),
    ]

    operations = [
        migrations.AddField(
            model_name="annotator",
            name="last_answer_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="annotator",
            name="released",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(note_last_answers, migrations.RunPython.noop),
    ]
