"""The whole of `analyze`, as a command: its CPU time and peak memory.

python -m benchmarks.analyze [--only published|million]

The published shape runs beside R's clmm for one model; the million are ratings of 100,000 stimuli.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
SIZES = ("published", "million")
MODEL = "relation + visual_style + (1|sample_id) + (1|annotator)"


def write_published(folder):
    """300 annotators and ten metrics, with rankings, marks and segmentation."""
    from annotation.files.fileset import open_files
    from annotation.importers.read import read_dataset
    from tests.published_shape import write_published_shape
    from tests.simulated_study import simulated_tables

    dataset = read_dataset(open_files(write_published_shape(folder / "dataset")))
    flags = ["--dataset", folder / "dataset"]
    for name, table in simulated_tables(dataset, annotators_per_list=30, metrics=10).items():
        table.to_csv(folder / f"{name}.csv", index=False)
        flags += [f"--{name}", folder / f"{name}.csv"]
    return flags


def time_clmm(folder):
    from analysis.inputs import load_files
    from benchmarks.r_models import clmm_seconds

    data = load_files(folder / "ratings.csv", dataset=folder / "dataset")
    labels = data.stimuli[["relation", "visual_style"]]
    return clmm_seconds(data.ratings.join(labels, on="sample_id"), MODEL)


def write_million(folder):
    """Five generators' images for 20,000 prompts, each rated by ten of 10,000 annotators."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    stimulus = np.arange(1_000_000) // 10
    annotator = (
        rng.integers(10_000, size=100_000)[stimulus] + np.arange(1_000_000) % 10 * 997
    ) % 10_000
    quality = rng.normal(3.6, 0.6, 20_000).repeat(5) + rng.normal(0, 0.6, 100_000)
    quality += np.arange(100_000) % 5 * 0.1
    felt = quality[stimulus] + rng.normal(0, 0.3, 10_000)[annotator] + rng.normal(0, 0.7, 1_000_000)
    ratings = {
        "annotator": annotator,
        "sample_id": stimulus,
        "rating": felt.round().clip(1, 5).astype(int),
        "prompt": [f"prompt number {number}" for number in stimulus // 5],
        "generator": [f"generator_{number}" for number in stimulus % 5],
        "rt_ms": rng.lognormal(8.2, 0.4, 1_000_000).astype(int),
        "simulated": True,
    }
    pd.DataFrame(ratings).to_csv(folder / "ratings.csv", index=False)
    scores = {f"metric_{k}": quality + rng.normal(0, 0.4 * k, 100_000) for k in range(1, 11)}
    pd.DataFrame(scores).to_csv(folder / "metrics.csv", index_label="sample_id")
    return ["--ratings", folder / "ratings.csv", "--metrics", folder / "metrics.csv"]


def apart(function, folder):
    """A child inherits its parent's peak memory, so this process loads no data itself."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, folder).result()


def run_command(flags, out):
    command = [sys.executable, MANAGE, "analyze", *flags, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("analyze failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def measure(size):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = apart(write_published if size == "published" else write_million, folder)
        seconds, megabytes = run_command(flags, folder / "out")
        print(f"{size}: {seconds:.1f} CPU seconds, {megabytes:,.0f} MB")
        steps = json.loads((folder / "out" / "timings.json").read_text())
        print(", ".join(f"{step} {cpu:.2f}" for step, cpu in steps.items()), flush=True)
        met = megabytes < 4096
        if size == "published":
            clmm = apart(time_clmm, folder)
            print(f"clmm: {clmm:.1f} CPU seconds; analyze takes {seconds / clmm:.0%} of that")
            met = megabytes < 500 and seconds < clmm / 2
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SIZES)
    only = parser.parse_args().only
    missed = [size for size in ([only] if only else SIZES) if not measure(size)]
    sys.exit(f"Missed the target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
