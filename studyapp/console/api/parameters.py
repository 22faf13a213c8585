"""What the researcher's endpoints accept."""

from typing import Any

from rest_framework import serializers

from studyapp.console.results.uploads import MAX_FILES, MAX_MB


class Paging(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, default=1, help_text="Counted from 1.")
    page_size = serializers.IntegerField(
        min_value=1, max_value=1000, default=100, help_text="Results on a page."
    )


class PanelIds(serializers.Serializer[Any]):
    panel_ids = serializers.BooleanField(
        default=False, help_text="Adds the panel’s ids, which identify people. Owners only."
    )


class RowPaging(PanelIds, Paging):
    page_size = serializers.IntegerField(
        min_value=1, max_value=10_000, default=1000, help_text="Rows on a page."
    )


class MetricUpload(serializers.Serializer[Any]):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        help_text=f"A table of scores, wide or long. Repeat it for up to {MAX_FILES} files, "
        f"{MAX_MB} MB in all.",
    )
    lower_is_better = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="A metric that is a distance or an error. Repeatable.",
    )
    higher_is_better = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="A metric to switch back. Repeatable.",
    )
    replace = serializers.BooleanField(
        default=False, help_text="Drops these metrics’ earlier scores first."
    )
