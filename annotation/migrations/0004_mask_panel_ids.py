"""Masks panel ids in the texts that were stored with them."""

from typing import Any

from django.db import migrations

from annotation.identifiers import Identifiers, is_code

MARK = "[erased]"


def mask(apps: Any, schema_editor: Any) -> None:
    identities, answers, grades = (
        apps.get_model("annotation", name).objects for name in ("PanelIdentity", "Answer", "Grade")
    )
    for study in apps.get_model("annotation", "Study").objects.all():
        rows = identities.filter(annotator__study=study).exclude(
            participant_id__regex=r"^link \d+$"
        )
        ids = {
            who: names for who, *names in rows.values_list("pk", "participant_id", "submission_id")
        }
        names = [name for own in ids.values() for name in own]
        everyone, codes = Identifiers(names), Identifiers(filter(is_code, names))
        typed = answers.filter(trial__annotator__study=study, value__has_key="text")
        graded = grades.filter(answer__trial__annotator__study=study)
        for texts, field, author in (
            (study.annotators, "comment", "pk"),
            (study.annotators, "profile", "pk"),
            (typed, "value", "trial__annotator"),
            (graded, "reason", "answer__trial__annotator"),
            (study.annotators, "overrule_reason", None),
            (study.stimuli, "retired_reason", None),
            (study.events, "text", None),
        ):
            for pk, text, who in list(texts.values_list("pk", field, author or "pk")):
                own = Identifiers(ids.get(who, ())) if author else everyone
                if (new := own.replaced(codes.replaced(text, MARK), MARK)) != text:
                    texts.filter(pk=pk).update(**{field: new})
    schema_editor.connection.check_constraints()  # or PostgreSQL could alter these tables no more


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_prolific_and_access")]

    operations = [migrations.RunPython(mask)]
