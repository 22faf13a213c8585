"""The kinds of trial. Those with their own screen have a twin under static/annotator/trials/."""

from annotation.trials.choice import CHOICE
from annotation.trials.instructed import INSTRUCTED
from annotation.trials.kind import TrialKind
from annotation.trials.ranking import RANKING
from annotation.trials.rating import RATING
from annotation.trials.region import REGION
from annotation.trials.text import TEXT

# In the order a session goes through them: seeing rivals side by side would spoil later ratings.
KINDS: dict[str, TrialKind] = {
    kind.name: kind for kind in (RATING, RANKING, INSTRUCTED, TEXT, CHOICE, REGION)
}
# Those that a benchmark's questions are asked in.
QUESTION_KINDS = {name: kind for name, kind in KINDS.items() if kind.passes}
