"""Loading a stored study for analysis, in CPU seconds, beside another checkout of studyapp.

python -m benchmarks.load_study --against CHECKOUT [--profile]

The other checkout, with its own .venv, imports and simulates the study. This one upgrades a copy
of that home folder, so both load the same 9,600 stimuli and about 44,000 answers.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parents[1]
PROMPTS, SYSTEMS, CHECKS = 1200, 8, 4
STUDY = "annotators_per_list = 4\n[lists]\nsize = 16\nchecks = 2\n"
LOAD = """
import cProfile, gc, time
gc.set_threshold(100_000, 20, 100)  # as `analyze` does
from analysis.inputs import load_bundle
from annotation.exports.bundle import bundle_files
from annotation.models import Answer, Study

def load():
    study, start = Study.objects.get(simulated=True), time.process_time()
    files = bundle_files(study, *[True][: bundle_files.__code__.co_argcount - 1])  # as analyze does
    middle = time.process_time()
    data = load_bundle(files)
    end = time.process_time()
    print(middle - start, end - middle, Answer.objects.count(), data.ratings["rating"].sum())
"""
PROFILE = "cProfile.runctx('load()', globals(), locals(), sort='cumulative')"


def write_dataset(folder):
    folder.mkdir()
    rows = [
        (f"scene {prompt}", f"system_{system}", "false", "")
        for prompt in range(PROMPTS)
        for system in range(SYSTEMS)
    ]
    rows += [(f"decoy {check}", "", "true", 1) for check in range(CHECKS)]
    with (folder / "metadata.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file_name", "prompt", "system", "attention_check", "hypothetical_score"])
        for number, row in enumerate(rows):
            Image.new("RGB", (16, 16), (*divmod(number, 256), 99)).save(folder / f"{number}.png")
            writer.writerow([f"{number}.png", *row])
    (folder / "study.toml").write_text(STUDY)
    return folder


def manage(checkout, home, *words):
    python = sys.executable if checkout == HERE else checkout / ".venv" / "bin" / "python"
    environment = os.environ | {"STUDYAPP_HOME": str(home)}
    command = [python, "manage.py", *words]
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    return sys.exit(done.stderr) if done.returncode else done.stdout


def load(checkout, home, call="load()"):
    return manage(checkout, home, "shell", "-v0", "-c", f"exec({LOAD + call!r}, {{}})")


def measure(other, folder, profile):
    theirs, ours = folder / "theirs", folder / "ours"
    if not theirs.exists():
        theirs.mkdir()
        manage(other, theirs, "migrate")
        manage(other, theirs, "import_dataset", write_dataset(folder / "set"), "--study", "big")
        manage(other, theirs, "simulate", "--study", "big", "--annotators", "2500")
    shutil.rmtree(ours, ignore_errors=True)
    shutil.copytree(theirs, ours)
    manage(HERE, ours, "migrate")
    if profile:
        print("\n".join(load(HERE, ours, PROFILE).splitlines()[:60]))
    totals, sums = [], set()
    for name, checkout, home in (("the other", other, theirs), ("this one", HERE, ours)):
        exports, reading, answers, total = map(float, load(checkout, home).split())
        print(f"{name}: {exports:.1f} s to export {answers:,.0f} answers, {reading:.1f} s to read")
        totals.append(exports + reading)
        sums.add(total)
    print(f"This one takes {totals[1] / totals[0]:.0%} of the other's time.")
    if len(sums) > 1:
        sys.exit("They loaded different ratings.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="to use its study again")
    parser.add_argument("--profile", action="store_true")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = (flags.keep or Path(name)).resolve()
        folder.mkdir(exist_ok=True)
        measure(flags.against.resolve(), folder, flags.profile)


if __name__ == "__main__":
    main()
