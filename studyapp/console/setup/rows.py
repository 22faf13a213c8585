"""Forms for the two lists in a study file: practice trials and profile questions."""

import hashlib
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotation.errors import InputError
from annotation.files.images import open_image
from studyapp.console.setup.forms import TextField, lines_of


class PracticeForm(forms.Form):
    image = forms.CharField(required=False, widget=forms.HiddenInput)
    upload = forms.FileField(
        label="Image",
        required=False,
        help_text="One that is not in the study.",
        widget=forms.FileInput({"accept": "image/*"}),
    )
    prompt = forms.CharField(label="Description", widget=forms.TextInput({"dir": "auto"}))
    feedback = forms.CharField(
        label="Shown after the rating", required=False, widget=forms.TextInput({"dir": "auto"})
    )

    def clean(self) -> None:
        upload: UploadedFile | None = self.cleaned_data.get("upload")
        if upload:
            content = upload.read()
            try:
                open_image(content, str(upload.name))
            except InputError as error:
                self.add_error("upload", str(error))
            # Named by its content, so that another image under the same name counts as a change.
            suffix = PurePosixPath(str(upload.name)).suffix[:10]
            self.cleaned_data["image"] = hashlib.sha256(content).hexdigest()[:16] + suffix
        elif not self.cleaned_data.get("image"):
            self.add_error("upload", "Choose an image.")

    def row(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("image", "prompt", "feedback")}


class ProfileForm(forms.Form):
    question = forms.CharField(widget=forms.TextInput({"dir": "auto"}))
    name = forms.SlugField(label="Column in the export", help_text="Such as age_group.")
    options = TextField(
        required=False,
        help_text="One a line. With none, people type their answer.",
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    required = forms.BooleanField(label="Must be answered", required=False)

    def row(self) -> dict[str, Any]:
        row = {name: self.cleaned_data[name] for name in ("question", "name", "required")}
        return row | {"options": lines_of(self.cleaned_data["options"])}


PracticeRows = forms.formset_factory(PracticeForm, can_delete=True, can_delete_extra=False)
ProfileRows = forms.formset_factory(ProfileForm, can_delete=True, can_delete_extra=False)


def filled(rows: Any) -> list[Any]:
    return [form for form in rows if form.cleaned_data and form not in rows.deleted_forms]
