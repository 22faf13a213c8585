"""Labels and hypotheses that follow from a dataset's own fields, each with its rule."""

from annotation.workshop.labelling.ledger import Decision, Outcome
from annotation.workshop.labelling.records import FIELDS, Labelling, label_records

__all__ = ["FIELDS", "Decision", "Labelling", "Outcome", "label_records"]
