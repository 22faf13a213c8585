"""Which stimuli and groups each annotator is shown."""

from annotation.assignment.lists.plan import ListPlan, plan_lists

__all__ = ["ListPlan", "plan_lists"]
