"""The order in which one annotator sees a list."""

from collections import defaultdict
from random import Random

from annotation.models import Stimulus, StudyList, Trial
from annotation.trials import KINDS


def draw_trials(study_list: StudyList, random: Random) -> list[Trial]:
    """One annotator's order, kind by kind, not yet saved. A question's steps stay together."""
    stimuli: list[Stimulus] = []
    later: dict[str, list[Stimulus]] = defaultdict(list)
    for stimulus in study_list.stimuli.filter(retired_reason=""):
        (stimuli if stimulus.step == 1 else later[stimulus.item]).append(stimulus)
    random.shuffle(stimuli)
    stages = list(KINDS)
    stimuli.sort(key=lambda stimulus: stages.index(_stage(stimulus)))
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
        stimuli.sort(key=lambda stimulus: bool(KINDS[stimulus.kind].among))
    steps = (step for first in stimuli for step in (first, *later[first.item]))
    return [
        Trial(position=position, stimulus=each, shown=_shown(each, random))
        for position, each in enumerate(steps, 1)
    ]


def _stage(stimulus: Stimulus) -> str:
    return KINDS[stimulus.kind].shown_as


def _shown(stimulus: Stimulus, random: Random) -> list[int]:
    count = len(stimulus.options)
    return random.sample(range(count), count)[: KINDS[stimulus.kind].options_shown]
