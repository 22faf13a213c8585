"""How long a session takes, for the consent page and for costing a study."""

import math

from annotation.config import StudyConfig

WORDS_A_MINUTE = 200
SECONDS = {"rating": 6, "marks": 4, "ranking": 20, "profile question": 6, "finishing": 20}


def estimated_minutes(ratings: int, rankings: int, config: StudyConfig) -> int:
    """A rule of thumb for a careful newcomer. A pilot's median is better."""
    a_rating = SECONDS["rating"] + (SECONDS["marks"] if config.marks else 0)
    seconds = (
        (ratings + len(config.practice)) * a_rating
        + config.lists.instructed * SECONDS["rating"]
        + rankings * SECONDS["ranking"]
        + len(config.profile) * SECONDS["profile question"]
        + SECONDS["finishing"]
    )
    words = len(f"{config.consent} {config.instructions}".split())
    return math.ceil(seconds / 60 + words / WORDS_A_MINUTE)
