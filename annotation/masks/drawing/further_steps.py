"""The work of label_dataset and assign_lists, for sources that ask for it to follow the drawing."""

from collections.abc import Callable

from annotation.config import ListRules
from annotation.datasets.labelling import Outcome
from annotation.datasets.labelling.folder import relabel
from annotation.datasets.lists.assign import assign_lists
from annotation.datasets.read import read_dataset
from annotation.errors import Problem, counted
from annotation.files import FileSet
from annotation.masks.drawing.schema import Settings

Step = Callable[[FileSet], tuple[dict[str, bytes], list[Problem]]]


def further_steps(settings: Settings) -> list[Step]:
    wanted = [(settings.label, _label), (settings.lists, _assign_lists)]
    return [step for is_wanted, step in wanted if is_wanted]


def _label(files: FileSet) -> tuple[dict[str, bytes], list[Problem]]:
    result = relabel(files)
    doubtful = (Outcome.DISPUTED, Outcome.UNSETTLED)
    count = sum(decision.outcome in doubtful for decision in result.decisions)
    message = f"has {counted(count, 'label')} that the rules dispute or leave empty."
    warning = Problem(files.origin, f"{message} `label_dataset` lists them.")
    return result.contents, [warning] if count else []


def _assign_lists(files: FileSet) -> tuple[dict[str, bytes], list[Problem]]:
    result = assign_lists(read_dataset(files), ListRules(rankings=0))
    return result.contents, list(result.plan.warnings)
