"""How far the annotators agree, and how well the stimuli's means would repeat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data import Skipped, StudyData
from analysis.findings.intraclass import find_icc
from analysis.stats.agreement import Agreement, Alphas, agreement
from analysis.stats.mixed.intraclass import Icc
from analysis.stats.split_half import SplitHalf, split_half


@dataclass(frozen=True, kw_only=True)
class AgreementFinding(Agreement):
    """Its items are stimuli, its raters annotators and its clusters prompts."""

    split_half: SplitHalf
    icc: Icc


def find_agreement(data: StudyData) -> AgreementFinding | Skipped:
    if data.ratings.empty:
        return Skipped("There are no ratings by included annotators. Give --ratings.")
    found = agreement(*_coded_ratings(data), data.random("agreement"), near=data.scale.span / 4)
    return AgreementFinding(**vars(found), split_half=find_split_half(data), icc=find_icc(data))


def find_alphas(data: StudyData) -> Alphas:
    """Those of `find_agreement`, without the wait for its other measures."""
    return agreement(*_coded_ratings(data), data.random("agreement")).alpha


def find_split_half(data: StudyData, *, ranks: bool = False) -> SplitHalf:
    return split_half(*_coded_ratings(data), data.random("split half"), ranks=ranks)


def _coded_ratings(data: StudyData) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each rating's stimulus, annotator and value; and each stimulus's cluster."""
    return (
        data.stimuli.index.get_indexer(data.ratings["sample_id"]),
        pd.factorize(data.ratings["annotator"], sort=True)[0],
        data.ratings["rating"].to_numpy(dtype=float),
        pd.factorize(data.stimuli["cluster"], sort=True)[0],
    )
