"""A number with its 95% interval, or the reason that there is none."""

import math
from dataclasses import dataclass

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None  # why the value, or just its interval, is undefined

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(None, reason=reason)

    def __post_init__(self) -> None:
        if any(x is not None and not math.isfinite(x) for x in (self.value, self.low, self.high)):
            raise ValueError(f"an estimate is finite or undefined, not {self}")
        if None in (self.value, self.low, self.high) and not self.reason:
            raise ValueError("an estimate without a value or an interval says why")

    def as_json(self) -> dict[str, float | str | None]:
        if self.value is None:
            return {"value": None, "reason": self.reason}
        numbers = {"value": self.value, "low": self.low, "high": self.high}
        return {**numbers, "reason": self.reason} if self.reason else {**numbers}
