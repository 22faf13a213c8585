from studyapp.console.models.accounts import Invitation, Membership, Role

__all__ = ["Invitation", "Membership", "Role"]
