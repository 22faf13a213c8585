"""The rules for places, written out anew from the docs. It imports nothing of the product."""

from collections import Counter
from dataclasses import dataclass, field

LISTS, PER_LIST, HOLD_MINUTES = 2, 2, 30
PANEL_PLACES = 5  # the four places and a surplus of a quarter
TRIALS = 4
CHECKS = ("decoy 0", "decoy 1")  # each expects a 1


@dataclass(eq=False)
class Person:
    name: str
    token: str
    key: str
    panel_id: str | None
    submission: str | None
    prompts: dict[int, str]  # by position
    ratings: dict[int, int] = field(default_factory=dict)
    idle_minutes: int = 0
    code: str | None = None
    overruled_out: bool | None = None
    gave_back: bool = False  # their submission, on Prolific

    @property
    def list(self):
        [number] = {int(p[5]) for p in self.prompts.values() if p not in CHECKS}  # "item L.I"
        return number

    @property
    def missing(self):
        return sorted(self.prompts.keys() - self.ratings.keys())

    @property
    def excluded(self):
        if self.overruled_out is not None:
            return self.overruled_out
        if not self.code:
            return False
        if self.gave_back:
            return True
        failed = sum(self.prompts[at] in CHECKS and n >= 3 for at, n in self.ratings.items())
        return failed >= 2 or len(set(self.ratings.values())) == 1

    @property
    def standing(self):
        if self.excluded:
            return "excluded"
        if self.code:
            return "included"
        return "left" if self.gave_back or self.idle_minutes >= HOLD_MINUTES else "active"


@dataclass
class Ledger:
    people: list[Person] = field(default_factory=list)
    withdrawn: list[Person] = field(default_factory=list)

    def places_taken(self):
        holders = [p.list for p in self.people if p.standing in ("included", "active")]
        return [holders.count(number) for number in range(LISTS)]

    def emptiest_lists(self):
        taken = self.places_taken()
        return [number for number in range(LISTS) if taken[number] == min(taken)]

    def outcome_of_arrival(self, key, panel_id, submission):
        """The person who resumes, the code of a refusal, or None for a new place."""

        def is_them(person):
            return person.panel_id == panel_id and (panel_id or person.key == key)

        for person in filter(is_them, self.people):
            return person if person.submission == submission else "already_participated"
        if any(map(is_them, self.withdrawn)):
            return "withdrawn"
        taken = self.places_taken()
        if min(taken) < PER_LIST or (panel_id and sum(taken) < PANEL_PLACES):
            return None
        return "study_full"

    def standings(self, number):
        counts = Counter(person.standing for person in self.people if person.list == number)
        return {name: counts[name] for name in ("included", "excluded", "active", "left")}
