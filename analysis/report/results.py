"""results.json: every section's numbers, as strict JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analysis.data import StudyData
from analysis.report.blocks import Section
from analysis.stats.estimate import Estimate
from annotation import VERSION

FORMAT = 1


def gather_results(data: StudyData, sections: Sequence[Section]) -> dict[str, Any]:
    results: dict[str, Any] = {"format": FORMAT, "version": VERSION, "simulated": data.simulated}
    # Scripts may loop over these whether or not their sections ran.
    results |= {"counts": {}, "pairs": {}, "groups": {}, "metrics": {}}
    for section in sections:
        _merge(results, plain(section.results))
    results["skipped"] = {section.key: section.skipped for section in sections if section.skipped}
    return results


def plain(value: Any) -> Any:
    """With Python's own types throughout, and None for a number that is not finite."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int) or value is None:
        return value
    if isinstance(value, Estimate):
        value = value.as_json()
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    return [plain(inner) for inner in value]


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _merge(into: dict[str, Any], additions: Mapping[str, Any]) -> None:
    for key, value in additions.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value
