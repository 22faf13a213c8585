"""What is stored. Constraints hold the invariants; the rules are in `annotation.domain`."""

from annotation.models.annotator import Annotator, PanelIdentity, Withdrawal
from annotation.models.answer import Answer, Trial
from annotation.models.metric import Metric, MetricScore
from annotation.models.stimulus import Stimulus, StoredFile, StudyList
from annotation.models.study import Event, Study

__all__ = [
    "Annotator",
    "Answer",
    "Event",
    "Metric",
    "MetricScore",
    "PanelIdentity",
    "Stimulus",
    "StoredFile",
    "Study",
    "StudyList",
    "Trial",
    "Withdrawal",
]
