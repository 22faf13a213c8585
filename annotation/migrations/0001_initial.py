import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models

import annotation.actor


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Annotator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pseudonym", models.CharField(max_length=20)),
                ("resume_hash", models.CharField(blank=True, max_length=64)),
                ("panel", models.CharField(blank=True, max_length=20)),
                ("panel_hash", models.CharField(blank=True, max_length=64)),
                ("panel_status", models.CharField(blank=True, max_length=40)),
                ("simulated_kind", models.CharField(blank=True, max_length=20)),
                ("started_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("completion_code", models.CharField(blank=True, max_length=64)),
                ("redirect_url", models.TextField(blank=True)),
                ("profile", models.JSONField(null=True)),
                ("comment", models.TextField(blank=True)),
                ("flags", models.JSONField(default=list)),
                ("failed_checks", models.PositiveIntegerField(default=0)),
                ("failed_instructed_checks", models.PositiveIntegerField(default=0)),
                ("excluded_by_rules", models.BooleanField(default=False)),
                ("overrule", models.BooleanField(null=True)),
                ("overrule_reason", models.TextField(blank=True)),
                (
                    "excluded",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.comparison.Coalesce(
                            "overrule",
                            models.Case(
                                models.When(
                                    models.Q(
                                        ("finished_at__isnull", False), ("panel_status", "RETURNED")
                                    ),
                                    then=True,
                                ),
                                default="excluded_by_rules",
                            ),
                        ),
                        output_field=models.BooleanField(),
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("shown", models.JSONField(default=list)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="annotation.annotator",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("quoted", "Quoted"),
                            ("dropped", "Dropped"),
                            ("sent", "Sent"),
                            ("unknown", "Unknown"),
                            ("paid", "Paid"),
                            ("unpaid", "Unpaid"),
                        ],
                        default="quoted",
                        max_length=10,
                    ),
                ),
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("people", models.PositiveIntegerField()),
                ("skipped", models.PositiveIntegerField(default=0)),
                ("left_over", models.PositiveIntegerField(default=0)),
                ("cents", models.PositiveBigIntegerField()),
                ("total_cents", models.PositiveBigIntegerField(default=0)),
                ("currency", models.CharField(max_length=3)),
                ("quoted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Metric",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("higher_is_better", models.BooleanField(default=True)),
                ("origin", models.JSONField(null=True)),
                ("rankings", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("settings", models.TextField()),
                ("key", models.CharField(max_length=64)),
                ("generated_code", models.CharField(max_length=16)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("dataset_digest", models.CharField(max_length=64)),
                ("dataset_source", models.TextField(blank=True)),
                ("supplied_lists", models.CharField(default="use", max_length=10)),
                ("import_digest", models.CharField(max_length=64)),
                ("warnings", models.JSONField(default=list)),
                ("plan", models.JSONField(null=True)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("opened_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="PersonalLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(blank=True, max_length=200)),
                ("key", models.CharField(max_length=32, unique=True)),
                ("revoked", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Predictions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("answers", models.JSONField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("name", models.CharField(max_length=200)),
                ("item", models.CharField(blank=True, max_length=200)),
                ("step", models.PositiveSmallIntegerField(default=1)),
                ("prompt", models.TextField(blank=True)),
                ("question", models.TextField(blank=True)),
                ("images", models.JSONField(default=list)),
                ("options", models.JSONField(default=list)),
                ("right_answer", models.JSONField(null=True)),
                ("attention_check", models.BooleanField(default=False)),
                ("hypothetical_score", models.FloatField(null=True)),
                ("labels", models.JSONField(default=dict)),
                ("retired_reason", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("sha256", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="StudyList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("retired", models.BooleanField(default=False)),
                ("included", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_session", models.BooleanField(default=False)),
                ("submission_id", models.CharField(max_length=200)),
                ("participant_id", models.CharField(db_index=True, max_length=200)),
                ("status", models.CharField(max_length=40)),
                ("bonus_cents", models.PositiveIntegerField(default=0)),
                ("approval_sent_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("keyed_hash", models.CharField(blank=True, db_index=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Demographics",
            fields=[
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="annotation.annotator",
                    ),
                ),
                ("traits", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="PanelIdentity",
            fields=[
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="annotation.annotator",
                    ),
                ),
                ("participant_id", models.CharField(max_length=200)),
                ("submission_id", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "trial",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="answer",
                        serialize=False,
                        to="annotation.trial",
                    ),
                ),
                ("value", models.JSONField()),
                ("answered_at", models.DateTimeField()),
                ("rt_ms", models.PositiveBigIntegerField(null=True)),
                ("first_choice_ms", models.PositiveBigIntegerField(null=True)),
                ("changes", models.PositiveBigIntegerField(null=True)),
                ("hidden_ms", models.PositiveBigIntegerField(null=True)),
                (
                    "skipped",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.ExpressionWrapper(
                            models.Q(("value__has_key", "skipped")), models.BooleanField()
                        ),
                        output_field=models.BooleanField(),
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BonusShare",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cents", models.PositiveIntegerField()),
                ("earlier_cents", models.PositiveIntegerField()),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonus_shares",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "bonus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="annotation.bonus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(default=annotation.actor.current_actor, max_length=150)),
                ("action", models.CharField(max_length=30)),
                ("text", models.TextField()),
                ("departure", models.BooleanField(default=False)),
                (
                    "annotator",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.annotator",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="MetricScore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sample_id", models.CharField(blank=True, max_length=200)),
                ("image_id", models.TextField()),
                ("prompt", models.TextField()),
                ("score", models.FloatField()),
                (
                    "metric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="annotation.metric",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PanelStudy",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="panel_study",
                        serialize=False,
                        to="annotation.study",
                    ),
                ),
                ("remote_id", models.CharField(max_length=64)),
                ("status", models.CharField(max_length=40)),
                ("places", models.PositiveIntegerField()),
                ("minutes", models.PositiveIntegerField()),
                ("reward_cents", models.PositiveIntegerField()),
                ("total_cents", models.PositiveBigIntegerField(null=True)),
                ("currency", models.CharField(max_length=3)),
                ("codes", models.JSONField(default=dict)),
                ("server_token", models.BooleanField(default=False)),
                ("ids_erased", models.BooleanField(default=False)),
                ("synced_at", models.DateTimeField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("sync_problem", models.TextField(blank=True)),
                ("unlisted", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="PanelToken",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="annotation.study",
                    ),
                ),
                ("secret", models.CharField(max_length=500)),
            ],
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("fingerprint", ""), ("opened_at", None), ("state", "draft")),
                    models.Q(
                        models.Q(("state", "draft"), _negated=True),
                        ("opened_at__isnull", False),
                        models.Q(("fingerprint", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="only_a_draft_is_unfrozen",
            ),
        ),
        migrations.AddField(
            model_name="metric",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="metrics",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="events",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="bonus",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="bonuses",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="annotator",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="annotators",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="personallink",
            name="annotator",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="annotation.annotator",
            ),
        ),
        migrations.AddField(
            model_name="personallink",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="personal_links",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="predictions",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="predictions",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="stimulus",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="trials",
                to="annotation.stimulus",
            ),
        ),
        migrations.AddField(
            model_name="stimulus",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="stimuli",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="storedfile",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="files",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="studylist",
            name="stimuli",
            field=models.ManyToManyField(related_name="lists", to="annotation.stimulus"),
        ),
        migrations.AddField(
            model_name="studylist",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="lists",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="annotator",
            name="study_list",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="annotators",
                to="annotation.studylist",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="annotator",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="annotation.annotator",
            ),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="withdrawals",
                to="annotation.study",
            ),
        ),
        migrations.CreateModel(
            name="Grade",
            fields=[
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="grade",
                        serialize=False,
                        to="annotation.answer",
                    ),
                ),
                ("correct", models.BooleanField()),
                ("reason", models.TextField(blank=True)),
                ("failure", models.CharField(blank=True, max_length=20)),
                ("judged_with", models.JSONField()),
            ],
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                models.F("trial"), condition=models.Q(("skipped", True)), name="skips"
            ),
        ),
        migrations.AddConstraint(
            model_name="bonusshare",
            constraint=models.UniqueConstraint(
                models.F("bonus"), models.F("annotator"), name="one_share_a_person"
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="panel_study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="annotation.panelstudy",
            ),
        ),
        migrations.AddConstraint(
            model_name="metric",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_metric_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="bonus",
            constraint=models.UniqueConstraint(
                models.F("study"),
                condition=models.Q(("state__in", ["sent", "unknown"])),
                name="one_bonus_in_doubt",
            ),
        ),
        migrations.AddConstraint(
            model_name="personallink",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("number"), name="one_link_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="predictions",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_model_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                models.F("annotator"), models.F("position"), name="one_trial_a_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                models.F("annotator"), models.F("stimulus"), name="a_stimulus_is_shown_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("position__gte", 1)), name="positions_start_at_one"
            ),
        ),
        migrations.AddConstraint(
            model_name="stimulus",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("kind"), models.F("name"), name="one_stimulus_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="stimulus",
            constraint=models.CheckConstraint(
                condition=models.Q(("name", ""), _negated=True), name="stimulus_has_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedfile",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_file_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="studylist",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("number"), name="one_list_a_number"
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                models.F("study"), models.F("panel_hash"), name="annotators_by_panel_id"
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                models.F("study"), models.F("resume_hash"), name="annotators_by_key"
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                models.F("study_list"),
                models.F("excluded"),
                models.F("finished_at"),
                name="annotators_by_standing",
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                models.F("study"),
                models.F("last_seen_at"),
                condition=models.Q(("finished_at", None)),
                name="annotators_at_work",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("pseudonym"), name="one_annotator_a_pseudonym"
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("panel_hash"),
                condition=models.Q(("panel_hash", ""), _negated=True),
                name="one_annotator_a_panel_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("resume_hash"),
                condition=models.Q(("resume_hash", ""), _negated=True),
                name="one_annotator_a_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("overrule", None),
                    models.Q(("overrule_reason", ""), _negated=True),
                    _connector="OR",
                ),
                name="an_overruling_has_a_reason",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("completion_code", ""), ("finished_at", None)),
                    models.Q(
                        ("finished_at__isnull", False),
                        models.Q(("completion_code", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="only_the_finished_have_a_code",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                models.F("panel_study"), models.F("submission_id"), name="one_row_a_submission"
            ),
        ),
    ]
