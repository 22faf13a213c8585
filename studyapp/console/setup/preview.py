"""What stands beside each page of settings: their effect, saved or not."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from annotation.api.presenting import safe_html
from annotation.config import StudyConfig
from annotation.config.benchmark_wording import WORDING
from annotation.models import Study
from annotation.questions.rating import check_of
from studyapp.console.setup.cost import estimate_cost
from studyapp.console.setup.sections import ASKED


def _wording(study: Study, config: StudyConfig) -> dict[str, Any]:
    texts = {name: getattr(config, name) for name in ("consent", "instructions", "debrief")}
    return {
        "html": {name: safe_html(text) for name, text in texts.items()},
        "example": study.stimuli.filter(kind="rating", attention_check=False).first(),
        "asked": [
            getattr(config.wording, k)
            for k in ASKED
            if k in WORDING.get(config.benchmark or "", ())
        ],
        "scale": list(config.rating.labelled_points.items()),
    }


def _rules(study: Study, config: StudyConfig) -> dict[str, Any]:
    scale = config.rating_scale
    failing = Counter(
        tuple(point for point in scale.points if check_of(each).fails(point, scale, config.quality))
        for each in study.stimuli.filter(kind="rating", attention_check=True)
    )
    return {
        "failing": sorted(failing.items()),
        "fast_seconds": config.quality.fast_ms / 1000,
        "fast_percent": 100 * config.quality.fast_share,
        "margin": config.analysis.margin_on(scale),
        "rebuilds": config.lists != study.config.lists,
    }


def _recruiting(study: Study, config: StudyConfig) -> dict[str, Any]:
    return {"cost": estimate_cost(study, config)}


PREVIEWS: dict[str, Callable[[Study, StudyConfig], dict[str, Any]]] = {
    "wording": _wording,
    "rules": _rules,
    "recruiting": _recruiting,
}
