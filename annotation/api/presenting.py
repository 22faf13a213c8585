"""What the browser gets. It is built up field by field, so that no label can slip through."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import nh3
from django.templatetags.static import static
from django.urls import reverse
from markdown_it import MarkdownIt

from annotation.config.wording import BUILTIN_IMAGES
from annotation.domain.comparison import Compared
from annotation.domain.pay import session_minutes
from annotation.models import Study, Trial
from annotation.panels import decline_url
from annotation.storage import PRACTICE_FOLDER, copy_name
from annotation.trials import KINDS
from annotation.trials.rating import MAX_MARKS

# An image in the wording would be a request to another host.
MARKDOWN = MarkdownIt("js-default").disable("image")


@lru_cache(maxsize=32)  # every arrival asks, and an odd text can take seconds
def safe_html(markdown: str) -> str:
    """Links open in a new tab, so that following one does not leave the study."""
    new_tab = {"a": {"target": "_blank"}}
    return nh3.clean(MARKDOWN.render(markdown), set_tag_attribute_values=new_tab)


def image_url(copy: str) -> str:
    return reverse("image", args=[copy])


def present_intro(study: Study) -> dict[str, Any]:
    config = study.config
    points = zip(config.rating_scale.points, config.scale.labels, strict=True)
    return {
        "language": config.language,
        "title": config.title,
        "contact": config.contact,
        "open": study.admits_arrivals,
        "minutes": session_minutes(study),
        "consent_html": safe_html(config.consent),
        "instructions_html": safe_html(config.instructions),
        "debrief_html": safe_html(config.debrief),
        "scale": [{"value": value, "label": label} for value, label in points],
        "marks": {"question": config.questions.marks, "limit": MAX_MARKS} if config.marks else None,
        "profile": [question.model_dump() for question in config.profile],
        "practice": [
            {
                "position": position,
                "kind": "rating",
                "question": config.questions.rating,
                "prompt": practice.prompt,
                "images": [practice_url(study, practice.image)],
                "options": [],
                "answered": False,
                "feedback": practice.feedback,
            }
            for position, practice in enumerate(config.practice, 1)
        ],
        "compare": config.compare,
        "decline_url": decline_url(study),
    }


def present_trial(study: Study, trial: Trial, answered: bool) -> dict[str, Any]:
    stimulus = trial.stimulus
    kind = KINDS[stimulus.kind]
    options = (stimulus.options[index] for index in trial.shown)
    return {
        "position": trial.position,
        "kind": kind.shown_as,
        "question": stimulus.question or kind.question(stimulus, study.config),
        "prompt": stimulus.prompt or None,
        "images": [image_url(image["copy"]) for image in stimulus.images],
        "options": [
            {"image": image_url(option["copy"])} if "copy" in option else {"text": option["text"]}
            for option in options
        ],
        # A stimulus retired in mid-session keeps its position, and needs no answer.
        "answered": answered or stimulus.retired,
        **kind.details(stimulus),
    }


def present_trials(
    study: Study, trials: Iterable[Trial], answered: set[int]
) -> list[dict[str, Any]]:
    """`answered` holds positions. A later step would give away the answer to the one before."""
    return [
        _present_locked(trial)
        if trial.stimulus.step > 1 and trial.position - 1 not in answered
        else present_trial(study, trial, trial.position in answered)
        for trial in trials
    ]


def _present_locked(trial: Trial) -> dict[str, Any]:
    locked = {"position": trial.position, "kind": trial.stimulus.kind, "locked": True}
    return locked | {"answered": True} if trial.stimulus.retired else locked


def present_comparison(compared: Compared) -> dict[str, Any]:
    return {
        "prompt": compared.stimulus.prompt,
        "image": image_url(compared.stimulus.images[0]["copy"]),
        "rating": compared.rating,
        "others": compared.others,
        "mean": round(compared.mean, 2),
    }


def practice_url(study: Study, name: str) -> str:
    if name in BUILTIN_IMAGES:
        return static(BUILTIN_IMAGES[name])
    return image_url(copy_name(study, study.files.get(name=f"{PRACTICE_FOLDER}/{name}").sha256))
