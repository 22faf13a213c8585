from django import forms

from studyapp.console.models import Role


class InvitationForm(forms.Form):
    note = forms.CharField(label="Who it is for", max_length=100, required=False)
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=lambda value: Role(int(value)),
        required=False,
        empty_value=None,
    )
