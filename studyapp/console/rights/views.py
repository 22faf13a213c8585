from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.errors import counted
from annotation.models import Answer, PanelIdentity, Study, Submission
from annotation.panels.prolific import AWAITING_REVIEW
from studyapp.console.access import ConsoleRequest, study_view
from studyapp.console.models import Role
from studyapp.console.rights import erasing


@study_view(get=Role.OWNER, post=Role.OWNER)
def erase_annotator(request: ConsoleRequest, study: Study, pseudonym: str) -> HttpResponse:
    person = get_object_or_404(study.annotators, pseudonym=pseudonym)
    if request.method != "POST":
        context = {
            "person": person,
            "answers": Answer.objects.filter(trial__annotator=person).count(),
            "unpaid": person.panel_status == AWAITING_REVIEW,
        }
        return render(request, "console/rights/erase_annotator.html", context)
    erasing.erase_annotator(study, pseudonym)
    messages.success(request, "The annotator and their answers are erased.")
    return redirect("annotators", study.slug)


@study_view(get=Role.OWNER, post=Role.OWNER)
def erase_panel_ids(request: ConsoleRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        waiting = Submission.objects.filter(panel_study__study=study, status=AWAITING_REVIEW)
        context = {
            "people": PanelIdentity.objects.filter(annotator__study=study).count(),
            "unpaid": waiting.count(),
        }
        return render(request, "console/rights/erase_panel_ids.html", context)
    people = counted(erasing.erase_panel_ids(study), "annotator")
    messages.success(request, f"The panel ids of {people} are erased. Their answers stay.")
    return redirect("annotators", study.slug)
