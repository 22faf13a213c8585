"""Forms over the study file. Its schema does the checking, so they accept what the file accepts."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from django import forms
from django.forms import BoundField
from django.http import QueryDict

from annotation.config import StudyConfig
from annotation.config.read import changed_config
from annotation.domain.plan import CHANGEABLE
from annotation.errors import InputError, Problem
from annotation.importers.materials import check_analysis_model
from annotation.models import Study
from studyapp.console.setup.sections import Setting

NUMBERS = {"integer": forms.IntegerField, "number": forms.FloatField}
SCHEMA = StudyConfig.model_json_schema()


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def is_frozen(study: Study) -> bool:
    return study.state != Study.State.DRAFT or study.simulated


class SettingsForm(forms.Form):
    """Only what was changed on the page is saved, so two editors do not undo each other."""

    def __init__(
        self,
        study: Study,
        headings: Mapping[str, tuple[Setting, ...]],
        data: QueryDict | None,
        can_edit: bool,
    ) -> None:
        super().__init__(data)
        self.headings, self.config = headings, study.config
        for setting in (each for settings in headings.values() for each in settings):
            frozen = is_frozen(study) and setting.key.partition(".")[0] not in CHANGEABLE
            value = reduce(getattr, setting.key.split("."), study.config)
            self.fields[setting.key] = _field(
                setting,
                initial="\n".join(value) if isinstance(value, tuple) else value,
                disabled=frozen or not can_edit,
            )

    def groups(self) -> Iterator[tuple[str, list[BoundField]]]:
        for heading, settings in self.headings.items():
            yield heading, [self[setting.key] for setting in settings]

    @property
    def editable(self) -> bool:
        return not all(field.disabled for field in self.fields.values())

    @property
    def too_late(self) -> list[str]:
        """The labels of what was changed on a page from before the plan froze."""
        return [
            str(field.label)
            for field in self
            if field.field.disabled
            and field.html_initial_name in self.data
            and self._as_typed(field, field.html_name)
            != self._as_typed(field, field.html_initial_name)
        ]

    def _as_typed(self, field: BoundField, name: str) -> Any:
        return field.field.widget.value_from_datadict(self.data, self.files, name)

    def clean(self) -> None:
        changes: dict[str, Any] = {}
        for key in set(self.changed_data) & self.cleaned_data.keys():
            table, _, name = key.rpartition(".")
            (changes.setdefault(table, {}) if table else changes)[name] = self._value(key)
        try:
            config = changed_config(self.config, changes, "")
            check_analysis_model(config)
        except InputError as error:
            for problem in error.problems:
                self._blame(problem)
        else:
            self.config = config

    def _value(self, key: str) -> Any:
        value, types = self.cleaned_data[key], _types(key)
        if "array" in types:
            return lines_of(value)
        return None if value == "" and "null" in types else value

    def _blame(self, problem: Problem) -> None:
        """A problem names a key, a line of one, or a whole table."""
        key, line = re.subn(r"\[\d+\]$", "", problem.place)
        if key in self.fields:
            self.add_error(key, f"{'Each line' if line else 'This'} {problem.message}")
        elif key in {name.partition(".")[0] for name in self.fields}:
            self.add_error(None, f"The {key} {problem.message}")
        else:
            self.add_error(
                "analysis.model" if "analysis.model" in self.fields else None, str(problem)
            )


def _types(key: str) -> set[str]:
    schema = SCHEMA
    for name in key.split("."):
        schema = schema["properties"][name]
        if "$ref" in (table := schema.get("anyOf", [schema])[0]):
            schema = SCHEMA["$defs"][table["$ref"].rpartition("/")[2]]
    return {each["type"] for each in schema.get("anyOf", [schema])}


def _field(setting: Setting, **options: Any) -> forms.Field:
    types = _types(setting.key)
    options |= {"label": setting.label, "help_text": setting.help, "required": False}
    options["show_hidden_initial"] = not options["disabled"]
    if setting.choices:
        return forms.ChoiceField(choices=setting.choices, **options)
    if "boolean" in types:
        return forms.BooleanField(**options)
    if number := next((NUMBERS[name] for name in types if name in NUMBERS), None):
        options["required"] = "null" not in types
        return number(**options)
    widget = forms.Textarea({"rows": setting.rows}) if setting.rows else forms.TextInput()
    widget.attrs["dir"] = "auto"
    return TextField(widget=widget, **options)
