from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def give_everyone_their_one_list(apps: Any, editor: Any) -> None:
    Annotator, Assignment, Trial = (
        apps.get_model("annotation", name) for name in ("Annotator", "Assignment", "Trial")
    )
    if editor.connection.vendor == "postgresql":  # or the tables could not be altered afterwards
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    people = Annotator.objects.order_by("id").values(
        "study_list_id", "started_at", "finished_at", annotator_id=models.F("id")
    )
    Assignment.objects.bulk_create((Assignment(**each) for each in people), batch_size=1000)
    own = Assignment.objects.filter(annotator=models.OuterRef("annotator")).values("id")
    Trial.objects.update(assignment=models.Subquery(own))


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(default=1)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("value", models.JSONField()),
                ("answered_at", models.DateTimeField()),
                ("rt_ms", models.PositiveBigIntegerField(null=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="annotator",
            name="annotators_at_work",
        ),
        migrations.AddField(
            model_name="annotator",
            name="qualified",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="stimulus",
            name="context",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="stimulus",
            name="own_questions",
            field=models.JSONField(default=dict),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                models.F("study"), models.F("last_seen_at"), name="annotators_by_heartbeat"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="annotator",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="annotation.annotator",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="study_list",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="annotation.studylist",
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="assignment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="trials",
                to="annotation.assignment",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="answer",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="revisions",
                to="annotation.answer",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("annotator"), models.F("number"), name="one_assignment_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("annotator"), models.F("study_list"), name="a_list_is_assigned_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                models.F("answer"), models.F("number"), name="one_revision_a_number"
            ),
        ),
        migrations.RunPython(give_everyone_their_one_list, migrations.RunPython.noop),
        migrations.AlterField(
            model_name="trial",
            name="assignment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="trials",
                to="annotation.assignment",
            ),
        ),
    ]
