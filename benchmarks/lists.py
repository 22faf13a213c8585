"""How long lists take to build, and how even they come out: python -m benchmarks.lists"""

import time
from collections import Counter
from itertools import product

from annotation.assignment.lists import plan_lists
from annotation.config import ListRules
from annotation.design.model import Design
from tests.plain_datasets import assert_hard_rules, dataset_of, gap, item, random_dataset


def measure(name: str, dataset: Design) -> str:
    start = time.process_time()
    lists = [planned.sample_ids for planned in plan_lists(dataset, ListRules()).lists]
    seconds = time.process_time() - start
    assert_hard_rules(dataset, lists)
    stimuli = [[dataset.by_id[sample_id] for sample_id in own] for own in lists]
    repeats = sum(len(own) - len({s.prompt for s in own}) for own in stimuli)
    counts = [
        Counter(
            level for s in own if s.labels for level in (s.hypothetical_score, *s.labels.values())
        )
        for own in stimuli
    ]
    widest = max((gap(own[key] for own in counts) for key in set().union(*counts)), default="–")
    return f"| {name} | {len(lists):,} | {seconds:.2f} | {repeats} | {widest} |"


def main() -> None:
    print("| Dataset | Lists | CPU seconds | Repeated prompts | Widest gap in a label's count |")
    print("|---|---|---|---|---|")
    for size in (179, 10_000, 100_000):
        print(measure(f"{size:,} stimuli", random_dataset(size)), flush=True)
    cells = product(range(16), range(100))
    crossed = dataset_of(item(f"{i}-{p}", f"image{i}", f"prompt{p}") for i, p in cells)
    print(measure("16 images, each under the same 100 prompts", crossed))


if __name__ == "__main__":
    main()
