"""Small stored studies, and commands run on them in this process."""

import csv
import io
from hashlib import sha256
from itertools import product
from pathlib import Path

from django.core.management import call_command
from PIL import Image

from annotation.domain.importing import import_study
from annotation.domain.life_cycle import open_study
from annotation.files.fileset import open_files
from annotation.importers.materials import gather_materials


def write_folder(folder, lists=2, items=4, checks=2, toml=""):
    """`items` a list, prompted "item L.I"; checks prompted "decoy N", which expect a 1.

    When `toml` has rank_by, the first three items share a prompt and so form a group.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    rows = [
        [f"S{number}{item}", f"item {number}.{item}", "false", 5 - item % 3, number, "secret-label"]
        for number in range(lists)
        for item in range(items)
    ]
    if "rank_by" in toml:
        for row in rows[:3]:
            row[1] = "item shared"
    rows += [
        [f"C{check}", f"decoy {check}", "true", 1, "", "secret-label"] for check in range(checks)
    ]
    with (folder / "metadata.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        columns = ["sample_id", "prompt", "attention_check", "hypothetical_score", "list", "maker"]
        writer.writerow([*columns, "file_name"])
        for shade, row in enumerate(rows):
            Image.new("RGB", (8, 6), (shade * 8 % 256, shade // 32, 99)).save(
                folder / f"{row[0]}.png"
            )
            writer.writerow([*row, f"{row[0]}.png"])
    (folder / "study.toml").write_text(toml)
    return folder


def colour_of(name):
    return tuple(sha256(name.encode()).digest()[:3])


def write_edits(folder, prompts=range(4), systems=("ours", "theirs"), checks=2):
    """An editing dataset: each system's edit of a source image, prompted "edit N"."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    rows = [(f"{s}-{n}", f"edit {n}", n, s, "false") for n in prompts for s in systems]
    rows += [(f"check-{n}", f"decoy {n}", n, "", "true") for n in range(checks)]
    lines = ["sample_id,prompt,file_name,source_image,maker,attention_check"]
    for name, prompt, number, system, check in rows:
        for image in (name, f"source-{number}"):
            Image.new("RGB", (64, 48), colour_of(image)).save(folder / f"{image}.png")
        lines.append(f"{name},{prompt},{name}.png,source-{number}.png,{system},{check}")
    (folder / "metadata.csv").write_text("\n".join(lines))
    return folder


SUBJECTS = [
    "kite",
    "owl",
    "boat",
    "lamp",
    "fern",
    "tram",
    "harp",
    "comet",
    "otter",
    "anvil",
    "cactus",
    "violin",
    "igloo",
]
VOTE = '[[questions]]\ntype = "comparison"\ntext = "Which image is better?"\n'


def write_systems(folder, toml=VOTE, systems=("ours", "base", "old"), prompts=8, seeds=1):
    """Each system's images of "a kite", "a owl" and so on, named as in ours-kite-0."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["sample_id,prompt,file_name,system,seed,category"]
    for system, subject, seed in product(systems, SUBJECTS[:prompts], range(seeds)):
        name = f"{system}-{subject}-{seed}"
        Image.new("RGB", (64, 64), tuple(sha256(name.encode()).digest()[:3])).save(
            folder / f"{name}.png"
        )
        lines.append(f"{name},a {subject},{name}.png,{system},{seed},{len(subject)} letters")
    (folder / "metadata.csv").write_text("\n".join(lines))
    (folder / "study.toml").write_text(toml)
    return folder


def make_study(folder, slug="pilot", opened=True, **shape):
    materials = gather_materials(open_files(write_folder(Path(folder) / slug, **shape)))
    study = import_study(slug, materials).study
    if opened:
        open_study(study)
    return study


def command(*args):
    """What a command prints, run in this process: standard output, then standard error."""
    out, err = io.StringIO(newline=""), io.StringIO()
    call_command(*map(str, args), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def exported(table, *flags):
    return list(csv.DictReader(io.StringIO(command("export", table, *flags)[0], newline="")))
