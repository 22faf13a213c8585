"""What a researcher is told on opening a study."""

from collections.abc import Iterator

from annotation.config import StudyConfig
from annotation.config.presets import is_about_the_match
from annotation.config.wording import BUILTIN_IMAGES, asks_about_the_match, stock_wording
from annotation.domain.plan import planned_lists
from annotation.models import Study
from annotation.questions import ITEM
from annotation.storage import stored_dataset
from studyapp.overview import links_to_hand_out


def launch_in_lines(study: Study) -> Iterator[str]:
    from analysis.power import power_summary  # slow to load, and most actions do without

    yield f"Study '{study}' is open. Its plan is frozen under {study.fingerprint}."
    yield from (f"  {name:<11} {text}" for name, text in links_to_hand_out(study).items())
    yield f"  Code        {study.completion_code}"
    yield "The links work while `serve` runs."
    if has_power(study):
        yield ""
        yield power_summary(stored_dataset(study), planned_lists(study), study.config)


def has_power(study: Study) -> bool:
    """Power is that of verdicts on rated pairs, or of telling systems apart."""
    rated = bool(study.config.ratings) and study.stimuli.filter(kind=ITEM).exists()
    return rated or bool(study.config.comparisons)


def wording_clashes(config: StudyConfig) -> list[str]:
    """Stock wording that is about the match of image and description, beside another question."""
    settings = config.model_dump()
    stock, unnamed = stock_wording(settings), asks_about_the_match(settings)
    reworded = unnamed and config.wording.rating.split() != stock["rating"].split()
    clashes = []
    if reworded and config.instructions.split() == stock["instructions"].split():
        clashes.append(
            "The stock instructions tell people to judge how well the image matches its "
            f"description, but the question is “{config.wording.rating}”"
        )
    builtin = any(trial.image in BUILTIN_IMAGES for trial in config.practice)
    fitting = any(is_about_the_match(each.text, config.language) for each in config.listed)
    if builtin and (reworded or (config.listed and not fitting)):
        clashes.append(
            "The stock practice trials teach people to rate the match with the description, "
            "which may not be what your question asks."
        )
    return clashes


def launch_warnings(study: Study) -> list[str]:
    nobody = "Annotators have nobody to write to. `study configure --contact ADDRESS` adds someone."
    return [*wording_clashes(study.config), *([] if study.config.contact else [nobody])]
