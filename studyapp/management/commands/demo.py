from argparse import ArgumentParser
from typing import Any

from annotation.links import DEFAULT_PORT, site_address, study_link
from annotation.management.base import UserCommand
from annotation.management.database import prepare_database
from studyapp import demo
from studyapp.console.reports import report_page
from studyapp.server import free_address, serve


class Command(UserCommand):
    help = "Serve the bundled study, beside a copy with simulated answers and its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=DEFAULT_PORT, metavar="P", help="default: %(default)s"
        )

    def handle(self, *, port: int, **options: Any) -> None:
        address = free_address("127.0.0.1", port)
        prepare_database()
        live, simulated = demo.bundled_study(demo.LIVE), demo.bundled_study(demo.SIMULATED)
        if not report_page(simulated).exists():
            self.note("Simulating annotators and analysing their answers. This happens once.")
            demo.simulate_and_analyze(simulated)
        username, password = demo.new_login()
        site = site_address(port)
        self.say(
            f"\n  Take the study     {study_link(live, site)}"
            f"\n  Researcher login   {site}/login/"
            f"\n                     username: {username}   password: {password}"
            f"\n  Simulated report   {report_page(simulated).as_uri()}"
            "\n\nCtrl-C stops the server."
        )
        self.stdout.flush()
        serve(address, port)
