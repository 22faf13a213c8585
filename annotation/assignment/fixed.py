"""Fixed lists: they are built at the import, and each has a quota of annotators."""

from dataclasses import dataclass
from random import Random

from annotation.assignment.demand import Demand
from annotation.models import Study, StudyList


@dataclass(frozen=True)
class FixedLists:
    study: Study

    def choose_list(self, demand: Demand, random: Random) -> StudyList | None:
        """The emptiest, so that the lists fill evenly."""
        taken = self._with_a_place(demand)
        fewest = min(taken.values(), default=0)
        return random.choice([each for each in taken if taken[each] == fewest]) if taken else None

    def lists_open(self, demand: Demand) -> int:
        return len(self._with_a_place(demand))

    def _with_a_place(self, demand: Demand) -> dict[StudyList, int]:
        lists, config = self.study.lists.filter(retired=False), self.study.config
        taken = {each: each.included + demand.at_work[each.pk] for each in lists}
        quota = config.annotators_per_list
        # A panel counts its own places, and sends replacements before we hear of a dropout.
        panel_places = round(len(taken) * quota * (1 + config.panel.surplus), 6)
        beyond_quota = demand.promised or (demand.from_panel and sum(taken.values()) < panel_places)
        return {
            each: count
            for each, count in taken.items()
            if each.pk not in demand.done and (count < quota or beyond_quota)
        }
