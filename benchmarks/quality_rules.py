"""The share of each kind of simulated annotator that the quality rules exclude."""

from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from annotation.assignment.lists import plan_lists
from annotation.config import ListRules, QualityRules
from annotation.design.checks import Check
from annotation.files.fileset import open_files
from annotation.importers.read import read_dataset
from annotation.quality import Rating, judge_annotators
from annotation.scale import Scale
from annotation.simulation.people import CARELESS_KINDS, CARELESS_SHARE, Person, true_score
from tests.published_shape import write_published_shape

STUDIES = 100
ANNOTATORS_A_LIST = 60
TYPICAL_MS = 4000
RULES = {"default": QualityRules(), "correlation_is_flag": QualityRules(correlation_is_flag=True)}


def main() -> None:
    with TemporaryDirectory() as folder:
        dataset = read_dataset(open_files(write_published_shape(Path(folder))))
    checks = {
        each.sample_id: Check(each.hypothetical_score, each.control_type, each.fails_from)
        for each in dataset.stimuli
        if each.attention_check
    }
    random, scale = Random(0), Scale()
    came: Counter[str] = Counter()
    excluded: Counter[tuple[str, str]] = Counter()
    for planned in plan_lists(dataset, ListRules()).lists * STUDIES:
        people = {str(n): Person.draw(random, CARELESS_SHARE, 0) for n in range(ANNOTATORS_A_LIST)}
        ratings = [
            Rating(
                name,
                sample_id,
                person.rate(
                    true_score(sample_id, dataset.by_id[sample_id].hypothetical_score), scale
                ),
                person.timings(TYPICAL_MS)["rt_ms"],
            )
            for name, person in people.items()
            for sample_id in planned.sample_ids
        ]
        came.update(person.kind for person in people.values())
        for title, rules in RULES.items():
            for name, verdict in judge_annotators(ratings, checks, scale, rules).items():
                excluded[people[name].kind, title] += verdict.excluded
    print(f"{'kind':16}{'people':>8}", *(f"{title:>20}" for title in RULES))
    for kind in ("honest", *CARELESS_KINDS):
        shares = (f"{excluded[kind, title] / came[kind]:>20.2%}" for title in RULES)
        print(f"{kind:16}{came[kind]:>8}", *shares)


if __name__ == "__main__":
    main()
