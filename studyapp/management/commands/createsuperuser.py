from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.core.management.base import CommandError

from annotation.errors import InputError
from annotation.management.database import prepare_database


class Command(createsuperuser.Command):
    help = "Make an account for the researcher's pages."

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            prepare_database()
        except InputError as error:
            raise CommandError(str(error)) from error
        return super().execute(*args, **options)
