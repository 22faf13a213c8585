from studyapp.console.models.accounts import Invitation, Membership, Role
from studyapp.console.models.analyses import Analysis
from studyapp.console.models.checklist import Checklist
from studyapp.console.models.jobs import Job
from studyapp.console.models.reports import Report
from studyapp.console.models.sent_forms import SentForm
from studyapp.console.models.tokens import ApiToken

__all__ = [
    "Analysis",
    "ApiToken",
    "Checklist",
    "Invitation",
    "Job",
    "Membership",
    "Report",
    "Role",
    "SentForm",
]
