"""R's CPU time for a mixed model with its standard errors, without starting R or reading data."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from annotation.config.formula import parse_formula

SCRIPT = Path(__file__).with_name("r_models.R")


@dataclass(frozen=True)
class RFit:
    seconds: float
    criterion: float  # clmm's log-likelihood, or lmer's REML criterion


def fit_in_r(function: str, frame: pd.DataFrame, formula: str, repeats: int = 1) -> RFit:
    """The fastest of `repeats` calls of "clmm" or "lmer". Every column is taken as a factor."""
    parsed = parse_formula(formula)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        frame[["rating", *parsed.columns]].to_csv(path, index=False)
        command = ["Rscript", SCRIPT, function, path, f"rating ~ {parsed}", str(repeats)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return RFit(**json.loads(output))
