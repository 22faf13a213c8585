"""How long sessions take, and the hourly pay that follows from it."""

from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from statistics import median
from typing import Any

from django.db.models import FloatField, Func

from annotation.models import Study
from annotation.panels.money import money
from annotation.panels.prolific import HourlyPay, Rate

TICK = timedelta.resolution


class SecondsBetween(Func):
    """The end, then the start. On SQLite, Django would subtract them in Python, row by row."""

    template, arg_joiner, output_field = "EXTRACT(EPOCH FROM %(expressions)s)", " - ", FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "round(86400 * (julianday(%(expressions)s)), 2)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") - julianday(")


@dataclass(frozen=True)
class Pace:
    median: str
    reward: str = ""
    hourly: str = ""
    rates: tuple[Rate, ...] = ()


def find_pace(study: Study) -> Pace | None:
    """Over every finished first list, since the excluded are paid too. A failed test is none."""
    finished = study.annotators.filter(finished_at__isnull=False).exclude(qualified=False)
    times = finished.values_list(SecondsBetween("finished_at", "started_at"), flat=True)
    if not times:
        return None
    typical = timedelta(seconds=max(median(times), 1))
    panel = study.panel_settings
    if panel.reward_cents is None:
        return Pace(time_in_words(typical))
    minutes = Fraction(typical // TICK, timedelta(minutes=1) // TICK)
    pay = HourlyPay(panel.reward_cents, minutes, panel.currency)
    reward = money(panel.reward_cents, panel.currency)
    return Pace(time_in_words(typical), reward, pay.hourly, tuple(pay.rates))


def time_in_words(time: timedelta) -> str:
    minutes, seconds = divmod(round(time.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours:,} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
