"""What Prolific's replies tell, encrypted tokens, and preview links that can be ended."""

from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce

from annotation.encryption import fernet
from annotation.models.study import new_preview_key

TURNED_AWAY = ["RETURNED", "REJECTED", "SCREENED OUT"]


def encrypt_tokens(apps: Any, schema_editor: Any) -> None:
    for token in apps.get_model("annotation", "PanelToken").objects.all():
        token.ciphertext = fernet(settings.TOKEN_KEY()).encrypt(token.ciphertext.encode()).decode()
        token.save()


def end_unsafe_previews(apps: Any, schema_editor: Any) -> None:
    """An empty key keeps a study's links. They end if a stranger to it may hold one.

    That is a removed member, or someone from an earlier study of its name, which left a gap in ids.
    """
    for count, study in enumerate(apps.get_model("annotation", "Study").objects.order_by("pk"), 1):
        removals = study.events.filter(action="role", text__endswith=" was removed.")
        study.preview_key = new_preview_key() if study.pk != count or removals.exists() else ""
        study.save(update_fields=["preview_key"])


def recount(apps: Any, schema_editor: Any) -> None:
    """From what was last heard, until the next sync, which is made due."""
    paid = ["AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED"]
    for linked in apps.get_model("annotation", "PanelStudy").objects.all():
        unlisted = 0 if linked.ids_erased else linked.unlisted
        linked.places_used = (
            linked.study.annotators.filter(panel_status__in=paid).count() + unlisted
        )
        linked.tried_at = None
        linked.save()
    apps.get_model("annotation", "Submission").objects.filter(bonus_cents=0).update(
        bonus_cents=None
    )
    for each in apps.get_model("annotation", "StudyList").objects.all():
        finished = each.assignments.exclude(finished_at=None)
        each.included = finished.filter(annotator__excluded=False).count()
        each.save(update_fields=["included"])
    schema_editor.connection.check_constraints()  # or PostgreSQL could alter these tables no more


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_assignments")]

    operations = [
        migrations.RenameField("paneltoken", "secret", "ciphertext"),
        migrations.AlterField("paneltoken", "ciphertext", models.TextField()),
        migrations.AddField(
            "study",
            "preview_key",
            models.CharField(blank=True, default=new_preview_key, max_length=32),
        ),
        migrations.AddField("panelstudy", "fee", models.FloatField(null=True)),
        migrations.AddField("panelstudy", "places_used", models.PositiveIntegerField(default=0)),
        migrations.AddField("panelstudy", "signed_links", models.BooleanField(default=False)),
        migrations.AlterField("panelstudy", "minutes", models.FloatField()),
        migrations.AddField("submission", "return_requested", models.BooleanField(default=False)),
        migrations.AlterField("submission", "bonus_cents", models.PositiveIntegerField(null=True)),
        # A generated column cannot be altered in place.
        migrations.RemoveIndex("annotator", "annotators_by_standing"),
        migrations.RemoveField("annotator", "excluded"),
        migrations.AddField(
            "annotator",
            "excluded",
            models.GeneratedField(
                db_persist=True,
                expression=Coalesce(
                    "overrule",
                    Case(
                        When(Q(panel_status__in=TURNED_AWAY, finished_at__isnull=False), then=True),
                        default="excluded_by_rules",
                    ),
                ),
                output_field=models.BooleanField(),
            ),
        ),
        migrations.AddIndex(
            "annotator",
            models.Index("study_list", "excluded", "finished_at", name="annotators_by_standing"),
        ),
        migrations.RunPython(encrypt_tokens),
        migrations.RunPython(end_unsafe_previews),
        migrations.RunPython(recount),
    ]
