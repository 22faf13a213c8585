"""The study file: what it may hold, and reading it."""

from annotation.config.panel import PanelSettings
from annotation.config.read import parse_config, read_config
from annotation.config.schema import (
    AnalysisPlan,
    ListRules,
    ProfileQuestion,
    QualityRules,
    StudyConfig,
)

__all__ = [
    "AnalysisPlan",
    "ListRules",
    "PanelSettings",
    "ProfileQuestion",
    "QualityRules",
    "StudyConfig",
    "parse_config",
    "read_config",
]
