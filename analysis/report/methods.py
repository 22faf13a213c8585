"""The methods paragraph, as prose and as Markdown and LaTeX source."""

import re
import statistics
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from analysis.data import StudyData
from analysis.findings.counts import find_totals
from analysis.report.blocks import Section
from analysis.report.latex import escape, with_macros
from analysis.report.phrases import listed, number
from analysis.report.sections.overview import meaning
from annotation import VERSION
from annotation.config import QualityRules, StudyConfig
from annotation.config.schema import MAX_QUESTIONS
from annotation.errors import counted
from annotation.importers.comparisons import CHECK_PREFIX
from annotation.quality.rules import CHECKS_PER_SLIP
from annotation.questions import ITEM

NO_ANSWERS = "No human answers were analysed."


def methods_paragraph(data: StudyData, sections: Sequence[Section]) -> str:
    sentences = [
        *(["SIMULATED DATA: a program gave these answers, not people."] if data.simulated else []),
        *_design(data),
        *_sittings(data),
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


def what_was_analysed(data: StudyData) -> str:
    counts, answers = find_totals(data), []
    if counts.ratings:
        stimuli = counted(counts.stimuli, "stimulus", "stimuli")
        asked = sum(not own.combination for own in data.questions.values())
        several = f" on {asked} questions" * (asked > 1)
        answers.append(f"{counted(counts.ratings, 'rating')} of {stimuli}{several}")
    if counts.rankings:
        answers.append(
            f"{counted(counts.rankings, 'ranking')} of {counted(counts.groups, 'group')}"
        )
    if counts.votes:
        answers.append(counted(counts.votes, "vote"))
    if "screens" in data.answers and counts.answers:
        answers.append(
            f"the {'other ' * bool(answers)}answers of {counted(counts.answers, 'trial')}"
        )
    elif counts.answers:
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
        among = _span([len(checks.intersection(planned.sample_ids)) for planned in lists])
        which = f"one of {len(lists):,} lists" if len(lists) > 1 else "the same list"
        if (most := min(data.study.config.lists.per_annotator, len(lists))) > 1:
            which = f"up to {most:,} of {len(lists):,} lists"
        if data.study.config.lists.are_personal:
            which = "a list of their own"
        if not any(planned.sample_ids or planned.group_ids for planned in lists):
            yield from _comparisons(data, f"Each annotator voted on {which} of")
            return
        did, what = "rated" if data.questions else "answered", data.item_nouns[1]
        yield f"Each annotator {did} {which} of {stimuli} {what}"
        yield (
            f"({among} of them attention checks)" if among != "0" else "(with no attention checks)"
        )
        if any(planned.group_ids for planned in lists):
            groups = _span([len(planned.group_ids) for planned in lists])
            yield f"in random order, and then ranked the members of {groups} groups."
        else:
            yield "in random order."
        yield from _comparisons(data, "Last, each list had")
    elif len(data.ratings):
        each = _span(data.ratings.groupby("annotator").size().tolist())
        by = _span(data.ratings.groupby("sample_id").size().tolist())
        yield f"Each annotator rated {each} of the stimuli, and each stimulus was rated by {by}."


def _comparisons(data: StudyData, opening: str) -> Iterator[str]:
    if not (data.study and (asked := data.study.config.comparisons)):
        return
    lists = [planned.comparison_ids for planned in data.study.lists]
    checks = {name for own in lists for name in own if name.startswith(CHECK_PREFIX)}
    among = _span([len(checks.intersection(own)) for own in lists])
    checked = f"{among} of them attention checks" if checks else "with no attention checks"
    yield f"{opening} {_span(list(map(len, lists)))} comparisons ({checked}) in random order."
    against = next((question.against for question in asked if question.against), "")
    pairs = f"{against} against each other system" if against else "all pairs of systems"
    yield f"Each showed two images of one prompt side by side, for {pairs}."
    yield "Systems were not named, and sides were counterbalanced within and across annotators."
    if checks:
        yield "A check was generated by setting a prompt's image against that of an unrelated one."


def _sittings(data: StudyData) -> Iterator[str]:
    """What a stored study did besides showing one list."""
    if not data.study:
        return
    config = data.study.config
    if len(data.waves) > 1:
        yield f"The answers were collected in {len(data.waves)} waves."
    if tests := len(config.qualification.trials):
        yield (
            f"A qualification test of {counted(tests, 'trial')} with feedback came first, and was "
            f"passed with {config.qualification.pass_mark:.0%} of its answers right."
        )
    if config.lists.per_annotator > 1:
        yield "Nobody saw an item twice within a wave, and only finished lists were analysed."
    if every := config.lists.break_every:
        yield f"A break was offered after every {counted(every, 'trial')}."
    if config.context:
        names = (column.removesuffix("_image").replace("_", " ") for column in config.context)
        yield f"Beside each stimulus they saw its {listed(names)} image."
    if config.lossless:
        yield "Images were shown without lossy compression."
    if config.go_back:
        yield "Annotators could go back and correct an answer; the last one counts."


def _several_questions(data: StudyData, config: StudyConfig | None) -> Iterator[str]:
    asked = [q for q in config.listed if data.study or q.name in data.questions] if config else []
    for question in asked:
        answers = {f"“{each}”": None for each in question.answer_labels}
        if (own := data.questions.get(question.name)) and own.asked:
            points = own.asked.labelled_points if own.scale == own.asked.scale else {}
            answers = {f"{point:g} “{label}”": None for point, label in points.items()}
        text = "a table's questions about each prompt" if question.files else f"“{question.text}”"
        how = f", with the answers {', '.join(answers)}" * bool(answers)
        unable = f" or “{question.cannot_answer}”" if question.cannot_answer else ""
        unable = unable if answers or not unable else f", with the option{unable[3:]}"
        blind = ", without showing the prompt" * (not question.show_prompt)
        yield f"As “{question.name}” we asked {text}{how}{unable}{blind}."
    if not asked:
        names, scale = listed(data.questions, MAX_QUESTIONS), data.scale
        yield f"The questions were {names}, each on a scale from {scale.low:g} to {scale.high:g}."
        yield "[The files do not hold their wording: state it here.]"
    if any(len(own.unable) for own in data.questions.values()):
        yield "“Cannot answer” was counted, and never taken as a rating."
    for name, own in data.questions.items():
        if own.combination:
            what = meaning(own).replace("The", "the", 1)
            yield f"The score {name} is {what}, taken for each annotator and then averaged."
    if len(data.questions) > 1:
        yield "Each question was analysed by itself, with no correction across questions."


def _wording(data: StudyData) -> Iterator[str]:
    config = data.provenance.config
    if len(data.questions) > 1 or (config and config.listed):
        yield from _several_questions(data, config)
    elif len(data.finished_ratings) and config and config.rating_scale == data.scale:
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
    counts, provenance = find_totals(data), data.provenance
    finished = counts.annotators + counts.excluded_annotators
    if not finished:
        yield f"We analysed {what_was_analysed(data)}." if counts.votes else NO_ANSWERS
        return
    yield f"Of {counted(finished, 'annotator')} who finished,"
    excluded = counts.excluded_annotators
    yield f"{excluded or 'none'} {'were' if excluded > 1 else 'was'} excluded from the analysis."
    if failed := counts.failed_qualification:
        yield f"Another {failed:,} failed the qualification test, and rated nothing."
    if counts.unfinished_annotators:
        yield f"A further {counts.unfinished_annotators:,} began to answer and did not finish."
    if data.study and data.study.withdrawals:
        yield f"Another {data.study.withdrawals:,} withdrew, and their answers were erased."
    if data.study or provenance.screened_here:
        yield from _rules(data, (provenance.config or StudyConfig()).quality)
    elif excluded:
        yield "[The files name the excluded, but not the rules: state them here.]"
    shown = data.study and data.stimuli["attention_check"].any()
    checks = ", not counting attention checks" if counts.check_ratings or shown else ""
    yield f"We analysed {what_was_analysed(data)}{checks}."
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
    if data.study and data.finished_votes["attention_check"].any():
        flags.append("each failed check among the comparisons (a tie, or the unrelated image)")
    if data.study and (instructed := data.study.config.lists.instructed):
        flags.append(
            f"each failed instructed check ({instructed} a list, naming the rating to give)"
        )
    if rules.fast_ms and ratings["rt_ms"].notna().any():
        flags.append(
            f"{rules.fast_share:.0%} or more of the ratings under {rules.fast_ms / 1000:g} s"
        )
    if data.study and not data.questions:
        gold = data.study.config.asks_about(ITEM) and data.stimuli["attention_check"].any()
        flags += ["each failed gold item"] if gold else []
        fast = f"{rules.fast_share:.0%} or more of the answers under {rules.fast_ms / 1000:g} s"
        flags += [fast] if rules.fast_ms else []
    elif rules.correlation_is_flag:
        flags.append(f"a correlation under {rules.min_correlation:g} with the others' means")
    if not flags:
        yield "There were neither attention checks nor response times to screen annotators by."
        return
    habits = ["rating"] * bool(checked) + ["vote"] * bool(data.study and len(data.finished_votes))
    same = f", as did one same {' or '.join(habits)} throughout"
    same = same if habits and rules.exclude_same_rating else ""
    yield f"A flag was raised for {' and for '.join(flags)};"
    yield f"{counted(rules.flags_to_exclude, 'flag')} led to exclusion{same}."
    if data.study and data.study.config.lists.per_annotator > 1:
        yield f"After the first list, one failed check was forgiven for every {CHECKS_PER_SLIP}."


def _record(data: StudyData) -> Iterator[str]:
    if len(data.waves) > 1:
        plans = (
            f"wave {w.number} on {w.opened_at[:10]} (SHA-256 {w.fingerprint[:16]})"
            for w in data.waves
            if w.opened_at and w.fingerprint
        )
        yield f"Each wave's design and plan were frozen: {listed(plans, len(data.waves))},"
    elif data.study and data.study.fingerprint:
        yield f"The design and analysis plan were frozen on {(data.study.opened_at or '')[:10]}"
        yield f"(SHA-256 {data.study.fingerprint[:16]}),"
    if data.study and data.study.fingerprint:
        departures = len(data.provenance.departures)
        yield f"with {counted(departures, 'departure') if departures else 'no departure'} recorded."
    libraries = (f"{name} {version(name.lower())}" for name in ("NumPy", "SciPy", "pandas"))
    yield f"Intervals are 95% intervals. We used studyapp {VERSION} (seed {data.seed})"
    yield f"with {listed(libraries)}."


def _span(sizes: Sequence[int]) -> str:
    return f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
