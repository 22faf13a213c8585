"""The section on the mixed models."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from analysis.data import Skipped, StudyData
from analysis.figures.models import MAX_TERMS, Panel, draw_effects
from analysis.findings.models import Models, find_models
from analysis.report.blocks import Block, Caution, FigureBlock, Paragraph, Section, TableBlock
from analysis.report.sections import models_wording as wording
from analysis.stats.mixed.fit import Coefficient, Fit
from analysis.stats.mixed.linear import LinearFit
from analysis.stats.mixed.ordinal import OrdinalFit

KEY, TITLE = "models", "Mixed models"
MAX_UNFOLDED = 20
OWN_AND_ROBUST = "are the model's own; the intervals and the adjusted p are robust."


def section(data: StudyData) -> Section:
    found = find_models(data)
    if isinstance(found, Skipped):
        return Section(KEY, TITLE, skipped=found.reason)
    notes = (*found.notes, *found.ordinal_notes, *found.linear_notes)
    if not found.fits:
        return Section(KEY, TITLE, skipped=" ".join(notes))
    blocks: list[Block] = [
        Paragraph(wording.introduction(found, planned=data.plan.model is not None)),
        *map(Caution, notes),
        *_effects(found),
        *_variances(found),
    ]
    return Section(
        KEY,
        TITLE,
        findings=wording.findings(found),
        blocks=blocks,
        methods=wording.methods(found),
        results={KEY: _results(found)},
        timings=found.seconds,
    )


def _effects(found: Models) -> Iterator[Block]:
    if not found.terms:
        return
    yield Paragraph(wording.how_to_read(found))
    yield _figure(found)
    folded = len(found.terms) > MAX_UNFOLDED
    test = {"p": "p", "se_robust": "", "df_robust": "", "p_robust": ""}
    test["p_adjusted"] = "Adjusted p"
    if isinstance(fit := found.ordinal, OrdinalFit):
        caption = f"The ordinal model's effects. SE and p (a z test) {OWN_AND_ROBUST}"
        columns = {"term": "Term", "odds": "Odds ratio", "odds_ratio": ""}
        rows = [
            row | {"odds_ratio": odds, "odds": wording.odds(odds) if odds.value else None}
            for row in _rows(fit.coefficients, found.adjusted_p["ordinal"])
            for odds in [fit.odds_ratio(row["term"])]
        ]
        columns |= {"estimate": "Log-odds", "se": "SE"} | test
        yield TableBlock("model_ordinal", caption, columns, rows, folded, _digits(fit))
    if isinstance(linear := found.linear, LinearFit):
        caption = f"The linear model's effects. SE, Satterthwaite's df and p {OWN_AND_ROBUST}"
        columns = {"term": "Term", "estimate": "Rating points", "se": "SE", "df": "df"} | test
        rows = _rows(linear.coefficients, found.adjusted_p["linear"])
        yield TableBlock("model_linear", caption, columns, rows, folded, _digits(linear))


def _figure(found: Models) -> FigureBlock:
    terms = list(found.terms)[:MAX_TERMS]
    panels = [
        Panel(
            f"{name.capitalize()} model",
            "Odds ratio of a higher rating" if name == "ordinal" else "Difference in rating points",
            [fit.coefficients[term].effect for term in terms],
            odds=name == "ordinal",
        )
        for name, fit in found.fits.items()
    ]
    caption = "Each term's effect with its 95% interval. The dashed line marks no effect."
    caption += wording.references(found)
    if len(terms) < len(found.terms):
        caption += f" These are the first {len(terms)} of {len(found.terms)} terms."
    labels = [wording.label(found, term) for term in terms]
    return FigureBlock("model_effects", caption, partial(draw_effects, labels, panels))


def _rows(
    coefficients: Mapping[str, Coefficient], adjusted: Mapping[str, float]
) -> list[dict[str, Any]]:
    return [
        {"term": term, "estimate": c.effect, **vars(c), "p_adjusted": adjusted.get(term)}
        for term, c in coefficients.items()
    ]


def _digits(fit: Fit) -> int:
    return max(wording.digits(coefficient) for coefficient in fit.coefficients.values())


def _variances(found: Models) -> Iterator[Block]:
    if found.levels:
        rows: list[dict[str, Any]] = [
            {"factor": factor, "levels": levels}
            | {name: fit.variances[factor] for name, fit in found.fits.items()}
            for factor, levels in found.levels.items()
        ]
        columns = {"factor": "Random intercept", "levels": "Levels"}
        columns |= {name: f"Variance, {name} model" for name in found.fits}
        caption = "The variance that the fixed effects leave, in squared logits or rating points."
        if isinstance(linear := found.linear, LinearFit):
            rows.append({"factor": "residual", "linear": linear.residual_variance})
            total = sum(row["linear"] for row in rows)
            rows = [dict.fromkeys(columns) | row | {"share": row["linear"] / total} for row in rows]
            columns["share"] = "Share, linear model"
        yield TableBlock("model_variances", caption, columns, rows, digits=3)
    if isinstance(fit := found.ordinal, OrdinalFit):
        yield TableBlock(
            "model_thresholds",
            "The ordinal model's thresholds between neighbouring ratings.",
            {"term": "Between", "estimate": "Log-odds", "se": "SE"},
            _rows(fit.thresholds, {}),
            folded=True,
        )


def _results(found: Models) -> dict[str, Any]:
    shared = ("formula", "ratings", "stimuli", "annotators", "references", "levels")
    results = {name: getattr(found, name) for name in shared} | {"notes": list(found.notes)}
    for name, notes in (("ordinal", found.ordinal_notes), ("linear", found.linear_notes)):
        numbers = {"coefficients": {}, "variances": {}, "converged": False}
        if fit := found.fits.get(name):
            numbers = _fit_results(fit, found.adjusted_p[name])
        results[name] = numbers | {"notes": list(notes)}
    return results


def _fit_results(fit: OrdinalFit | LinearFit, adjusted: Mapping[str, float]) -> dict[str, Any]:
    coefficients = {
        term: _numbers(coefficient) | {"p_adjusted": adjusted.get(term)}
        for term, coefficient in fit.coefficients.items()
    }
    results = {"coefficients": coefficients, "converged": fit.converged}
    if isinstance(fit, LinearFit):
        variances = {**fit.variances, "residual": fit.residual_variance}
        return results | {"variances": variances, "reml_criterion": fit.reml_criterion}
    for term, numbers in coefficients.items():
        numbers["odds_ratio"] = fit.odds_ratio(term)
    return results | {
        "variances": dict(fit.variances),
        "thresholds": {name: _numbers(cut) for name, cut in fit.thresholds.items()},
        "log_likelihood": fit.log_likelihood,
    }


def _numbers(coefficient: Coefficient) -> dict[str, Any]:
    effect = coefficient.effect
    tests = {name: value for name, value in vars(coefficient).items() if name != "effect"}
    reason = {"reason": effect.reason} if effect.reason else {}
    return {"estimate": effect.value, "low": effect.low, "high": effect.high, **tests, **reason}
