"""What a researcher is told on opening a study."""

from collections.abc import Iterator

from annotation.domain.plan import planned_lists
from annotation.links import panel_link, site_address, study_link
from annotation.models import Study
from annotation.storage import stored_dataset


def launch_in_lines(study: Study) -> Iterator[str]:
    from analysis.power import power_summary  # slow to load, and most actions do without

    site = site_address()
    yield f"Study '{study}' is open. Its plan is frozen under {study.fingerprint}."
    if study.config.panel.name == "personal":
        yield f"  Links       One for each person, from `panel links --study {study} --count N`"
    else:
        yield f"  Link        {study_link(study, site)}"
        yield f"  Panel link  {panel_link(study, site)}"
    yield f"  Code        {study.completion_code}"
    yield "The links work while `serve` runs."
    if not study.config.benchmark:  # the power is that of verdicts on pairs
        yield ""
        yield power_summary(stored_dataset(study), planned_lists(study), study.config)


def launch_warnings(study: Study) -> list[str]:
    if study.config.contact:
        return []
    return ["Annotators have nobody to write to. `study configure --contact ADDRESS` adds someone."]
