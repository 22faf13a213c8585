"""A bundle and loose files take the same way to `StudyData`, so they give the same numbers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data import Provenance, StudyData
from analysis.inputs.metrics import check_names, read_metrics
from analysis.inputs.odd_cells import check_attention_column, mend_odd_cells
from analysis.inputs.options import Options
from analysis.inputs.questions import ASKED, split_questions
from analysis.inputs.rankings import read_rankings
from analysis.inputs.ratings import read_marks, read_ratings
from analysis.inputs.rows import UNFINISHED, flags, note_unknown, texts
from analysis.inputs.screening import exclusion_reasons, screen_ratings, share_status
from analysis.inputs.sources import COLUMNS, Sources, TableSource, TableSources
from analysis.inputs.stimuli import split_stimuli
from analysis.inputs.votes import read_votes, with_sample_ids
from analysis.understood import Understood
from annotation.bundle import StudyDescription, read_description, read_design
from annotation.config import StudyConfig, parse_config, read_config
from annotation.design.model import Design
from annotation.errors import InputError, Problem
from annotation.files.fileset import FileSet, open_files
from annotation.files.tables import Table, parse_table
from annotation.importers.read import read_dataset
from annotation.quality import CONSENT_WITHDRAWN

Place = str | os.PathLike[str]

STUDY_FILE = "study.toml"
NO_OPTIONS = Options()
STATUS_FIELDS = ["finished", "exclusion_reason", "retired", "simulated"]


@dataclass(frozen=True)
class Tables:
    ratings: Table
    rankings: Table
    marks: Table
    metrics: Sequence[Table]
    votes: Table = field(default_factory=lambda: _no_table("votes"))


def load_files(
    ratings: TableSources | None = None,
    rankings: TableSources | None = None,
    dataset: Place | Design | None = None,
    metrics: Sequence[TableSource] = (),
    *,
    marks: TableSources | None = None,
    votes: TableSources | None = None,
    config: Place | StudyConfig | None = None,
    options: Options = NO_OPTIONS,
) -> StudyData:
    unanswered = ratings is None and rankings is None and votes is None
    if unanswered and (dataset is None or not len(metrics)):
        raise InputError(
            "There is nothing to analyse. "
            "Give --ratings, --rankings, --votes, or --dataset with --metrics."
        )
    notes: list[Problem] = []
    design, study_file = open_design(dataset, config, notes)
    settings = study_file or StudyConfig()
    names = [asked.name for asked in settings.ratings if asked.listed]
    sources = Sources(options.columns, options.rating_cells(settings), options.wide, names)
    given = {"ratings": ratings, "rankings": rankings, "marks": marks, "votes": votes}
    opened = {kind: sources.open(source, kind) for kind, source in given.items()}
    scores = [sources.open(source, "metrics") for source in metrics]
    tables = Tables(
        **{kind: _no_table(kind) if table is None else table for kind, table in opened.items()},
        metrics=[table for table in scores if table is not None],
    )
    sources.rules.check_used()
    tables.ratings.notes[:0] = notes
    data = _assemble(tables, design, study_file, options)
    places = [Path(p).expanduser() for p in (dataset, config) if isinstance(p, str | os.PathLike)]
    return replace(data, provenance=replace(data.provenance, paths=(*sources.paths, *places)))


def load_bundle(files: FileSet, options: Options = NO_OPTIONS) -> StudyData:
    if options.columns or options.wide:
        flag = "--wide" if options.wide else "--column"
        raise InputError(Problem(flag, "is for files. A study's columns are already named."))
    study = read_description(files)
    if study.config.benchmark:
        return _load_benchmark(files, study, options)
    dataset = read_design(files, study)

    def table(stem: str, kind: str = "") -> Table:
        name, columns = f"{stem}.csv", COLUMNS.get(kind or stem, STATUS_FIELDS)
        return parse_table(files.read(name), files.place(name), columns)

    metrics = [table("metrics")] if "metrics.csv" in files else []
    tables = Tables(table("ratings"), table("rankings"), table("marks"), [*filter(len, metrics)])
    if "comparisons.csv" in files:
        tables = replace(tables, votes=table("comparisons", "votes"))
    data = _assemble(tables, dataset, study.config, options, study)
    durations = _durations(table("annotators"))
    return replace(data, provenance=replace(data.provenance, durations=durations))


def _load_benchmark(files: FileSet, study: StudyDescription, options: Options) -> StudyData:
    from analysis.inputs.benchmark import (
        read_benchmark,
    )  # studies with ratings start sooner without

    if any(value for name, value in vars(options).items() if name != "seed"):
        raise InputError(
            f"Study '{study.slug}' has no ratings, so of the analysis's flags only --seed applies."
        )
    unrated = Tables(_no_table("ratings"), _no_table("rankings"), _no_table("marks"), [])
    data, benchmark = (
        _assemble(unrated, None, study.config, options, study),
        read_benchmark(files, study),
    )
    people = parse_table(files.read("annotators.csv"), files.place("annotators.csv"), STATUS_FIELDS)
    finished = texts(people, "status") == "finished"
    excluded = finished & flags(people, "excluded")
    reasons = zip(
        texts(people, "annotator")[excluded],
        texts(people, "exclusion_reason")[excluded],
        strict=True,
    )
    stopped = int((~finished & (texts(people, "answers") != "0")).sum())
    return replace(
        data,
        benchmark=benchmark,
        dataset=benchmark.dataset,
        exclusion_reasons=dict(reasons),
        provenance=replace(data.provenance, durations=_durations(people), unfinished=stopped),
    )


def open_design(
    dataset: Place | Design | None,
    config: Place | StudyConfig | None,
    notes: list[Problem] | None = None,
) -> tuple[Design | None, StudyConfig | None]:
    """Without a study file of the caller's, the one in the dataset's folder holds."""
    if isinstance(config, str | os.PathLike):
        config = read_config(Path(config).expanduser(), notes=notes)
    if isinstance(dataset, str | os.PathLike):
        files = open_files(Path(dataset).expanduser())
        if config is None and STUDY_FILE in files:
            config = parse_config(files.read(STUDY_FILE), files.place(STUDY_FILE), notes=notes)
        dataset = read_dataset(files, rank_by=config.rank_by if config else None)
    return dataset, config


def _assemble(
    tables: Tables,
    dataset: Design | None,
    given_config: StudyConfig | None,
    options: Options,
    study: StudyDescription | None = None,
) -> StudyData:
    config = given_config or StudyConfig()
    plan = options.plan(config)
    ratings, empty_ratings = read_ratings(tables.ratings, config, dataset, options)
    answered = ratings[ASKED].unique().tolist()
    listed = [asked.name for asked in config.ratings if study or asked.name in answered]
    names = (listed if config.listed else answered) or [config.rating.name]
    scales = {name: options.rating_scale(config, name) for name in names}
    scale = scales[names[0]]
    if plan.margin:  # it is given in points of the study file's first question
        stretch = scale.span / options.rating_scale(config).span
        plan = plan.model_copy(update={"margin": plan.margin * stretch})
    if not study:
        if not (dataset and any(stimulus.attention_check for stimulus in dataset.stimuli)):
            check_attention_column(ratings, tables.ratings)
        ratings = mend_odd_cells(ratings, tables.ratings)
    rankings = read_rankings(tables.rankings, dataset, options.repeats)
    marks = read_marks(tables.marks, dataset)
    votes = read_votes(tables.votes)
    unanswered = ratings.empty and rankings.empty and votes.empty
    if not study and unanswered and not (dataset and tables.metrics):
        origins = [t.origin for t in (tables.ratings, tables.rankings, tables.votes) if t.origin]
        wanted = "vote" if tables.votes.origin else "rating or ranking"
        raise InputError(Problem(" and ".join(origins), f"holds no {wanted} to analyse."))
    answers = (ratings, rankings, marks, votes)

    share_status(answers, "finished", default=1)
    judged_here = "excluded" not in tables.ratings and len(ratings) > 0
    if judged_here:
        screen_ratings(ratings, dataset, scales, config)
    share_status(answers, "excluded", default=0)
    retired = {
        *ratings["sample_id"][ratings["retired"]],
        *rankings["group_id"][rankings["retired"]],
    }
    retired |= set(study.retired if study else ())
    finished = [rows[rows["finished"] == 1] for rows in answers]
    reasons = exclusion_reasons([*finished[:2], finished[3]])
    withdrawn = [name for name, reason in reasons.items() if reason == CONSENT_WITHDRAWN]
    finished = [rows[~rows["annotator"].isin(withdrawn)] for rows in finished]
    stopped = (
        {name for rows in answers for name in rows["annotator"][rows["finished"] == 0].unique()}
        - {name for rows in finished for name in rows["annotator"].unique()}
        - {*withdrawn}
    )

    read = zip(("ratings", "rankings", "marks", "votes"), answers, strict=True)
    understood = [
        _understood(getattr(tables, kind), kind, rows)
        for kind, rows in read
        if not study and getattr(tables, kind).origin
    ]
    warnings = list(dataset.warnings if dataset and not study else ())
    kept = _kept(finished[0], retired, ["sample_id", "annotator"])
    kept, stimuli, factors = split_stimuli(kept, dataset, scale, warnings)
    questions = split_questions(kept, scales, config)
    ranks = _kept(finished[1], retired, ["group_id", "annotator", "rank"]).astype({"rank": int})
    points = _kept(finished[2], retired, ["sample_id", "annotator", "x", "y"])
    known = points["sample_id"].isin(stimuli.index)
    note_unknown(tables.marks, points["sample_id"][~known], "no stimulus has")
    warnings += [*tables.ratings.notes, *tables.rankings.notes, *tables.marks.notes]
    warnings += tables.votes.notes
    votes = _kept_votes(with_sample_ids(finished[3]) if tables.metrics else finished[3])
    scored = _with_compared(stimuli, votes) if tables.metrics else stimuli
    scores, described = read_metrics(tables.metrics, scored, dataset, warnings)
    check_names(options.lower_is_better, scores)
    described = study.metrics if study else described
    declared = {name for name, metric in described.items() if not metric.higher_is_better}

    departures = [f"{d.at[:10]}: {d.text}" for d in study.departures] if study else []
    departures += options.departures(config) if given_config else ()
    return StudyData(
        questions=questions,
        question=names[0],
        finished_ratings=questions[names[0]].ratings,
        finished_rankings=ranks,
        finished_votes=votes,
        marks=points[known & ~points["excluded"]].drop(columns="excluded"),
        stimuli=stimuli,
        factors=factors,
        metric_scores=scores[~scores["sample_id"].isin(retired)].reset_index(drop=True),
        lower_is_better=frozenset({*declared, *options.lower_is_better}),
        metric_descriptions=described,
        exclusion_reasons=reasons,
        scale=scale,
        plan=plan,
        seed=options.seed,
        simulated=bool(study and study.simulated) or any(r["simulated"].any() for r in answers),
        dataset=dataset,
        study=study,
        retired=frozenset(retired),
        provenance=Provenance(
            config=given_config,
            departures=tuple(departures),
            warnings=tuple(dict.fromkeys(warnings)),
            understood=tuple(understood),
            judged_here=judged_here,
            unfinished=len(stopped),
            empty_ratings=empty_ratings,
        ),
    )


def _understood(table: Table, kind: str, rows: pd.DataFrame) -> Understood:
    reasons = {
        UNFINISHED: rows["finished"] == 0,
        "retired": rows["retired"],
        "by excluded annotators": rows["excluded"] == 1,
    }
    counts = np.ones(len(rows), dtype=bool)
    for reason, applies in reasons.items():
        table.leave_out(rows.index[counts & applies], reason)
        counts &= ~applies.to_numpy(dtype=bool)
    return Understood.of(table, kind, int(counts.sum()))


def _kept(rows: pd.DataFrame, retired: set[str], order: list[str]) -> pd.DataFrame:
    """Sorted, so that no result depends on the order of a file's rows."""
    live = rows[~rows[order[0]].isin(retired)].drop(columns=STATUS_FIELDS)
    return live.astype({"excluded": bool}).sort_values(order, ignore_index=True)


def _kept_votes(votes: pd.DataFrame) -> pd.DataFrame:
    """Sorted too, by their categories' codes."""
    live = votes[~votes["retired"]].drop(columns=STATUS_FIELDS).astype({"excluded": bool})
    keys = [live[name].cat.codes for name in live.select_dtypes("category")]
    order = np.lexsort([(2 * live["score"].fillna(0)).astype(np.int8), *keys])
    return live.take(order).reset_index(drop=True)


def _with_compared(stimuli: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
    """A metric may also score the images that were only voted on."""
    ids = [votes[f"sample_id_{side}"].cat.categories for side in "ab"]
    return stimuli.reindex(stimuli.index.union(ids[0].union(ids[1]).astype(str)))


def _no_table(kind: str) -> Table:
    names = COLUMNS[kind][:4]
    return Table("", {name: [] for name in names}, {name: name for name in names}, [])


def _durations(annotators: Table) -> tuple[float, ...]:
    if "duration_s" not in annotators:
        return ()
    included = (texts(annotators, "status") == "finished") & ~flags(annotators, "excluded")
    seconds = pd.Series(annotators.numbers("duration_s"), dtype=float)
    return tuple(sorted(seconds[included].dropna()))
