from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.management.base import UserCommand
from annotation.management.database import prepare_database
from studyapp.console.jobs.worker import run_in_this_process, work


class Command(UserCommand):
    help = "Run the console's background jobs. `serve` does this too, unless given --no-worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # How `serve` starts a worker, and how a worker starts a job.
        parser.add_argument("--attached", action="store_true", help=SUPPRESS)
        parser.add_argument("--job", type=int, help=SUPPRESS)

    def handle(self, *, attached: bool, job: int | None, **options: Any) -> None:
        if job is not None:
            run_in_this_process(job)
            return
        if not attached:
            prepare_database()
            self.say("Waiting for jobs. Ctrl-C stops the worker.")
            self.stdout.flush()
        work(attached)
