"""The mixed models in sentences."""

import math

import numpy as np

from analysis.findings.models import Models
from analysis.report.phrases import listed, percent, with_interval
from analysis.stats.estimate import CONFIDENCE, Estimate
from analysis.stats.mixed.fit import Coefficient
from analysis.stats.mixed.linear import LinearFit
from analysis.stats.mixed.ordinal import OrdinalFit
from annotation.errors import counted
from annotation.formula import parse_formula

DESCRIBED = 2


def findings(found: Models) -> list[str]:
    if not any(fit.converged for fit in found.fits.values()):
        return ["No mixed model converged, so none of their estimates should be quoted."]
    if not found.terms:
        return _variance_shares(found)
    clear = _clear_terms(found)
    total = counted(len(found.terms), "effect")
    if not clear:
        return [
            f"The mixed models found no clear effect ({total} tested). That does not show there "
            "is none: see what sizes the intervals allow."
        ]
    sentences = [_describe(found, term) for term in clear[:DESCRIBED]]
    if len(found.terms) > len(sentences):
        sentences.append(
            f"{len(clear):,} of the mixed models' {total} {'were' if clear[1:] else 'was'} clear "
            "after adjusting for their number."
        )
    return sentences


def introduction(found: Models, planned: bool) -> str:
    text = (
        f"The model is rating ~ {found.formula}, fitted to {counted(found.ratings, 'rating')} of "
        f"{counted(found.stimuli, 'stimulus', 'stimuli')} by "
        f"{counted(found.annotators, 'annotator')}. The ordinal version uses only the order of the "
        "scale's points; the linear one takes them as evenly spaced."
    )
    if not planned:
        text += " This is the default formula; --model sets another."
    if found.references:
        references = (f"{level} for {name}" for name, level in found.references.items())
        text += f" Levels are compared with {listed(references)}."
    if numbers := [n for n in _fixed_columns(found) if n not in found.references]:
        text += f" Taken as numbers, with a straight-line effect per unit: {listed(numbers)}."
    return text


def how_to_read(found: Models) -> str:
    text = (
        "Each effect holds the other terms fixed. An odds ratio of 2 means that one annotator has "
        "twice the odds of rating above any given point, which the ordinal model assumes to be "
        "the same at every point. An effect is called clear when its adjusted p is below 0.05 in "
        "every model that tests it. Effects are associations among these stimuli; they are causes "
        "only where the design varied nothing else."
    )
    if any(len(parts) > 1 for parts in found.terms.values()):
        text += (
            " Where columns interact, each one's own effect holds at the others' reference level, "
            "or at zero for a number."
        )
    return text


def methods(found: Models) -> list[str]:
    how = {
        "ordinal": "a cumulative-logit model (Laplace approximation, Wald intervals)",
        "linear": "a linear model (REML, Satterthwaite degrees of freedom)",
    }
    sentence = (
        f"We fitted {listed(how[name] for name in found.fits)} with the formula "
        f"rating ~ {found.formula} to {counted(found.ratings, 'rating')}"
    )
    if len(found.terms) > 1:
        sentence += ", and adjusted the effects' p-values by the Benjamini–Hochberg method"
    failures = [
        f"The {n} model did not converge." for n, f in found.fits.items() if not f.converged
    ]
    return [f"{sentence}.", *found.notes, *failures]


def label(found: Models, term: str) -> str:
    (name, level), *others = parts = found.terms[term]
    if others:
        return " × ".join(f"{name}: {level}" if level else name for name, level in parts)
    return f"{name}: {level}" if level else f"{name}, per unit"


def odds(ratio: Estimate) -> str:
    """To three significant figures, since odds ratios span many orders of magnitude."""
    value, *ends = (_significant(x) for x in (ratio.value, ratio.low, ratio.high) if x is not None)
    return f"{value} [{', '.join(ends)}]" if ends else value


def digits(coefficient: Coefficient) -> int:
    """Enough decimals to show the standard error."""
    return min(max(2, -math.floor(math.log10(coefficient.se or 1))), 8)


def _significant(ratio: float) -> str:
    if not 1e-6 < ratio < 1e6:
        return f"{ratio:.1e}"
    if abs(ratio - 1) < 0.01:  # a small step per unit of a large number
        return f"{ratio:.6g}"
    figures = 3 if ratio > 1 else 2
    return np.format_float_positional(ratio, figures, unique=False, fractional=False).rstrip(".")


def _fixed_columns(found: Models) -> list[str]:
    return list(dict.fromkeys(name for parts in found.terms.values() for name, _ in parts))


def _clear_terms(found: Models) -> list[str]:
    """The best attested first."""
    tests = found.adjusted_p.values()
    worst = {t: max((p[t] for p in tests if t in p), default=1) for t in found.terms}
    return sorted((term for term, p in worst.items() if p < 1 - CONFIDENCE), key=worst.__getitem__)


def _describe(found: Models, term: str) -> str:
    sizes = []
    if isinstance(found.linear, LinearFit) and found.linear.converged:
        coefficient = found.linear.coefficients[term]
        points = with_interval(coefficient.effect, digits(coefficient), signed=True)
        sizes.append(f"a difference of {points} rating points")
    if isinstance(found.ordinal, OrdinalFit) and (ratio := found.ordinal.odds_ratio(term)).low:
        sizes.append(f"{odds(ratio)} times the odds of a higher rating")
    (name, level), *others = found.terms[term]
    interacts = any(len(t) > 1 and name in t for t in parse_formula(found.formula).fixed)
    if others or found.aliased:
        subject = f"the term {term}"
    elif level:
        subject = f"{name} “{level}” rather than “{found.references[name]}”"
    else:
        subject = f"each further unit of {name}"
    condition = ", at the reference of what it interacts with" if interacts and not others else ""
    return f"In the mixed models, {subject} went with {listed(sizes) or 'a change'}{condition}."


def _variance_shares(found: Models) -> list[str]:
    if not isinstance(fit := found.linear, LinearFit) or not fit.converged:
        return []
    total = sum(fit.variances.values()) + fit.residual_variance
    shares = (f"{percent(variance / total)} to {name}" for name, variance in fit.variances.items())
    return [f"The linear mixed model puts down the ratings' variance {listed(shares)}."]
