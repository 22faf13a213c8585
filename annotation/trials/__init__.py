"""The kinds of trial. Each has a twin module under static/annotator/trials/."""

from annotation.trials.kind import TrialKind
from annotation.trials.ranking import RANKING
from annotation.trials.rating import RATING

# In the order a session goes through them: seeing rivals side by side would spoil later ratings.
KINDS: dict[str, TrialKind] = {kind.name: kind for kind in (RATING, RANKING)}
