"""`benchmark okdcl score` on the largest legal submission, as a command: time and peak memory.

python -m benchmarks.okdcl

300 × 100 maps of 32 × 32 in float32, of noise so that they hardly compress, against masks of
500 × 375 pixels, the usual size in ImageNet.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
RUNS = 3


def write_inputs(folder):
    import numpy as np
    from PIL import Image

    from analysis.benchmarks.okdcl.submission import OFFICIAL_IDS
    from annotation.importers.benchmarks.okdcl import MASK_FOLDERS

    rng = np.random.default_rng(0)
    mapping = {f"n{index:08}": index for index in range(100) if index != 38}
    (folder / "class_mapping.json").write_text(json.dumps({"class_to_id": mapping}))
    labels = [f"{sample},{list(mapping)[n % 99]}\n" for n, sample in enumerate(OFFICIAL_IDS)]
    (folder / "labels.csv").write_text("".join(["sample_id,synset\n", *labels]))
    rows, columns = np.indices((375, 500))
    for sample in OFFICIAL_IDS:
        squared = (rows - rng.uniform(120, 250)) ** 2 + (columns - rng.uniform(150, 350)) ** 2
        soft = np.exp(-squared / rng.uniform(5000, 30000))
        for name, mask in zip(MASK_FOLDERS.values(), (soft > 0.4, soft, soft**2), strict=True):
            (folder / name).mkdir(exist_ok=True)
            Image.fromarray((255 * mask).astype(np.uint8)).save(folder / name / f"{sample}.png")
    about = {"format_version": "1.0", "team_name": "Benchmark", "method_name": "Noise"}
    with zipfile.ZipFile(folder / "largest.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.json", json.dumps(about))
        archive.writestr("sample_ids.txt", "\n".join(OFFICIAL_IDS))
        for name, shape in (("scores.npy", (300, 100)), ("cams.npy", (300, 100, 32, 32))):
            with archive.open(name, "w") as out:
                np.save(out, rng.standard_normal(shape, np.float32))


def measure(folder, *flags):
    inputs = [folder / "largest.zip", "--labels", folder / "labels.csv", "--masks", folder]
    command = [sys.executable, MANAGE, "benchmark", "okdcl", "score", *inputs, *flags]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_inputs, folder).result()
        cases = {"score --json": ["--json"], "score --out": ["--out", folder / "results"]}
        for label, flags in cases.items():
            runs = [measure(folder, *flags) for _ in range(RUNS)]
            wall, cpu, memory = map(median, zip(*runs, strict=True))
            print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {memory:.0f} MB")


if __name__ == "__main__":
    main()
