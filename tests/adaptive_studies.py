"""Studies of pairs with known drops, and people who rate them."""

from itertools import count
from random import Random

from PIL import Image

from annotation.domain.importing import import_study
from annotation.domain.life_cycle import open_study
from annotation.files.fileset import open_files
from annotation.importers.materials import gather_materials
from tests.studies import colour_of

ADAPTIVE = "annotators_per_list = 40\n[lists]\nadaptive = true\nsize = 4\n"
TURNS = count()


def write_pairs(folder, toml=ADAPTIVE, drops=(3, 3, 3, 0)):
    """Pair N has the members N-reference, expected at 4, and N-test. A prompt ends in its score."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [
        (f"{number}-{role}", score, f"P{number},{role},false")
        for number, drop in enumerate(drops)
        for role, score in (("reference", 4), ("test", 4 - drop))
    ]
    rows += [(f"decoy-{number}", 1, ",,true") for number in range(2)]
    lines = ["sample_id,prompt,file_name,hypothetical_score,pair_ids,pair_roles,attention_check"]
    for name, score, rest in rows:
        Image.new("RGB", (16, 12), colour_of(name)).save(folder / f"{name}.png")
        lines.append(f"{name},{name} {score},{name}.png,{score},{rest}")
    (folder / "metadata.csv").write_text("\n".join(lines))
    (folder / "study.toml").write_text(toml)
    return folder


def stored(folder, opened=True):
    study = import_study("pilot", gather_materials(open_files(folder))).study
    if opened:
        open_study(study)
    return study


def as_expected(trial):
    """The score in the prompt, and now and then one more."""
    generous = "decoy" not in trial["prompt"] and Random(next(TURNS)).random() < 0.15
    return {"value": int(trial["prompt"][-1]) + generous, "rt_ms": 3000}
