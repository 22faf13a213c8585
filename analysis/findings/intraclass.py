"""How much of the ratings' variance is the stimuli's."""

from dataclasses import replace

import pandas as pd

from analysis.data import StudyData
from analysis.findings.model_sample import fit_within_limits
from analysis.stats.mixed.intraclass import Icc, intraclass_correlations


def find_icc(data: StudyData) -> Icc:
    icc, note = fit_within_limits(data, _icc)
    if note is None:
        return icc
    # The sample has fewer ratings a stimulus than the means that the study reports.
    counts = data.ratings["sample_id"].value_counts()
    return replace(
        icc, raters=float(1 / (1 / counts).mean()), note=f"{note} {icc.note or ''}".strip()
    )


def _icc(ratings: pd.DataFrame) -> Icc:
    stimuli, annotators = (pd.factorize(ratings[name])[0] for name in ("sample_id", "annotator"))
    return intraclass_correlations(ratings["rating"].to_numpy(float), stimuli, annotators)
