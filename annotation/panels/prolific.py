"""Prolific's links and rules. Its API is in `prolific_api`."""

from collections.abc import Mapping
from dataclasses import dataclass

from annotation.config import PanelSettings
from annotation.languages import _
from annotation.panels.money import money
from annotation.panels.panel import Arrival, Panel, bad_link, link_value

PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc={code}"
# The minimum and the recommended, in cents an hour.
HOURLY_RATES = {"GBP": (600, 900), "USD": (800, 1200)}
SHORT_STUDY_MINUTES = 5

AWAITING_REVIEW, RETURNED, TIMED_OUT = "AWAITING REVIEW", "RETURNED", "TIMED-OUT"
AT_WORK = ("RESERVED", "ACTIVE")
GONE = (RETURNED, TIMED_OUT)


def recognise(params: Mapping[str, str], settings: PanelSettings) -> Arrival | None:
    if not link_value(params, "PROLIFIC_PID"):
        return None
    participant, study, submission = (link_value(params, name) for name in PARAMETERS)
    if settings.study_id and study != settings.study_id:
        raise bad_link(_("belongs to another study"))
    return Arrival("prolific", participant, submission)


def redirect_url(settings: PanelSettings) -> str:
    return (settings.name == "prolific" and settings.redirect_url) or COMPLETION_URL


def checks_for_grounds(minutes: int) -> int:
    """How many instructed checks someone must fail before Prolific allows a rejection."""
    return 1 if minutes < SHORT_STUDY_MINUTES else 2


@dataclass(frozen=True)
class HourlyPay:
    reward_cents: int
    minutes: int
    currency: str

    def __str__(self) -> str:
        return f"{money(self.reward_cents * 60 // max(self.minutes, 1), self.currency)} an hour"

    @property
    def too_low(self) -> str:
        return self._falls_short(0, "minimum")

    @property
    def low(self) -> str:
        return self._falls_short(1, "recommended rate")

    def _falls_short(self, which: int, name: str) -> str:
        rate = HOURLY_RATES.get(self.currency, (0, 0))[which]
        if self.reward_cents * 60 >= rate * self.minutes:
            return ""
        enough = money(reward_at(rate, self.minutes), self.currency)
        return (
            f"That is {self}, under Prolific’s {name} of {money(rate, self.currency)}. "
            f"A reward of {enough} reaches it."
        )


def reward_at(hourly_cents: int, minutes: int) -> int:
    return -(-hourly_cents * minutes // 60)


PROLIFIC = Panel(
    name="prolific",
    title="Prolific",
    advice="Give Prolific this link as the study’s URL, and the codes as its completion codes. "
    "A draft made from here has both.",
    recognise=recognise,
    link_query=lambda settings: "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS),
    redirect_url=redirect_url,
)
