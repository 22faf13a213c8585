"""The bundled study, and a twin of it that simulated annotators have answered."""

import secrets
from collections.abc import Iterator
from random import Random

from django.conf import settings
from django.contrib.auth.models import User

from annotation.datasets.model import Dataset
from annotation.domain.importing import import_study
from annotation.domain.life_cycle import open_study
from annotation.domain.metrics import store_scores
from annotation.exports.bundle import bundle_files
from annotation.files import open_files
from annotation.materials import gather_materials
from annotation.models import Study
from annotation.scores import Score, dataset_targets
from annotation.simulation.run import simulate
from annotation.storage import stored_dataset
from studyapp.console.reports import report_page

LIVE, SIMULATED = "demo", "demo-simulated"
USERNAME = "demo"
# Noise in rating points, and whether it is blind to content that the prompt leaves out.
SIMULATED_METRICS = {
    "simulated_strict": (0.5, False),
    "simulated_lenient": (0.5, True),
    "simulated_noisy": (1.8, False),
}


def bundled_study(slug: str) -> Study:
    """Imported and opened the first time; after that left as it is, with its answers."""
    if study := Study.objects.filter(slug=slug).first():
        return study
    materials = gather_materials(open_files(settings.BUNDLED / "fixtures" / "demo"))
    study = import_study(slug, materials).study
    open_study(study)
    return study


def simulate_and_analyze(study: Study) -> None:
    from analysis.inputs import load_bundle
    from analysis.pipeline import run_analysis

    simulate(study)
    store_scores(study, _simulated_scores(stored_dataset(study)))
    run_analysis(load_bundle(bundle_files(study)), report_page(study).parent)


def _simulated_scores(dataset: Dataset) -> Iterator[Score]:
    for name, (noise, lenient) in SIMULATED_METRICS.items():
        random = Random(name)
        for target in dataset_targets(dataset):
            stimulus = dataset.by_id.get(target.sample_id or "")
            truth = (stimulus and stimulus.hypothetical_score) or 4
            if lenient and stimulus and stimulus.labels.get("relation") == "addition":
                truth = 5
            yield Score(name, round(random.gauss(truth, noise) / 5, 4), *target)


def new_login() -> tuple[str, str]:
    """A fresh password each time, since it is shown once and kept only as a hash."""
    password = secrets.token_hex(8)
    user, _ = User.objects.get_or_create(username=USERNAME, defaults={"is_superuser": True})
    user.set_password(password)
    user.save()
    return USERNAME, password
