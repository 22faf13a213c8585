"""Which study a command means."""

from argparse import ArgumentParser
from collections.abc import Callable

from annotation.errors import InputError, did_you_mean
from annotation.management.database import prepare_database
from annotation.models import Answer, Study

# The demo simulates two studies. A command that is given neither takes the first.
SECOND_EXAMPLE = "demo-systems-simulated"


def add_study_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--study", metavar="SLUG", help="needed only when the choice is unclear")


def chosen_study(slug: str | None, note: Callable[[str], None]) -> Study:
    """The named study; else the only one, the only one with real answers, or with any."""
    prepare_database()
    studies = {study.slug: study for study in Study.objects.order_by("slug")}
    if not studies:
        raise InputError(
            "There is no study here yet. Make one with `import_dataset`, try `demo`, "
            "or set STUDYAPP_HOME to the folder that holds yours."
        )
    choices = ", ".join(studies)
    if slug:
        if slug not in studies:
            hint = did_you_mean(slug, studies)
            raise InputError(f"There is no study '{slug}'.{hint} The studies are: {choices}.")
        return studies[slug]
    answered = [
        study
        for study in studies.values()
        if study.slug != SECOND_EXAMPLE
        and Answer.objects.filter(trial__annotator__study=study).exists()
    ]
    real = [study for study in answered if not study.simulated]
    for candidates in (list(studies.values()), real, answered):
        if len(candidates) == 1:
            study = candidates[0]
            note(f"Using the study '{study}'{' (simulated answers)' if study.simulated else ''}.")
            return study
    raise InputError(f"Choose a study with --study: {choices}.")
