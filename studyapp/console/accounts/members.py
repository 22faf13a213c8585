"""Changing who has which role in a study."""

from django.db import transaction

from annotation.domain.links import end_previews
from annotation.domain.locks import lock_study
from annotation.errors import InputError
from studyapp.console.models import Membership, Role


@transaction.atomic
def change_role(member: Membership, role: Role | None) -> None:
    """None takes the person off the study.

    Nobody knows which links they hold, so every link that could give back what they lose ends.
    """
    study, user = member.study, member.user
    lock_study(study)
    if role != Role.OWNER:
        owners = study.memberships.filter(role=Role.OWNER)
        if list(owners) == [member]:
            raise InputError(f"{user} is the only owner. Make someone else an owner first.")
        # Or a former owner could let themselves back in.
        study.invitations.filter(invited_by=user).delete()
    if role is None or role < member.role:
        study.invitations.filter(role__gt=role or 0).delete()
    if role is None:
        member.delete()
        end_previews(study)
    else:
        study.memberships.filter(pk=member.pk).update(role=role)
    text = f"{user} was removed." if role is None else f"{user} was made {role.label}."
    study.events.create(action="role", text=text)
