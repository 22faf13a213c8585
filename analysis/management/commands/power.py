from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.flags import add_table_flags
from annotation.errors import InputError
from annotation.files.tables.columns import column_rules
from annotation.management.base import UserCommand


def share(text: str) -> float:
    """A number under 1 without a percent sign is a share; any other is a percentage."""
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not a share such as 0.2 or 20%") from None
    return value / 100 if "%" in text or value >= 1 else value


def sizes(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not a list such as 30,60,90") from None


class Command(UserCommand):
    help = "Simulate a study to find how many annotators its pairs need, and what they cost."

    def add_arguments(self, parser: CommandParser) -> None:
        source = parser.add_mutually_exclusive_group().add_argument
        source("--study", metavar="SLUG", help="a stored study (default: the only one)")
        source("--dataset", type=Path, metavar="PATH", help="a folder or zip; needs no database")
        add = parser.add_argument
        add("--config", type=Path, metavar="study.toml", help="the study file for --dataset")
        add("--out", type=Path, metavar="DIR", help="also write the curve's figure, CSV and JSON")

        group = parser.add_argument_group("what to assume (default: the hypothetical scores)")
        add = group.add_argument
        add("--pilot", type=Path, metavar="FILE", help="a pilot's ratings, as for `analyze`")
        add_table_flags(group)
        add("--sd", type=float, metavar="POINTS", help="spread of ratings (default 0.8 on 1-5)")

        add = parser.add_argument_group("what to find").add_argument
        add("--power", type=share, default=0.8, metavar="SHARE", help="wanted (default 80%%)")
        add("--margin", type=float, metavar="POINTS", help="the smallest drop that matters")
        add("--sizes", type=sizes, metavar="N,N,…", help="annotators per list to show")
        add("--runs", type=int, metavar="N", help="simulated studies at each (default 1000)")
        add("--seed", type=int, default=0, metavar="N", help="default 0")

        add = parser.add_argument_group("cost").add_argument
        add("--hourly-pay", type=float, metavar="AMOUNT", help="in any currency (default 12)")
        add("--fee", type=share, metavar="SHARE", help="the panel's (default 33.3%%)")
        add("--exclusion-rate", type=share, metavar="SHARE", help="paid, not used (default 10%%)")
        add("--minutes", type=float, help="for one annotator (default: from the lists' length)")

    def handle(self, *args: Any, **flags: Any) -> None:
        from analysis.inputs import Options
        from analysis.power import Budget, find_power
        from analysis.power.inputs import planned_design, read_pilot, with_plan
        from analysis.power.text import power_report

        def given(*names: str) -> dict[str, Any]:
            return {name: flags[name] for name in names if flags[name] is not None}

        budget = Budget(**given("minutes", "hourly_pay", "fee", "exclusion_rate"))
        options = Options(
            **given("margin", "repeats", "wide"), columns=column_rules(flags["column"])
        )
        if flags["dataset"]:
            dataset, lists, config = planned_design(flags["dataset"], flags["config"])
        elif flags["config"]:
            raise InputError("--config goes with --dataset. A stored study has its own settings.")
        else:
            from annotation.domain.plan import planned_lists
            from annotation.management.studies import chosen_study
            from annotation.storage import stored_dataset

            study = chosen_study(flags["study"], note=self.note)
            dataset, lists, config = stored_dataset(study), planned_lists(study), study.config
        pilot = None
        if flags["pilot"]:
            pilot, warnings = read_pilot(flags["pilot"], dataset, config, options)
            self.warn(warnings)
        power = find_power(
            dataset,
            lists,
            with_plan(config, options),
            pilot=pilot,
            target=flags["power"],
            budget=budget,
            spread=flags["sd"],
            **given("sizes", "runs", "seed"),
        )
        self.say(power_report(power))
        if flags["out"]:
            from analysis.power.files import write_power

            write_power(power, flags["out"].expanduser())
            self.say(f"Figure: {flags['out'] / 'power.png'}")
