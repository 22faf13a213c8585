from typing import Any

from django.db import migrations, models


def note_last_answers(apps: Any, editor: Any) -> None:
    Annotator, Answer = (apps.get_model("annotation", name) for name in ("Annotator", "Answer"))
    own = Answer.objects.filter(trial__annotator=models.OuterRef("pk")).order_by("-answered_at")
    Annotator.objects.update(last_answer_at=models.Subquery(own.values("answered_at")[:1]))
    editor.connection.check_constraints()  # or PostgreSQL could alter this table no more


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
