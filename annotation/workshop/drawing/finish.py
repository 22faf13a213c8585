"""The work of label_dataset and assign_lists, for sources that ask for it to follow the drawing."""

import re

from annotation.config import ListRules
from annotation.errors import InputError, Problem, counted
from annotation.files.fileset import FileSet
from annotation.importers.read import read_dataset
from annotation.workshop.assign_lists import assign_lists
from annotation.workshop.drawing.existing import Lines, read_lines
from annotation.workshop.drawing.lines import ID_FIELDS
from annotation.workshop.drawing.sources import Sources
from annotation.workshop.labelling import Outcome
from annotation.workshop.labelling.folder import relabel


def finish_lines(draft: FileSet, sources: Sources) -> tuple[Lines, list[Problem]]:
    """The draft's lines after those steps, and their warnings."""
    warnings: list[Problem] = []
    steps = [(sources.settings.label, _label), (sources.settings.lists, _assign_lists)]
    try:
        for step in (step for is_wanted, step in steps if is_wanted):
            contents, found = step(draft)
            draft = draft.with_contents(contents)
            warnings += found
        return read_lines(draft), warnings
    except InputError as error:
        raise InputError(*(_in_sources(own, sources) for own in error.problems)) from error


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


def _in_sources(problem: Problem, sources: Sources) -> Problem:
    """The draft is never written, so point to the entry that its faulty line came from."""
    for name, section in zip(ID_FIELDS, ("stimuli", "pairs", "groups"), strict=True):
        entries = list(sources.entries[section].values())
        match = re.search(rf"{re.escape(name)}, line (\d+)(?:, (.*))?$", problem.place)
        if match and int(match[1]) <= len(entries):
            return entries[int(match[1]) - 1].problem(problem.message, match[2] or "")
    return problem
