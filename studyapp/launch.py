"""What a researcher is told on opening a study."""

from collections.abc import Iterator

from annotation.domain.plan import planned_lists
from annotation.models import Study
from annotation.storage import stored_dataset
from studyapp.overview import links_to_hand_out


def launch_in_lines(study: Study) -> Iterator[str]:
    from analysis.power import power_summary  # slow to load, and most actions do without

    yield f"Study '{study}' is open. Its plan is frozen under {study.fingerprint}."
    yield from (f"  {name:<11} {text}" for name, text in links_to_hand_out(study).items())
    yield f"  Code        {study.completion_code}"
    yield "The links work while `serve` runs."
    if not study.config.benchmark:  # the power is that of verdicts on pairs
        yield ""
        yield power_summary(stored_dataset(study), planned_lists(study), study.config)


def launch_warnings(study: Study) -> list[str]:
    if study.config.contact:
        return []
    return ["Annotators have nobody to write to. `study configure --contact ADDRESS` adds someone."]
