"""From tables, a dataset or a bundle to the checked `StudyData` that every finding starts from."""

from analysis.inputs.bundle import load_bundle
from analysis.inputs.load import load_files
from analysis.inputs.options import Options
from analysis.inputs.pool import load_bundles
from analysis.inputs.sources import TableSource

__all__ = ["Options", "TableSource", "load_bundle", "load_bundles", "load_files"]
