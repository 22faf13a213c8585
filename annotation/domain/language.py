"""The language in which to tell an annotator that something went wrong."""

from contextlib import suppress

from annotation.languages import ENGLISH
from annotation.models import Study


def language_of(**which: object) -> str:
    """English if there is no such study, or reading it is what went wrong."""
    with suppress(Exception):
        return Study.objects.only("settings").get(**which).config.language
    return ENGLISH
