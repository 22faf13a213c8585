"""From a dataset's folder or a pilot's file to what the simulation takes."""

from collections.abc import Sequence

from analysis.data import StudyData
from analysis.inputs import Options, TableSource, load_files
from analysis.inputs.load import Place, open_design
from analysis.power.pilot import pilot_variances
from analysis.power.systems import Variances
from analysis.stats.contrasts import Numbers
from annotation.assignment.lists import plan_lists
from annotation.config import StudyConfig
from annotation.design.model import Design, PlannedList
from annotation.errors import InputError, Problem


def planned_design(
    path: Place, config_path: Place | None
) -> tuple[Design, Sequence[PlannedList], StudyConfig]:
    """The study that `import_dataset` would make of it."""
    dataset, config = open_design(path, config_path)
    assert dataset
    config = config or StudyConfig()
    return dataset, plan_lists(dataset, config.lists, supplied="keep").lists, config


def with_plan(config: StudyConfig, options: Options) -> StudyConfig:
    return config.model_copy(update={"analysis": options.plan(config)})


def read_pilot_variances(
    source: TableSource,
    voted: bool,
    dataset: Design | None,
    config: StudyConfig | None,
    options: Options,
) -> tuple[Variances, list[Problem]]:
    """What a pilot's votes or ratings vary by; and warnings."""
    ratings, votes = (None, source) if voted else (source, None)
    data = load_files(ratings, votes=votes, dataset=dataset, config=config, options=options)
    return pilot_variances(data, voted), _pilot_warnings(data)


def read_pilot(
    source: TableSource, dataset: Design, config: StudyConfig, options: Options
) -> tuple[dict[str, Numbers], list[Problem]]:
    """Each stimulus's included ratings, counted by scale point; and warnings."""
    data = load_files(source, dataset=dataset, config=config, options=options)
    if data.screened_ratings.empty:
        raise InputError(Problem("--pilot", "holds no rating by a finished, included annotator."))
    counts = data.screened_ratings.groupby(["sample_id", "rating"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=[float(point) for point in data.scale.points], fill_value=0)
    return dict(zip(counts.index, counts.to_numpy(), strict=True)), _pilot_warnings(data)


def _pilot_warnings(data: StudyData) -> list[Problem]:
    known = data.dataset.warnings if data.dataset else ()
    warnings = [warning for warning in data.provenance.warnings if warning not in known]
    if data.simulated:
        answers = "ratings" if len(data.finished_ratings) else "votes"
        warnings.append(Problem("--pilot", f"holds simulated {answers}, not people's."))
    return warnings
