"""The entry point behind `studyapp` and `manage.py`."""

import io
import os
import sys

from annotation import VERSION
from annotation.errors import InputError


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "studyapp.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot take every prompt
    if sys.argv[1:] == ["--version"]:
        print(f"studyapp {VERSION}")
        return
    try:
        import django
        from django.core.management import execute_from_command_line
    except ImportError:
        sys.exit("Django is not installed here. Run ./dev setup, then: source .venv/bin/activate")
    try:
        django.setup()
    except InputError as error:
        sys.exit(f"Error: {error}")
    execute_from_command_line()
