"""What a number of annotators costs."""

import math
from dataclasses import dataclass

from annotation.errors import Problem, raise_problems

MAX_PAY = 10**9
MAX_MINUTES = 24 * 60


@dataclass(frozen=True)
class Budget:
    minutes: float | None = None  # for one annotator; estimated from the lists unless given
    hourly_pay: float = 12  # in any currency
    fee: float = 0.333  # the panel's, as a share of the pay
    exclusion_rate: float = 0.1  # the excluded are replaced, and paid all the same

    def __post_init__(self) -> None:
        minutes = self.minutes is None or 0 < self.minutes <= MAX_MINUTES
        limits = {
            "--minutes": (minutes, f"above 0 and at most {MAX_MINUTES:,}"),
            "--hourly-pay": (0 <= self.hourly_pay <= MAX_PAY, f"from 0 to {MAX_PAY:,}"),
            "--fee": (0 <= self.fee <= 5, "from 0% to 500%"),
            "--exclusion-rate": (0 <= self.exclusion_rate <= 0.95, "from 0% to 95%"),
        }
        raise_problems(
            [Problem(flag, f"must be {limit}.") for flag, (met, limit) in limits.items() if not met]
        )

    def recruited(self, included: int) -> int:
        return math.ceil(round(included / (1 - self.exclusion_rate), 6))

    def cost(self, included: int) -> float:
        hours = self.recruited(included) * (self.minutes or 0) / 60
        return round(hours * self.hourly_pay * (1 + self.fee), 2)
