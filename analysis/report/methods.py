"""The methods paragraph, as prose and as Markdown and LaTeX source."""

import re
import statistics
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from analysis.data import StudyData
from analysis.findings.counts import Counts, find_counts
from analysis.report.blocks import Section
from analysis.report.latex import escape, with_macros
from analysis.report.phrases import listed, number
from annotation import VERSION
from annotation.config import QualityRules, StudyConfig
from annotation.errors import counted

NO_ANSWERS = "No human answers were analysed."


def methods_paragraph(data: StudyData, sections: Sequence[Section]) -> str:
    sentences = [
        *(["SIMULATED DATA: a program gave these answers, not people."] if data.simulated else []),
        *_design(data),
        *_wording(data),
        *_annotators(data),
        *(sentence for section in sections for sentence in section.methods),
        *_record(data),
    ]
    return " ".join(" ".join(sentences).split())


def as_markdown(paragraph: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~$&#]", r"\\\g<0>", paragraph) + "\n"


def as_latex(paragraph: str) -> str:
    return with_macros(f"\\paragraph{{Methods.}} {escape(paragraph)}\n")


def what_was_analysed(counts: Counts) -> str:
    answers = []
    if counts.ratings:
        stimuli = counted(counts.stimuli, "stimulus", "stimuli")
        answers.append(f"{counted(counts.ratings, 'rating')} of {stimuli}")
    if counts.rankings:
        answers.append(
            f"{counted(counts.rankings, 'ranking')} of {counted(counts.groups, 'group')}"
        )
    if counts.votes:
        answers.append(counted(counts.votes, "vote"))
    if counts.answers:
        answers.append(
            f"{counted(counts.answers, 'answer')} to {counted(counts.stimuli, 'question')}"
        )
    if not answers:
        return "no human answers"
    people = counted(counts.annotators, "annotator") if counts.annotators else "unnamed annotators"
    return f"{listed(answers)} by {people}"


def _design(data: StudyData) -> Iterator[str]:
    if data.study and data.study.lists:
        lists = data.study.lists
        stimuli = _span([len(planned.sample_ids) for planned in lists])
        checks = set(data.stimuli.index[data.stimuli["attention_check"]])
        if data.benchmark:
            checks = {
                item for item, asked in data.benchmark.dataset.questions.items() if asked.check
            }
        among = _span([len(checks.intersection(planned.sample_ids)) for planned in lists])
        which = f"one of {len(lists):,} lists" if len(lists) > 1 else "the same list"
        did, what = ("answered", "questions") if data.benchmark else ("rated", "stimuli")
        yield f"Each annotator {did} {which} of {stimuli} {what}"
        yield (
            f"({among} of them attention checks)" if among != "0" else "(with no attention checks)"
        )
        if any(planned.group_ids for planned in lists):
            groups = _span([len(planned.group_ids) for planned in lists])
            yield f"in random order, and then ranked the members of {groups} groups."
        else:
            yield "in random order."
    elif len(data.ratings):
        each = _span(data.ratings.groupby("annotator").size().tolist())
        by = _span(data.ratings.groupby("sample_id").size().tolist())
        yield f"Each annotator rated {each} of the stimuli, and each stimulus was rated by {by}."


def _wording(data: StudyData) -> Iterator[str]:
    config = data.provenance.config
    if len(data.finished_ratings) and config and config.rating_scale == data.scale:
        points = zip(data.scale.points, config.rating.labelled_points.values(), strict=True)
        labels = ", ".join(f"{point:g} “{label}”" for point, label in points)
        yield f"The question was “{config.wording.rating}”, with the answers {labels}."
    elif len(data.finished_ratings):
        scale = data.scale
        kind = "was continuous" if scale.continuous else f"had {len(scale.points)} points"
        yield f"The scale {kind}, from {scale.low:g} to {scale.high:g}."
        yield "[The files do not hold the question's wording: state it here.]"
    if config and len(data.finished_rankings):
        asked = {"image": config.wording.image_ranking, "prompt": config.wording.prompt_ranking}
        axes = sorted({group.axis for group in data.groups})
        if axes:
            yield f"For rankings the instruction was {' or '.join(f'“{asked[a]}”' for a in axes)}"
    if config and config.marks and len(data.marks):
        yield f"After each rating they were asked “{config.wording.marks}” and marked where."


def _annotators(data: StudyData) -> Iterator[str]:
    counts, provenance = find_counts(data), data.provenance
    finished = counts.annotators + counts.excluded_annotators
    if not finished:
        yield f"We analysed {what_was_analysed(counts)}." if counts.votes else NO_ANSWERS
        return
    yield f"Of {counted(finished, 'annotator')} who finished,"
    excluded = counts.excluded_annotators
    yield f"{excluded or 'none'} {'were' if excluded > 1 else 'was'} excluded from the analysis."
    if counts.unfinished_annotators:
        yield f"A further {counts.unfinished_annotators:,} began to answer and did not finish."
    if data.study and data.study.withdrawals:
        yield f"Another {data.study.withdrawals:,} withdrew, and their answers were erased."
    if data.study or provenance.screened_here:
        yield from _rules(data, (provenance.config or StudyConfig()).quality)
    elif excluded:
        yield "[The files name the excluded, but not the rules: state them here.]"
    checks = ", not counting attention checks" if counts.check_ratings or data.benchmark else ""
    yield f"We analysed {what_was_analysed(counts)}{checks}."
    if provenance.durations and not data.simulated:
        yield f"The median time was {number(statistics.median(provenance.durations) / 60, 1)} min."
    if not data.simulated:
        untimed = "" if provenance.durations else ", the time taken"
        yield f"[Not recorded, so state here: recruitment{untimed}, pay and ethics approval.]"


def _rules(data: StudyData, rules: QualityRules) -> Iterator[str]:
    ratings, flags = data.finished_ratings, []
    checked = ratings["attention_check"].any()
    if checked:
        tolerance = f"{rules.check_tolerance * data.scale.span / 4:g}"
        expected = data.stimuli.loc[data.stimuli["attention_check"], "hypothetical_score"]
        how = f" ({tolerance} or more points from its expected rating)" * int(
            expected.notna().all()
        )
        flags.append(f"each failed attention check{how}")
    if data.study and (instructed := data.study.config.lists.instructed):
        flags.append(
            f"each failed instructed check ({instructed} a list, naming the rating to give)"
        )
    if rules.fast_ms and ratings["rt_ms"].notna().any():
        flags.append(
            f"{rules.fast_share:.0%} or more of the ratings under {rules.fast_ms / 1000:g} s"
        )
    if data.benchmark:
        flags += ["each failed gold item"] if data.benchmark.checks else []
        fast = f"{rules.fast_share:.0%} or more of the answers under {rules.fast_ms / 1000:g} s"
        flags += [fast] if rules.fast_ms else []
    elif rules.correlation_is_flag:
        flags.append(f"a correlation under {rules.min_correlation:g} with the others' means")
    if not flags:
        yield "There were neither attention checks nor response times to screen annotators by."
        return
    same = ", as did one same rating throughout" if checked and rules.exclude_same_rating else ""
    yield f"A flag was raised for {' and for '.join(flags)};"
    yield f"{counted(rules.flags_to_exclude, 'flag')} led to exclusion{same}."


def _record(data: StudyData) -> Iterator[str]:
    if data.study and data.study.fingerprint:
        yield f"The design and analysis plan were frozen on {(data.study.opened_at or '')[:10]}"
        yield f"(SHA-256 {data.study.fingerprint[:16]}),"
        departures = len(data.provenance.departures)
        yield f"with {counted(departures, 'departure') if departures else 'no departure'} recorded."
    libraries = (f"{name} {version(name.lower())}" for name in ("NumPy", "SciPy", "pandas"))
    yield f"Intervals are 95% intervals. We used studyapp {VERSION} (seed {data.seed})"
    yield f"with {listed(libraries)}."


def _span(sizes: Sequence[int]) -> str:
    return f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
