"""How long a session takes, for the consent page and for costing a study."""

import math
from collections.abc import Mapping

from annotation.config import StudyConfig

WORDS_A_MINUTE = 200
SECONDS = {"rating": 6, "marks": 4, "ranking": 20, "profile question": 6, "finishing": 20}
SECONDS |= {"text": 35, "choice": 12, "region": 20}


def estimated_minutes(trials: Mapping[str, int], config: StudyConfig) -> int:
    """From a list's trials by kind: a rule of thumb for a careful newcomer."""
    a_rating = SECONDS["rating"] + (SECONDS["marks"] if config.marks else 0)
    seconds = (
        (trials.get("rating", 0) + len(config.practice)) * a_rating
        + config.lists.instructed * SECONDS["rating"]
        + sum(
            trials.get(kind, 0) * SECONDS[kind] for kind in ("ranking", "text", "choice", "region")
        )
        + len(config.profile) * SECONDS["profile question"]
        + SECONDS["finishing"]
    )
    words = len(f"{config.consent} {config.instructions}".split())
    return math.ceil(seconds / 60 + words / WORDS_A_MINUTE)
