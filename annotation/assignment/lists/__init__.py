"""Which stimuli and groups each annotator is shown."""

from annotation.assignment.lists.plan import ListPlan, SuppliedLists, plan_lists, plan_study

__all__ = ["ListPlan", "SuppliedLists", "plan_lists", "plan_study"]
