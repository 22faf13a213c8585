"""The order in which one annotator sees a list."""

from collections import defaultdict
from collections.abc import Collection
from random import Random

from annotation.config import StudyConfig
from annotation.models import Stimulus, StudyList, Trial
from annotation.questions import KINDS
from annotation.questions.base import ITEM, QUALIFICATION
from annotation.questions.instructed import Instructed


def draw_trials(study_list: StudyList, random: Random, seen: Collection[int] = ()) -> list[Trial]:
    """One annotator's order, kind by kind, not yet saved. An item's steps stay together.

    `seen` holds the stimuli of their earlier lists. Without any, the study's test comes first.
    """
    stimuli: list[Stimulus] = []
    later: dict[str, list[Stimulus]] = defaultdict(list)
    for stimulus in study_list.stimuli.filter(retired_reason=""):
        if stimulus.pk not in seen:
            (stimuli if stimulus.step == 1 else later[stimulus.item]).append(stimulus)
    random.shuffle(stimuli)
    stimuli.sort(key=lambda stimulus: KINDS.index(_stage(stimulus)))
    # A check is never first. Swapping with a random item keeps all other orders equally likely.
    openers = [
        index
        for index, stimulus in enumerate(stimuli)
        if _stage(stimulus) == _stage(stimuli[0]) and not stimulus.attention_check
    ]
    if openers and openers[0] != 0:
        other = random.choice(openers)
        stimuli[0], stimuli[other] = stimuli[other], stimuli[0]
    elif not openers:  # with no item to come among, instructed checks come last
        stimuli.sort(key=lambda stimulus: stimulus.kind == Instructed.subject)
    steps = (step for first in stimuli for step in (first, *later[first.item]))
    study = study_list.study
    tested = study.config.qualification.trials and not seen
    test = study.stimuli.filter(kind=QUALIFICATION) if tested else ()
    return [
        Trial(position=position, stimulus=each, shown=_shown(each, study.config, random))
        for position, each in enumerate([*test, *steps], len(seen) + 1)
    ]


def _stage(stimulus: Stimulus) -> str:
    return ITEM if stimulus.kind == Instructed.subject else stimulus.kind


def _shown(stimulus: Stimulus, config: StudyConfig, random: Random) -> list[int]:
    count = len(stimulus.options)
    return random.sample(range(count), count)[: config.asked_about(stimulus.kind)[0].options_shown]
