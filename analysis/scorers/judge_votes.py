"""A judge's votes on a study's comparisons. Models favour a position, so it sees both orders."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from analysis.scorers.models.asking import Answer, Ask
from analysis.scorers.work import Missing, Picture, Work
from annotation.errors import counted
from annotation.importers.comparisons import derive_comparisons
from annotation.importers.scores import Target
from annotation.questions.comparison import Comparison

Order = tuple[str, str]  # the sample ids of A and B
Opening = Callable[[str], Sequence[str | Picture]]  # what stands before a sample's images
# All of a reply, since "A looks better than B" and "A kite is only in B" name the same letters.
VOTE = re.compile(
    r"(?:\w+: *)?(?:(?:image )?([ab])(?: is better)?|(?:it is a )?tie|both (?:are )?bad)"
)


def vote_asks(work: Work, question: Comparison, opening: Opening) -> dict[Order, Ask]:
    """A dataset that is no study's has no comparisons yet."""
    design = work.dataset
    replies = "A, B, Tie or Both bad" if question.ties else "A or B"
    task = f"{question.text}\nReply with {replies}, and nothing else."
    if question.cannot_answer:
        task += f" If you cannot tell, reply: {question.cannot_answer}"
    asks = {}
    for each in design.comparisons or derive_comparisons(design, work.config)[0]:
        for a, b in () if each.attention_check else (each.members, each.members[::-1]):
            first, second = (work.picture(design.by_id[name].image_id) for name in (a, b))
            if first and second:
                description = f"\nDescription: {design.by_id[a].prompt}\n" * question.show_prompt
                images = ("\nImage A:", first, "\nImage B:", second)
                asks[a, b] = Ask((*opening(a), *images, f"{description}\n{task}"))
    return asks


def read_vote(answer: Answer, question: Comparison) -> float | None:
    """1 for A, 0 for B and 0.5 for a tie: from a reply whose last or first line is just a vote."""
    lines = answer.text.strip().casefold().replace("*", "").split("\n")
    for line in (lines[-1], lines[0]):
        if (found := VOTE.fullmatch(line.strip(" .\"'"))) and (found[1] or question.ties):
            return {"a": 1.0, "b": 0.0}.get(found[1], 0.5)
    return None


def count_votes(
    work: Work, read: Mapping[Order, float | None]
) -> tuple[dict[str, dict[str, float]], dict[Target, float | Missing], list[str]]:
    """The votes of the comparisons that have both, each image's share of wins, and warnings."""
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    shares: dict[str, list[float]] = {a: [] for a, _ in read}
    for (a, b), vote in read.items():
        if vote is not None and (other := read[b, a]) is not None:
            votes[a][b] = vote
            shares[a].append((vote + 1 - other) / 2)
    values: dict[Target, float | Missing] = {}
    for name, own in shares.items():
        item, gap = work.dataset.by_id[name], Missing("no reply about it names a single vote")
        values[Target(name, item.image_id, item.prompt)] = fmean(own) if own else gap
    orders = [(a, b) for a, own in votes.items() for b in own if a < b]
    warnings = []
    if unread := len(read) // 2 - len(orders):
        warnings.append(
            f"The judge's vote is missing in an order of {counted(unread, 'comparison')}."
        )
    if swayed := sum(votes[a][b] + votes[b][a] != 1 for a, b in orders):
        warnings.append(
            f"The judge changed its vote with the order in {swayed:,} of "
            f"{counted(len(orders), 'comparison')}. Each order counts half."
        )
    return dict(votes), values, warnings
