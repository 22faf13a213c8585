import os
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.conf import settings

from annotation.actor import acting_as
from annotation.domain.links import DEFAULT_PORT, site_address, study_link
from annotation.errors import InputError
from annotation.management.base import UserCommand
from annotation.management.database import prepare_database
from annotation.models import Study
from studyapp import demo
from studyapp.console import reports
from studyapp.console.jobs.processes import start_child, when_parent_ends
from studyapp.server import free_address, serve


class Command(UserCommand):
    help = "Serve the bundled studies, each beside a copy with simulated answers and its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=DEFAULT_PORT, metavar="P", help="default: %(default)s"
        )
        # In a process of its own, so that the server does not keep the analysis's libraries.
        parser.add_argument("--build", action="store_true", help=SUPPRESS)

    def handle(self, *, port: int, build: bool, **options: Any) -> None:
        if build:
            when_parent_ends(lambda: os._exit(1))
            with acting_as(demo.USERNAME):
                demo.build()
            return
        address = free_address("127.0.0.1", port)
        prepare_database()
        if not demo.is_built():
            self.note("Simulating annotators and analysing their answers. This happens once.")
            with start_child("demo", "--build") as builder:
                failed = builder.wait()
            if failed and not demo.is_open():
                raise InputError("The demo could not be set up.")
            if failed:
                self.warn(["The simulated studies are not complete. The next start tries again."])
        self.say(self.welcome(site_address(port)))
        self.stdout.flush()
        serve(address, port)

    def welcome(self, site: str) -> str:
        username, password = demo.new_login()
        login = f"username: {username}   password: {password}"
        lines = [
            ("Take the study", study_link(Study.objects.get(slug=demo.LIVE), site)),
            *_report_links("Simulated report", demo.SIMULATED, site),
            ("Vote on four systems", study_link(Study.objects.get(slug=demo.SYSTEMS), site)),
            *_report_links("Simulated leaderboard", demo.SYSTEMS_SIMULATED, site),
            ("Researcher login", f"{site}/login/"),
            ("", login),
        ]
        text = "".join(f"\n  {title:<22} {link}" for title, link in lines)
        return f"{text}\n\nCtrl-C stops the server."


def _report_links(title: str, slug: str, site: str) -> Iterator[tuple[str, str]]:
    report = reports.report_status(Study.objects.get(slug=slug)).report
    if report and report.simulated:
        yield title, f"{site}/studies/{slug}/results/report/"
        if (page := settings.MEDIA_ROOT / reports.page_path(report)).is_file():
            yield "", page.as_uri()
