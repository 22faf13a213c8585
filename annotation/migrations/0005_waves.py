from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def give_each_study_its_first_wave(apps: Any, editor: Any) -> None:
    """Its design needs the originals, which may be missing, so `recover_designs` adds it."""
    Study, Wave = (apps.get_model("annotation", name) for name in ("Study", "Wave"))
    if editor.connection.vendor == "postgresql":  # or the tables could not be altered afterwards
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for study in Study.objects.order_by("id"):
        wave = Wave.objects.create(
            study=study, plan=study.plan, fingerprint=study.fingerprint, opened_at=study.opened_at
        )
        study.lists.update(wave=wave)


def wave_of_a_list(null: bool) -> Any:
    return models.ForeignKey(
        null=null,
        on_delete=django.db.models.deletion.CASCADE,
        related_name="lists",
        to="annotation.wave",
    )


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_mask_panel_ids")]

    operations = [
        migrations.CreateModel(
            name="Wave",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(default=1)),
                ("design", models.TextField(blank=True)),
                ("source_digest", models.CharField(blank=True, max_length=64)),
                ("plan", models.JSONField(null=True)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("opened_at", models.DateTimeField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waves",
                        to="annotation.study",
                    ),
                ),
            ],
            options={"ordering": ["number"]},
        ),
        migrations.AddConstraint(
            model_name="wave",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("number"), name="one_wave_a_number"
            ),
        ),
        migrations.AddField(model_name="studylist", name="wave", field=wave_of_a_list(null=True)),
        migrations.RunPython(give_each_study_its_first_wave, migrations.RunPython.noop),
        migrations.AlterField(
            model_name="studylist", name="wave", field=wave_of_a_list(null=False)
        ),
    ]
