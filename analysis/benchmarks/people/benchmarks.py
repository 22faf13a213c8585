"""The benchmarks on which people can be set beside models."""

from types import ModuleType

from analysis.benchmarks.people import okdcl, partonomy, perception

# Each has `Answer`, which a study keeps of a model for each question; `read_answers(files,
# questions)`, giving a name, those answers and warnings; and `tallies(data)`.
SCORED: dict[str | None, ModuleType] = {
    "perception": perception,
    "partonomy": partonomy,
    "okdcl": okdcl,
}
